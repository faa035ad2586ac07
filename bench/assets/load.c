/* Loads a model and its mip chains as the renderer does, and prints the times and a checksum as JSON.
 *
 *     measure_assets MODEL [CACHE] */
#include "content/model/model.h"
#include "core/checksum.h"
#include "system/thread.h"

int main(int count, char **words) {
    kiln_model_desc desc = {.path = words[1]};
    if (count < 2 || (count > 2 && kiln_store_open(words[2], 0, NULL, &desc.store)))
        return 2;
    kiln_model model;
    uint64_t started = kiln_clock_ns(), textures_ns = 0, sum = 0;
    if (kiln_model_load(&desc, &model))
        return 1;
    uint64_t meshes_ns = kiln_clock_ns() - started;
    for (size_t i = 0; i < json_array_size(json_object_get(model.gltf.json, "images")); i++) {
        kiln_image image;
        started = kiln_clock_ns();
        if (kiln_model_texture(&model, i, true, &image, NULL))
            return 1;
        textures_ns += kiln_clock_ns() - started;
        sum += kiln_checksum(image.texels, image.size);
        free(image.texels);
    }
    for (size_t i = 0; i < model.primitives.count; i++) {
        const kiln_primitive *it = model.primitives.items[i];
        sum += kiln_checksum(it->vertices, it->vertex_count * sizeof(kiln_vertex)) +
               kiln_checksum(it->indices, it->index_count * sizeof(uint32_t));
    }
    printf("{\"meshes\": %f, \"textures\": %f, \"made\": %llu, \"checksum\": %llu}\n", (double)meshes_ns / 1e9,
           (double)textures_ns / 1e9, (unsigned long long)model.forms.made, (unsigned long long)sum);
    kiln_model_close(&model);
    kiln_store_close(desc.store);
    return 0;
}
