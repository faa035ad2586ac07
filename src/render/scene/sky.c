/* The light from all round: a sky, a dark floor and three soft lamps, which each mip spreads wider. */
#include "render/scene/parts.h"

static void radiance(vec3 direction, float roughness, vec3 out) {
    static vec3 lamps[] = {{-0.5f, 0.6f, 0.62f}, {0.85f, 0.35f, 0.39f}, {0.1f, 0.5f, -0.86f}};
    float horizon = 0.04f + roughness;
    glm_vec3_lerp((vec3){0.55f, 0.58f, 0.62f}, (vec3){0.25f, 0.36f, 0.58f},
                  glm_clamp_zo(direction[1]) * (1 - roughness / 2), out);
    glm_vec3_lerp((vec3){0.12f, 0.11f, 0.1f}, out, glm_smoothstep(-horizon, horizon, direction[1]), out);
    float spread = 0.02f + roughness * roughness * 0.6f;
    for (size_t i = 0; i < KILN_COUNT(lamps); i++)
        glm_vec3_adds(out, 0.07f / spread * expf((glm_vec3_dot(direction, lamps[i]) - 1) / spread), out);
}

void kiln_scene_load_sky(kiln_scene *scene) {
    enum {
        SIDE = 128
    };
    uint8_t *texels = KILN_NEW(uint8_t, 6 * SIDE * SIDE * 8), *to = texels;
    for (int face = 0; face < 6; face++)
        for (int mip = 0, side = SIDE; mip < SKY_MIPS; mip++, side /= 2)
            for (int i = 0; i < side * side; i++, to += 4) {
                int column = i % side, row = i / side;
                float u = (float)(column * 2 + 1) / (float)side - 1, v = (float)(row * 2 + 1) / (float)side - 1;
                vec3 faces[] = {{1, -v, -u}, {-1, -v, u}, {u, 1, v}, {u, -1, -v}, {u, -v, 1}, {-u, -v, -1}}, color;
                glm_vec3_normalize(faces[face]);
                radiance(faces[face], (float)mip / (SKY_MIPS - 1), color);
                for (int channel = 0; channel < 3; channel++)
                    to[channel] = (uint8_t)lroundf(
                        (1.055f * powf(glm_clamp_zo(color[channel] / SKY_SCALE), 1 / 2.4f) - 0.055f) * 255);
            }
    LOAD(scene->basics, TEXTURE, &scene->sky,
         KILN_DESC(kiln_gpu_texture_desc, .label = "sky", .format = KILN_GPU_FORMAT_RGBA8_SRGB,
                   .shape = KILN_GPU_SHAPE_CUBE, .width = SIDE, .height = SIDE, .mips = SKY_MIPS,
                   .usage = KILN_GPU_STATE_SHADER_READ, .data = texels, .data_size = (size_t)(to - texels)));
    free(texels);
}
