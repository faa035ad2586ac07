/* A .gltf or .glb, as a model to draw and as materials to build. */
#include "fuzz.h"

#include "content/model/model.h"
#include "pipeline/material/materials.h"

static bool try_model(void) {
    kiln_model_desc desc = {.path = FUZZ_ROOT "/m.gltf", .reporter = &fuzz_reporter};
    kiln_model model;
    bool opened = fuzz_verdict(!kiln_model_load(&desc, &model) && !kiln_model_pose(&model, 1));
    for (size_t i = 0; opened && i < model.draws.count; i++) {
        const kiln_primitive *it = model.draws.items[i].primitive;
        FUZZ_CHECK(it->material < model.material_count);
        for (uint32_t n = 0; n < it->index_count; n++)
            FUZZ_CHECK(it->indices[n] < it->vertex_count);
    }
    kiln_image image = {0};
    if (opened)
        fuzz_verdict(!kiln_model_texture(&model, 0, true, &image, NULL));
    free(image.texels);
    kiln_assets assets = {0};
    if (image.size && fuzz_verdict(!kiln_model_assets(&model, &assets)))
        fuzz_verdict(!kiln_model_pose_quickly(&model, 0.25F));
    kiln_assets_free(&assets);
    kiln_model_close(&model);
    return opened;
}

static bool try_materials(void) {
    kiln_inputs inputs = {0};
    kiln_material_files files = {.root = FUZZ_ROOT, .inputs = &inputs, .reporter = &fuzz_reporter};
    bool read = fuzz_verdict(kiln_gltf_instances(&files, "m.gltf", KILN_NOWHERE) != NULL);
    kiln_material_files_free(&files);
    kiln_inputs_free(&inputs);
    return read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_span bytes = {(const char *)data, size};
    fuzz_disk_add("m.gltf", bytes);
    fuzz_accepted = try_model();
    fuzz_accepted &= try_materials();
    fuzz_disk_unmount();
    return 0;
}
