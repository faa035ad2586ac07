/* Writes scene.gltf and scene.bin in the working folder: a ball for each example material, on a floor. The glTF
 * materials have only names, which `kiln render --library` looks up. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum {
    SIDE = 65,
    VERTICES = SIDE * SIDE,
    INDICES = (SIDE - 1) * (SIDE - 1) * 6,
    COLUMNS = 6
};

/* The first is the floor's. */
static const char *const materials[] = {
    "world/tiles",        "world/rock",          "world/rock_mossy", "world/terrain", "world/terrain_desert",
    "world/terrain_rain", "world/leaves_autumn", "props/gold",       "props/paint",   "effects/lava",
    "props/glass",        "props/copper",        "effects/hologram",
};
static const int count = sizeof materials / sizeof *materials;

/* Both shapes are grids of positions, normals and texture coordinates. */
static void write_grid(FILE *file, int is_ball) {
    for (int i = 0; i < VERTICES; i++) {
        int column = i % SIDE, row = i / SIDE;
        float u = (float)column / (SIDE - 1), v = (float)row / (SIDE - 1), pi = 3.14159265f;
        float x = -sinf(u * 2 * pi) * sinf(v * pi), y = cosf(v * pi), z = -cosf(u * 2 * pi) * sinf(v * pi);
        float ball[] = {x, y, z, x, y, z, u, v}, flat[] = {u * 17 - 8.5f, -1, v * 8 - 4, 0, 1, 0, u * 17 / 8, v};
        fwrite(is_ball ? ball : flat, sizeof ball, 1, file);
    }
}

static void write_json(FILE *file) {
    fprintf(file, "{\"asset\": {\"version\": \"2.0\"},\n\"buffers\": [{\"uri\": \"scene.bin\", \"byteLength\": %d}],\n",
            VERTICES * 64 + INDICES * 4);
    fprintf(file,
            "\"bufferViews\": [{\"buffer\": 0, \"byteLength\": %d, \"byteStride\": 32},\n{\"buffer\": 0, "
            "\"byteOffset\": %d, \"byteLength\": %d}],\n\"accessors\": [\n",
            VERTICES * 64, VERTICES * 64, INDICES * 4);
    for (int i = 0; i < 6; i++)
        fprintf(
            file,
            "{\"bufferView\": 0, \"byteOffset\": %d, \"componentType\": 5126, \"count\": %d, \"type\": \"VEC%d\"%s},\n",
            i / 3 * VERTICES * 32 + i % 3 * 12, VERTICES, i % 3 == 2 ? 2 : 3,
            i == 0   ? ", \"min\": [-8.5, -1, -4], \"max\": [8.5, -1, 4]"
            : i == 3 ? ", \"min\": [-1, -1, -1], \"max\": [1, 1, 1]"
                     : "");
    fprintf(file,
            "{\"bufferView\": 1, \"componentType\": 5125, \"count\": %d, \"type\": \"SCALAR\"}],\n\"materials\": [",
            INDICES);
    for (int i = 0; i < count; i++)
        fprintf(file, "%s\n{\"name\": \"%s\"}", i ? "," : "", materials[i]);
    fprintf(file, "],\n\"meshes\": [");
    for (int i = 0, first = 0; i < count; i++, first = 3)
        fprintf(file,
                "%s\n{\"primitives\": [{\"attributes\": {\"POSITION\": %d, \"NORMAL\": %d, \"TEXCOORD_0\": %d}, "
                "\"indices\": 6, \"material\": %d}]}",
                i ? "," : "", first, first + 1, first + 2, i);
    fprintf(file, "],\n\"nodes\": [{\"mesh\": 0}");
    for (int i = 0; i + 1 < count; i++)
        fprintf(file, ",\n{\"mesh\": %d, \"translation\": [%g, 0, %g]}", i + 1, (i % COLUMNS - 2.5) * 2.6,
                i < COLUMNS ? -1.9 : 1.9);
    fprintf(file, "]}\n");
}

int main(void) {
    FILE *binary = fopen("scene.bin", "wb"), *json = fopen("scene.gltf", "w");
    if (binary && json) {
        write_grid(binary, 0);
        write_grid(binary, 1);
        for (uint32_t at = 0; at < VERTICES - SIDE; at++)
            if (at % SIDE < SIDE - 1)
                fwrite((uint32_t[]){at, at + SIDE, at + 1, at + 1, at + SIDE, at + SIDE + 1}, 24, 1, binary);
        write_json(json);
    }
    int failed = !binary || ferror(binary) | fclose(binary);
    if (!json || ferror(json) | fclose(json) || failed) {
        perror("cannot write scene.gltf and scene.bin");
        return 1;
    }
    return 0;
}
