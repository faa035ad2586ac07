#include "render/scene/own_pipelines.h"

#define SLOT(type, index) \
    { KILN_GPU_SLOT_##type, index, 0 }

const kiln_gpu_layout kiln_view_layout = {96, 0, NULL};
const kiln_gpu_layout kiln_draw_layout = {144, 3, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(BUFFER, 2)}};
const kiln_gpu_layout kiln_mesh_pass_layouts[] = {
    [BASE_PASS] = {96, 8,
                   (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(TEXTURE, 2), SLOT(TEXTURE, 3),
                                     SLOT(TEXTURE, 4), SLOT(TEXTURE, 5), SLOT(SAMPLER, 0), SLOT(SAMPLER, 1)}},
    [SHADOW_PASS] = {80, 0, NULL},
};
const kiln_gpu_layout kiln_post_layout = {
    0, 4, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(TEXTURE, 1), SLOT(SAMPLER, 0), SLOT(SAMPLER, 1)}};
const kiln_gpu_layout kiln_cull_layout = {80, 2, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(RW_BUFFER, 0)}};
const kiln_gpu_layout kiln_depth_layout = {0, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
const kiln_gpu_layout kiln_bloom_layout = {16, 2, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(SAMPLER, 0)}};
const kiln_gpu_layout kiln_show_layout = {16, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
const kiln_gpu_layout kiln_text_layout = {16, 0, NULL};

static bool only_in_a_viewer(const kiln_scene_view *view) {
    (void)view;
    return false;
}

const own_pipeline_info kiln_own_pipelines[] = {
    [OWN_CULL] = {.shaders = {"cull"}, .layout = &kiln_cull_layout},
    [OWN_COPY_DEPTH] = {{"cover", "depth"}, &kiln_depth_layout, .state.colors = {{.format = KILN_GPU_FORMAT_R32F}}},
    [OWN_BLOOM_DOWN] = {{"cover", "bloom"}, &kiln_bloom_layout, .state.colors = {{.format = HDR_FORMAT}}},
    [OWN_BLOOM_UP] = {{"cover", "bloom"},
                      &kiln_bloom_layout,
                      .state.colors = {{.format = HDR_FORMAT,
                                        .blend = true,
                                        .color = {.source = KILN_GPU_FACTOR_ONE, .dest = KILN_GPU_FACTOR_ONE}}}},
    [OWN_SHOW] = {{"cover", "show"},
                  &kiln_show_layout,
                  .state.colors = {{.format = KILN_SCENE_PICTURE_FORMAT}},
                  .is_wanted = only_in_a_viewer},
    [OWN_TEXT] = {{"text_cell", "text"},
                  &kiln_text_layout,
                  {.streams = {{sizeof(kiln_scene_cell), true}},
                   .attributes = {{.format = KILN_GPU_FORMAT_RGBA32_UINT}},
                   .topology = KILN_GPU_TOPOLOGY_TRIANGLE_STRIP,
                   .colors = {{.format = KILN_SCENE_PICTURE_FORMAT,
                               .blend = true,
                               .color = {.source = KILN_GPU_FACTOR_SOURCE_ALPHA,
                                         .dest = KILN_GPU_FACTOR_INVERSE_SOURCE_ALPHA},
                               .keep_mask = 8}}},
                  .is_wanted = only_in_a_viewer},
};
