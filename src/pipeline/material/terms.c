#include "pipeline/material/terms.h"

#include "core/text.h"

const kiln_material_term kiln_material_inputs[KILN_IN_COUNT] = {
    {"world_position", .width = 3},
    {"world_normal", .width = 3},
    {"world_tangent", .width = 4},
    {"uv0", .width = 2, .post_process = true},
    {"uv1", .width = 2},
    {"vertex_color", .width = 4},
    {"local_position", .width = 3},
    {"object_position", .width = 3},
    {"camera_position", .width = 3, .post_process = true},
    {"time", .width = 1, .post_process = true},
    {"screen_uv", .width = 2, .post_process = true, .pixel_only = true},
    {"front_facing", .width = 1, .pixel_only = true},
};

const kiln_material_term kiln_material_outputs[KILN_OUT_COUNT] = {
    {"world_position_offset", .width = 3},
    {"opacity_mask", .width = 1, .initial = {1}},
    {"base_color", .width = 3},
    {"emissive", .width = 3, .post_process = true},
    {"opacity", .width = 1, .initial = {1}, .post_process = true},
    {"metallic", .width = 1},
    {"roughness", .width = 1, .initial = {0.5F}},
    {"normal", .width = 3, .initial = {0, 0, 1}},
    {"occlusion", .width = 1, .initial = {1}},
    {"clear_coat", .width = 1},
    {"clear_coat_roughness", .width = 1, .initial = {0.1F}},
    {"clear_coat_normal", .width = 3, .initial = {0, 0, 1}},
};

const char *const kiln_domain_names[2] = {"surface", "post_process"};
const char *const kiln_blend_names[3] = {"opaque", "masked", "translucent"};
const char *const kiln_shading_names[2] = {"lit", "unlit"};

uint32_t kiln_material_term_find(const kiln_material_term *terms, uint32_t count, const char *name) {
    uint32_t index = 0;
    while (index < count && !kiln_text_equal(terms[index].name, name))
        index++;
    return index;
}
