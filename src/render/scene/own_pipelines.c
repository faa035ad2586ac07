#include "render/scene/own_pipelines.h"

#define SLOT(type, index) \
    { KILN_GPU_SLOT_##type, index, 0 }

const kiln_gpu_layout kiln_view_layout = {96, 0, NULL};
const kiln_gpu_layout kiln_draw_layout = {144, 3, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(BUFFER, 2)}};
const kiln_gpu_layout kiln_mesh_pass_layouts[] = {
    [BASE_PASS] = {96, 9,
                   (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(TEXTURE, 2), SLOT(TEXTURE, 3),
                                     SLOT(TEXTURE, 4), SLOT(TEXTURE, 5), SLOT(TEXTURE, 6), SLOT(SAMPLER, 0),
                                     SLOT(SAMPLER, 1)}},
    [SHADOW_PASS] = {80, 0, NULL},
};
const kiln_gpu_layout kiln_post_layout = {
    0, 4, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(TEXTURE, 1), SLOT(SAMPLER, 0), SLOT(SAMPLER, 1)}};
const kiln_gpu_layout kiln_cull_layout = {80, 2, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(RW_BUFFER, 0)}};
const kiln_gpu_layout kiln_depth_layout = {0, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
const kiln_gpu_layout kiln_bloom_layout = {16, 2, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(SAMPLER, 0)}};
const kiln_gpu_layout kiln_show_layout = {16, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
const kiln_gpu_layout kiln_text_layout = {16, 0, NULL};
const kiln_gpu_layout kiln_deform_layout = {
    16, 5, (kiln_gpu_slot[]){SLOT(BUFFER, 0), SLOT(BUFFER, 1), SLOT(BUFFER, 2), SLOT(BUFFER, 3), SLOT(RW_BUFFER, 0)}};
static const kiln_gpu_layout screen_layout = {80, 1, (kiln_gpu_slot[]){SLOT(TEXTURE, 0)}};
static const kiln_gpu_layout blur_layout = {80, 2, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(TEXTURE, 1)}};
static const kiln_gpu_layout rays_layout = {80, 2, (kiln_gpu_slot[]){SLOT(TEXTURE, 0), SLOT(STRUCTURE, 1)}};

static bool traces_shadows(const kiln_scene_view *view) {
    return view->shadows == KILN_SCENE_SHADOWS_RAYS;
}

static bool traces_occlusion(const kiln_scene_view *view) {
    return view->occlusion == KILN_SCENE_OCCLUSION_RAYS;
}

static bool traces(const kiln_scene_view *view) {
    return traces_shadows(view) || traces_occlusion(view);
}

static bool has_occlusion(const kiln_scene_view *view) {
    return view->occlusion;
}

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
    [OWN_DEFORM] = {{"deform"}, &kiln_deform_layout, .features = KILN_GPU_FEATURE_RAY_TRACING, .is_wanted = traces},
    [OWN_SUN_RAYS] = {{"cover", "sun_rays"},
                      &rays_layout,
                      {.colors = {{.format = SCREEN_LIGHT_FORMAT}}},
                      KILN_GPU_FEATURE_RAY_TRACING,
                      traces_shadows},
    [OWN_OCCLUSION_SCREEN] = {{"cover", "occlusion_screen"},
                              &screen_layout,
                              {.colors = {{.format = KILN_GPU_FORMAT_R8}}},
                              .is_wanted = has_occlusion},
    [OWN_OCCLUSION_RAYS] = {{"cover", "occlusion_rays"},
                            &rays_layout,
                            {.colors = {{.format = KILN_GPU_FORMAT_R8}}},
                            KILN_GPU_FEATURE_RAY_TRACING,
                            traces_occlusion},
    [OWN_OCCLUSION_BLUR] = {{"cover", "occlusion_blur"},
                            &blur_layout,
                            {.colors = {{.format = SCREEN_LIGHT_FORMAT, .keep_mask = 1}}},
                            .is_wanted = has_occlusion},
};
