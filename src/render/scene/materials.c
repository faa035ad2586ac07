/* A material's constants, textures and samplers, as shader argument 2. */
#include "render/scene/loader.h"
#include "render/scene/router.h"

#define PAIR(i)                      \
    {KILN_GPU_SLOT_TEXTURE, i, 0}, { \
        KILN_GPU_SLOT_SAMPLER, i, 0  \
    }
#define FOUR_PAIRS(i) PAIR(i), PAIR((i) + 1), PAIR((i) + 2), PAIR((i) + 3)

kiln_gpu_layout kiln_material_layout(const kiln_material *data) {
    static const kiln_gpu_slot slots[] = {FOUR_PAIRS(0), FOUR_PAIRS(4), FOUR_PAIRS(8), FOUR_PAIRS(12)};
    _Static_assert(KILN_COUNT(slots) == (size_t)KILN_MATERIAL_MAX_TEXTURES * 2, "a pair for each texture");
    return (kiln_gpu_layout){data->constant_size, data->texture_count * 2, slots};
}

void kiln_scene_request_material(kiln_scene *scene, scene_material *material, const char *name, int32_t priority) {
    material->name = name;
    kiln_result result = kiln_live_request_map(
        scene->live, KILN_DESC(kiln_live_map_desc, .name = name, .priority = priority), &material->map);
    scene->failure = scene->failure ? scene->failure : result;
}

static void release_binding(kiln_scene *scene, const scene_binding *binding) {
    kiln_group_destroy(binding->group);
    for (size_t i = 0; i < KILN_COUNT(binding->textures); i++)
        kiln_loader_release_texture(scene->loader, binding->textures[i]);
}

static kiln_gpu_texture texture_of(const kiln_scene *scene, const scene_material *material, uint32_t index) {
    const kiln_material_texture *wanted = &material->data->textures[index];
    const scene_texture *texture = material->binding.textures[index];
    return texture && kiln_texture_handle(texture).bits ? kiln_texture_handle(texture)
                                                        : scene->fallbacks[wanted->is_cube][wanted->fallback];
}

static void bind(kiln_scene *scene, scene_material *material, bool is_new) {
    const kiln_material *data = material->data;
    scene_binding before = material->binding;
    scene_group *group = kiln_group_create(scene->groups);
    material->binding = (scene_binding){.group = group};
    material->layout = kiln_material_layout(data);
    material->argument = (kiln_gpu_argument){0};
    for (uint32_t i = 0; i < data->texture_count; i++) {
        const kiln_material_texture *it = &data->textures[i];
        kiln_gpu_filter filter = it->nearest ? KILN_GPU_FILTER_NEAREST : KILN_GPU_FILTER_LINEAR;
        if (*it->path && !it->is_cube)
            material->binding.textures[i] = kiln_loader_request_texture(
                scene->loader, it->path, kiln_router_model_name(scene->router, material->name), it->srgb);
        else if (*it->path && is_new)
            kiln_report(scene->desc.reporter, KILN_SEVERITY_WARNING, "render.texture", KILN_IN_FILE(it->path),
                        "cube maps are not read, so '%s' is drawn without it", material->name);
        material->views[i * 2].texture = texture_of(scene, material, i);
        LOAD(group, SAMPLER, &material->views[i * 2 + 1].sampler,
             KILN_DESC(kiln_gpu_sampler_desc, .minify = filter, .magnify = filter,
                       .wrap = {(kiln_gpu_wrap)it->wrap[0], (kiln_gpu_wrap)it->wrap[1]}));
    }
    if (data->constant_size)
        material->argument.constants =
            kiln_group_buffer(group, material->name, KILN_GPU_STATE_CONSTANTS, data->constants, data->constant_size);
    if (data->texture_count)
        LOAD(group, VIEWS, &material->argument.views,
             KILN_DESC(kiln_gpu_views_desc, .label = material->name, .layout = material->layout,
                       .views = material->views, .view_count = material->layout.slot_count));
    /* Only now, so that the textures of both stay loaded. */
    release_binding(scene, &before);
    if (group->failure) {
        scene->failure = group->failure;
        material->data = NULL;
    }
}

void kiln_scene_bind_material(kiln_scene *scene, scene_material *material) {
    kiln_live_map_info info = {0};
    if (material->map)
        kiln_live_get_map_info(material->map, &info);
    bool is_new = info.version != material->version, is_stale = is_new;
    material->data = is_new ? info.material : material->data;
    material->version = info.version;
    for (uint32_t i = 0; !is_stale && material->data && i < material->data->texture_count; i++)
        is_stale = material->views[i * 2].texture.bits != texture_of(scene, material, i).bits;
    if (is_stale && material->data)
        bind(scene, material, is_new);
}

void kiln_scene_release_material(kiln_scene *scene, scene_material *material) {
    for (int pass = 0; pass < MESH_PASSES; pass++)
        for (int factory = 0; factory < KILN_GLTF_FACTORY_COUNT; factory++)
            for (int mirrored = 0; mirrored < 2; mirrored++)
                kiln_live_release_pipeline(material->pipelines[pass][factory][mirrored]);
    kiln_live_release_map(material->map);
    release_binding(scene, &material->binding);
}
