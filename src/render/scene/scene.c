/* A scene's life: what it asks of kiln/live.h and its loader, and taking in what they deliver. */
#include "render/scene/loader.h"
#include "render/scene/pipelines.h"
#include "render/scene/router.h"

#include "core/table.h"
#include "system/thread.h"

enum {
    /* Above the model's materials, which cannot be drawn without these. */
    OWN_PRIORITY = 200,
    LIBRARY_WATCH_MS = 20
};

static void set_devices(kiln_scene *scene, kiln_gpu_device *const *devices) {
    memcpy(scene->desc.devices, devices, sizeof scene->desc.devices);
    scene->features = UINT32_MAX;
    scene->needs_pose = true;
    for (scene->device_count = 0; scene->device_count < KILN_GRAPH_MAX_DEVICES && devices[scene->device_count];) {
        kiln_gpu_adapter_info info = {0};
        kiln_gpu_device_describe(devices[scene->device_count++], &info);
        scene->features &= info.features;
    }
}

static kiln_result load_basics(kiln_scene *scene) {
    static const uint8_t fallbacks[][4] = {{255, 255, 255, 255}, {0, 0, 0, 255}, {128, 128, 255, 255}};
    scene_group *group = scene->basics = kiln_group_create(scene->groups);
    kiln_gpu_sampler_desc sampler = {.wrap = {KILN_GPU_WRAP_CLAMP, KILN_GPU_WRAP_CLAMP, KILN_GPU_WRAP_CLAMP}};
    LOAD(group, SAMPLER, &scene->smooth, &sampler);
    sampler.compare = KILN_GPU_COMPARE_LESS_EQUAL;
    LOAD(group, SAMPLER, &scene->comparing, &sampler);
    sampler.compare = KILN_GPU_COMPARE_OFF;
    sampler.minify = sampler.magnify = sampler.mip = KILN_GPU_FILTER_NEAREST;
    LOAD(group, SAMPLER, &scene->nearest, &sampler);
    scene->no_lights = kiln_group_buffer(group, "no lights", KILN_GPU_STATE_SHADER_READ, (float[16]){0}, 64);
    scene->no_lightmap = kiln_group_flat_texture(group, KILN_GPU_SHAPE_2D, (uint8_t[4]){0});
    LOAD(group, TEXTURE, &scene->no_shadow_map,
         KILN_DESC(kiln_gpu_texture_desc, .label = "no shadow map", .format = DEPTH_FORMAT,
                   .shape = KILN_GPU_SHAPE_2D_ARRAY, .width = 1, .height = 1, .usage = KILN_GPU_STATE_SHADER_READ,
                   .data = &(float){1}, .data_size = sizeof(float)));
    scene->no_volume = kiln_group_flat_texture(group, KILN_GPU_SHAPE_3D, (uint8_t[4]){0});
    for (size_t i = 0; i < KILN_COUNT(fallbacks); i++) {
        scene->fallbacks[0][i] = kiln_group_flat_texture(group, KILN_GPU_SHAPE_2D, fallbacks[i]);
        scene->fallbacks[1][i] = kiln_group_flat_texture(group, KILN_GPU_SHAPE_CUBE, fallbacks[i]);
    }
    kiln_scene_load_sky(scene);
    return group->failure;
}

static void give_back_meshes(kiln_scene *scene, scene_meshes *meshes) {
    if (!meshes)
        return;
    for (size_t i = 0; i < meshes->model->material_count; i++)
        kiln_scene_release_material(scene, &meshes->materials[i]);
    free(meshes->materials);
    kiln_loader_give_back(scene->loader, meshes);
}

static void find_early_factories(scene_meshes *meshes, const scene_meshes *before) {
    kiln_table known = {0};
    for (size_t i = 0; i < before->model->material_count; i++)
        if (before->materials[i].map)
            kiln_table_insert(&known, kiln_span_of(before->materials[i].name), NULL)->number =
                before->model->materials[i].factories & ~before->materials[i].early_factories;
    for (size_t i = 0; i < meshes->model->material_count; i++) {
        scene_material *it = &meshes->materials[i];
        const kiln_table_entry *entry = it->map ? kiln_table_find(&known, kiln_span_of(it->name)) : NULL;
        it->early_factories = entry ? meshes->model->materials[i].factories & ~(uint32_t)entry->number : 0;
    }
    kiln_table_free(&known);
}

/* Gives the meshes that were replaced. */
static scene_meshes *take_meshes(kiln_scene *scene, bool *is_ahead) {
    scene_meshes *before = scene->meshes, *meshes = kiln_loader_take_meshes(scene->loader, is_ahead);
    if (!meshes)
        return NULL;
    const kiln_model *model = meshes->model;
    meshes->materials = KILN_NEW(scene_material, model->material_count);
    for (size_t i = 0; i < model->material_count; i++)
        if (model->materials[i].factories)
            kiln_scene_request_material(scene, &meshes->materials[i],
                                        model->materials[i].name + strlen(model->gltf.path) + 1, 0);
    if (before)
        find_early_factories(meshes, before);
    scene->meshes = meshes;
    return before;
}

static bool is_drawn(const kiln_scene_view *view, int pass) {
    return pass != DEPTH_PASS || kiln_scene_needs_depth_pass(view);
}

static void request_draw(kiln_scene *scene, const kiln_scene_view *view, const scene_draw *draw,
                         scene_material *material) {
    pipeline_description it = {MESH_PIPELINE, 0, (uint8_t)draw->source->factory, kiln_draw_is_mirrored(draw)};
    for (; it.which < MESH_PASSES; it.which++)
        if (is_drawn(view, it.which) && !(material->early_factories >> it.factory & 1))
            kiln_scene_request_pipeline(scene, &material->pipelines[it.which][it.factory][it.mirrored], it,
                                        material->name);
}

/* A draw has one material in all its passes, or their depths might disagree. It can do without the depth pass. */
static bool choose_material(const kiln_scene_view *view, scene_draw *draw, const scene_material *material) {
    bool is_ready = material->data, mirrored = kiln_draw_is_mirrored(draw);
    for (int pass = 0; pass < MESH_PASSES; pass++) {
        kiln_live_pipeline *request = material->pipelines[pass][draw->source->factory][mirrored];
        is_ready &= kiln_scene_use_pipeline(is_drawn(view, pass) ? request : NULL, &draw->pipelines[pass]) ||
                    pass == DEPTH_PASS;
    }
    if (!is_ready)
        memset(draw->pipelines, 0, sizeof draw->pipelines);
    draw->material = material;
    return is_ready;
}

static scene_material *material_of(const kiln_scene *scene, const scene_draw *draw) {
    return &scene->meshes->materials[draw->source->primitive->material];
}

static void request_own(kiln_scene *scene, const kiln_scene_view *view) {
    for (int i = 0; i < OWN_PIPELINES; i++) {
        const own_pipeline_info *it = &kiln_own_pipelines[i];
        if (!(it->features & ~scene->features) && (!it->is_wanted || scene->desc.is_interactive || it->is_wanted(view)))
            kiln_scene_request_pipeline(scene, &scene->own_requests[i],
                                        (pipeline_description){.kind = OWN_PIPELINE, .which = (uint8_t)i}, NULL);
    }
    for (size_t i = 0; scene->desc.is_interactive && i < scene->meshes->draw_count; i++)
        request_draw(scene, view, &scene->meshes->draws[i], &scene->default_material);
}

static void request_materials(kiln_scene *scene, const kiln_scene_view *view) {
    for (const scene_draw *draw = scene->meshes->draws; draw < scene->meshes->draws + scene->meshes->draw_count; draw++)
        request_draw(scene, view, draw, material_of(scene, draw));
}

static void request_post_process(kiln_scene *scene, scene_material *material, const char *name) {
    kiln_scene_request_material(scene, material, name, OWN_PRIORITY);
    kiln_scene_request_pipeline(scene, &material->pipelines[0][0][0], (pipeline_description){.kind = POST_PIPELINE},
                                name);
}

static kiln_result start(kiln_scene *scene, const kiln_scene_view *view) {
    take_meshes(scene, &(bool){false});
    kiln_scene_request_material(scene, &scene->default_material, OWN_PREFIX "default", OWN_PRIORITY);
    request_own(scene, view);
    if (scene->desc.is_interactive || !scene->desc.post_process)
        request_post_process(scene, &scene->tone_map, OWN_PREFIX "tone_map");
    KILN_TRY(scene->failure);
    if (scene->desc.precache)
        KILN_TRY(kiln_scene_start_precache(scene, scene->desc.precache));
    if (!scene->desc.is_interactive)
        request_materials(scene, view);
    KILN_TRY(load_basics(scene));
    /* This fails for a broken material too, which an edit may mend. Only the renderer's own shaders must be there. */
    kiln_result result = kiln_live_finish(scene->live, NULL, 0);
    if (scene->precache)
        kiln_live_finish_precache(scene->precache);
    if (scene->desc.post_process)
        request_post_process(scene, &scene->given_post_process, scene->desc.post_process);
    if (!scene->desc.is_interactive)
        return result;
    kiln_scene_bind_material(scene, &scene->default_material);
    kiln_scene_bind_material(scene, &scene->tone_map);
    bool is_whole = scene->default_material.data && scene->tone_map.data &&
                    kiln_scene_use_pipeline(scene->tone_map.pipelines[0][0][0], &scene->post);
    for (int i = 0; i < OWN_PIPELINES; i++)
        is_whole &= !scene->own_requests[i] || kiln_scene_use_pipeline(scene->own_requests[i], &scene->own[i]);
    if (is_whole)
        return KILN_OK;
    return result ? result : KILN_ERROR_COMPILE;
}

static void count_reload(void *user, kiln_live_map *map, uint32_t changes) {
    kiln_live_map_info info = {0};
    (void)changes;
    kiln_live_get_map_info(map, &info);
    ((kiln_scene *)user)->materials_reloaded += info.version > 1;
}

kiln_result kiln_scene_create(const kiln_scene_desc *desc, const kiln_scene_view *view, kiln_scene **out) {
    kiln_scene *scene = *out = KILN_NEW(kiln_scene, 1);
    kiln_live_source source;
    scene->desc = *desc;
    set_devices(scene, desc->devices);
    scene->groups = kiln_groups_create(desc->gpu, desc->devices, desc->is_interactive);
    scene->router = kiln_router_create(&scene->desc, &source);
    KILN_TRY(kiln_loader_create(&scene->desc, scene->groups, scene->router, &scene->loader));
    KILN_TRY(kiln_live_create(
        KILN_DESC(kiln_live_desc, .source = &source, .reporter = kiln_router_filter(desc->reporter), .user = scene,
                  .thread_count = KILN_MIN(KILN_MAX(kiln_core_count(), 2u), 8u),
                  .create_pipeline = kiln_scene_create_pipeline, .destroy_pipeline = kiln_scene_destroy_pipeline,
                  .swapped = count_reload, .record = desc->is_interactive,
                  .watch_ms = desc->is_interactive ? LIBRARY_WATCH_MS : 0),
        &scene->live));
    return start(scene, view);
}

void kiln_scene_destroy(kiln_scene *scene) {
    if (!scene)
        return;
    kiln_loader_stop(scene->loader);
    kiln_scene_release_ray_world(scene);
    give_back_meshes(scene, scene->meshes);
    kiln_scene_release_material(scene, &scene->default_material);
    kiln_scene_release_material(scene, &scene->tone_map);
    kiln_scene_release_material(scene, &scene->given_post_process);
    kiln_recording_destroy(scene->recorded);
    kiln_recording_destroy(scene->unrecorded);
    kiln_live_destroy(scene->live);
    kiln_router_destroy(scene->router);
    kiln_loader_destroy(scene->loader);
    kiln_group_destroy(scene->basics);
    kiln_groups_destroy(scene->groups);
    free(scene->passes.items);
    free(scene->targets.items);
    free(scene);
}

kiln_model *kiln_scene_model(const kiln_scene *scene) {
    return scene->meshes->model;
}

float kiln_scene_duration(const kiln_scene *scene) {
    return scene->meshes->is_animated ? kiln_model_duration(scene->meshes->model) : 0;
}

static void bind_materials(kiln_scene *scene) {
    kiln_scene_bind_material(scene, &scene->default_material);
    kiln_scene_bind_material(scene, &scene->tone_map);
    kiln_scene_bind_material(scene, &scene->given_post_process);
    for (size_t i = 0; i < scene->meshes->model->material_count; i++)
        kiln_scene_bind_material(scene, &scene->meshes->materials[i]);
}

/* True if a draw's material or pipelines are no longer what they were. */
static bool choose_pipelines(kiln_scene *scene, const kiln_scene_view *view) {
    bool has_changed = false;
    for (int i = 0; i < OWN_PIPELINES; i++) {
        kiln_gpu_pipeline before = scene->own[i];
        bool can_run = !(kiln_own_pipelines[i].features & ~scene->features);
        kiln_scene_use_pipeline(can_run ? scene->own_requests[i] : NULL, &scene->own[i]);
        has_changed |= before.bits != scene->own[i].bits;
    }
    const scene_material *post_before = scene->post_process;
    scene->post_process = &scene->given_post_process;
    if (!kiln_scene_use_pipeline(scene->post_process->pipelines[0][0][0], &scene->post) || !scene->post_process->data) {
        scene->post_process = &scene->tone_map;
        kiln_scene_use_pipeline(scene->post_process->pipelines[0][0][0], &scene->post);
    }
    scene->stand_ins = 0;
    for (scene_draw *draw = scene->meshes->draws; draw < scene->meshes->draws + scene->meshes->draw_count; draw++) {
        scene_draw before = *draw;
        if (!choose_material(view, draw, material_of(scene, draw))) {
            choose_material(view, draw, &scene->default_material);
            scene->stand_ins++;
        }
        has_changed |=
            before.material != draw->material || memcmp(before.pipelines, draw->pipelines, sizeof draw->pipelines) != 0;
    }
    return has_changed || post_before != scene->post_process;
}

static void pose(kiln_scene *scene, const kiln_scene_view *view) {
    scene_meshes *meshes = scene->meshes;
    float time = meshes->is_animated ? view->pose_time : -1;
    scene->needs_pose |= time != scene->posed_time;
    scene->posed_time = time;
    if (!scene->needs_pose)
        return;
    kiln_result result = (view->is_playing ? kiln_model_pose_quickly : kiln_model_pose)(meshes->model, time);
    if (result) {
        scene->failure = result;
        meshes->is_animated = false;
        kiln_model_pose(meshes->model, -1);
    }
}

static void tick(kiln_scene *scene, const kiln_scene_view *view) {
    /* The last frame has been waited for. */
    scene->updates++;
    kiln_live_tick(scene->live,
                   KILN_DESC(kiln_live_tick_desc, .submitted = scene->updates, .completed = scene->updates));
    bool has_caught_up = false;
    for (size_t i = 0; i < scene->meshes->model->material_count; i++) {
        scene_material *it = &scene->meshes->materials[i];
        kiln_live_map_info info = {.is_pending = true};
        if (it->early_factories)
            kiln_live_get_map_info(it->map, &info);
        it->early_factories = info.is_pending ? it->early_factories : 0;
        has_caught_up |= !info.is_pending;
    }
    if (has_caught_up)
        request_materials(scene, view);
}

bool kiln_scene_update(kiln_scene *scene, const kiln_scene_view *view) {
    bool is_ahead;
    kiln_loader_hold(scene->loader);
    scene_meshes *old = take_meshes(scene, &is_ahead);
    scene->needs_pose |= old != NULL;
    pose(scene, view);
    request_own(scene, view);
    request_materials(scene, view);
    /* In this order, the maps, pipelines and textures that both versions use are kept. */
    if (old)
        bind_materials(scene);
    give_back_meshes(scene, old);

    /* Held back, a tick cannot report as missing what only the old model had. */
    if (!is_ahead)
        tick(scene, view);
    kiln_loader_let_go(scene->loader);
    kiln_live_stats stats = {0};
    kiln_live_get_stats(scene->live, &stats);
    bool has_changed = kiln_loader_swap_textures(scene->loader) || old || stats.swaps != scene->swaps;
    scene->swaps = stats.swaps;
    bind_materials(scene);
    has_changed |= choose_pipelines(scene, view);

    if (scene->needs_pose || has_changed) {
        scene->pose_number++;
        for (uint32_t i = 0; i < scene->device_count; i++) {
            kiln_result result = kiln_meshes_write_pose(scene->meshes, scene->desc.devices[i]);
            scene->failure = scene->failure ? scene->failure : result;
        }
    }
    scene->needs_pose = false;
    return has_changed;
}

kiln_result kiln_scene_finish(kiln_scene *scene, const kiln_scene_view *view) {
    /* The first round finds the textures, and the pipelines of this pose. */
    kiln_scene_update(scene, view);
    kiln_result result = kiln_loader_finish(scene->loader);
    if (!result)
        result = kiln_live_finish(scene->live, NULL, 0);
    kiln_scene_update(scene, view);
    if (!result)
        result = kiln_loader_finish(scene->loader);
    kiln_scene_update(scene, view);
    KILN_TRY(result);
    KILN_TRY(scene->failure);
    if (scene->stand_ins || !scene->post.bits)
        return KILN_FAIL(scene->desc.reporter, KILN_ERROR_COMPILE, "render.material", KILN_IN_FILE(scene->desc.model),
                         "some of its materials cannot be drawn");
    return KILN_OK;
}

kiln_result kiln_scene_move(kiln_scene *scene, kiln_gpu_device *const devices[KILN_GRAPH_MAX_DEVICES]) {
    KILN_TRY(kiln_groups_move(scene->groups, devices));
    set_devices(scene, devices);
    return KILN_OK;
}

kiln_scene_status kiln_scene_get_status(kiln_scene *scene) {
    kiln_scene_status status = {.materials_reloaded = scene->materials_reloaded,
                                .creation_ns = scene->creation_ns,
                                .stand_ins = scene->stand_ins,
                                .shadows = scene->shadows,
                                .occlusion = scene->occlusion};
    kiln_loader_get_status(scene->loader, &status);
    kiln_live_get_stats(scene->live, &status.live);
    return status;
}

void kiln_scene_report_errors(kiln_scene *scene, const kiln_reporter *reporter) {
    kiln_loader_report_errors(scene->loader, reporter);
    kiln_reporter filter = kiln_router_filter(reporter);
    kiln_live_report_errors(scene->live, &filter);
}

void kiln_scene_list_pending(kiln_scene *scene, void (*visit)(void *user, const char *name), void *user) {
    size_t count = scene->meshes->model->material_count;
    for (size_t i = 0; i <= count; i++) {
        const scene_material *material = i < count ? &scene->meshes->materials[i] : &scene->given_post_process;
        kiln_live_map_info info = {0};
        if (material->map)
            kiln_live_get_map_info(material->map, &info);
        if (info.is_pending)
            visit(user, material->name);
    }
}
