#include "render/scene/group.h"

#include "system/thread.h"

#include <string.h>

struct scene_groups {
    kiln_gpu *gpu;
    bool can_move;
    kiln_mutex *lock;
    kiln_condition *changed;
    uint32_t loading; /* A move waits for these, and holds up further ones. */
    bool is_moving;
    kiln_gpu_device *devices[KILN_GRAPH_MAX_DEVICES];
    scene_group *first;
};

scene_groups *kiln_groups_create(kiln_gpu *gpu, kiln_gpu_device *const *devices, bool can_move) {
    scene_groups *all = KILN_NEW(scene_groups, 1);
    *all = (scene_groups){
        .gpu = gpu, .can_move = can_move, .lock = kiln_mutex_create(), .changed = kiln_condition_create()};
    memcpy(all->devices, devices, sizeof all->devices);
    return all;
}

void kiln_groups_destroy(scene_groups *all) {
    kiln_condition_destroy(all->changed);
    kiln_mutex_destroy(all->lock);
    free(all);
}

scene_group *kiln_group_create(scene_groups *all) {
    scene_group *group = KILN_NEW(scene_group, 1);
    kiln_mutex_lock(all->lock);
    *group = (scene_group){.all = all, .next = all->first, .link = &all->first};
    if (group->next)
        group->next->link = &group->next;
    all->first = group;
    kiln_mutex_unlock(all->lock);
    return group;
}

void kiln_group_destroy(scene_group *group) {
    if (!group)
        return;
    kiln_mutex_lock(group->all->lock);
    *group->link = group->next;
    if (group->next)
        group->next->link = group->link;
    for (size_t i = 0; i < group->resources.count; i++)
        kiln_gpu_release(group->all->gpu, group->resources.items[i].handle);
    kiln_mutex_unlock(group->all->lock);
    free(group->resources.items);
    kiln_arena_free(&group->arena);
    free(group);
}

static void *copy(kiln_arena *arena, const void *bytes, size_t size) {
    return bytes ? kiln_arena_copy(arena, bytes, size) : NULL;
}

static const char *copy_text(kiln_arena *arena, const char *text) {
    return text ? kiln_arena_text(arena, text) : NULL;
}

static void copy_shader(kiln_arena *arena, kiln_gpu_shader *it) {
    it->code = copy(arena, it->code, it->size);
    it->entry = copy_text(arena, it->entry);
    it->specializations = copy(arena, it->specializations, it->specialization_count * sizeof *it->specializations);
}

/* The slots of layouts are static, so they are not copied. */
static const void *copy_desc(kiln_arena *arena, kiln_gpu_kind kind, const void *desc) {
    if (kind == KILN_GPU_KIND_BUFFER) {
        kiln_gpu_buffer_desc *it = copy(arena, desc, sizeof *it);
        it->label = copy_text(arena, it->label);
        it->data = copy(arena, it->data, it->size);
        return it;
    }
    if (kind == KILN_GPU_KIND_TEXTURE) {
        kiln_gpu_texture_desc *it = copy(arena, desc, sizeof *it);
        it->label = copy_text(arena, it->label);
        it->data = copy(arena, it->data, it->data_size);
        return it;
    }
    if (kind == KILN_GPU_KIND_VIEWS) {
        kiln_gpu_views_desc *it = copy(arena, desc, sizeof *it);
        it->label = copy_text(arena, it->label);
        it->views = copy(arena, it->views, it->view_count * sizeof *it->views);
        return it;
    }
    if (kind == KILN_GPU_KIND_PIPELINE) {
        kiln_gpu_pipeline_desc *it = copy(arena, desc, sizeof *it);
        it->label = copy_text(arena, it->label);
        copy_shader(arena, &it->compute);
        copy_shader(arena, &it->vertex);
        copy_shader(arena, &it->pixel);
        return it;
    }
    kiln_gpu_sampler_desc *it = copy(arena, desc, sizeof *it);
    it->label = copy_text(arena, it->label);
    return it;
}

static kiln_result load_on(kiln_gpu_device *device, kiln_gpu_features features, const scene_resource *it) {
    kiln_gpu_adapter_info info = {0};
    if (features && !kiln_gpu_device_describe(device, &info) && features & ~info.features)
        return KILN_OK;
    switch (it->kind) {
    case KILN_GPU_KIND_BUFFER: return kiln_gpu_load_buffer(device, it->desc, &(kiln_gpu_buffer){it->handle});
    case KILN_GPU_KIND_TEXTURE: return kiln_gpu_load_texture(device, it->desc, &(kiln_gpu_texture){it->handle});
    case KILN_GPU_KIND_VIEWS: return kiln_gpu_load_views(device, it->desc, &(kiln_gpu_views){it->handle});
    case KILN_GPU_KIND_PIPELINE: return kiln_gpu_load_pipeline(device, it->desc, &(kiln_gpu_pipeline){it->handle});
    default: return kiln_gpu_load_sampler(device, it->desc, &(kiln_gpu_sampler){it->handle});
    }
}

kiln_gpu_handle kiln_group_load(scene_group *group, kiln_gpu_kind kind, const void *desc) {
    scene_groups *all = group->all;
    scene_resource it = {kind, 0, desc};
    if (group->failure)
        return 0;
    kiln_mutex_lock(all->lock);
    while (all->is_moving)
        kiln_condition_wait(all->changed, all->lock);
    all->loading++;
    kiln_mutex_unlock(all->lock);

    kiln_result result = kiln_gpu_reserve(all->gpu, kind, "scene", &it.handle);
    for (size_t i = 0; !result && i < KILN_COUNT(all->devices) && all->devices[i]; i++) {
        result = load_on(all->devices[i], group->features, &it);
        /* The next frame finds the loss, and the move that follows loads this too. */
        result = all->can_move && result == KILN_ERROR_DEVICE_LOST ? KILN_OK : result;
    }
    it.desc = all->can_move && !result ? copy_desc(&group->arena, kind, desc) : NULL;
    KILN_PUSH(group->resources, it);
    group->failure = result;

    kiln_mutex_lock(all->lock);
    all->loading--;
    kiln_condition_wake_all(all->changed);
    kiln_mutex_unlock(all->lock);
    return result ? 0 : it.handle;
}

static kiln_result load_all_on(const scene_groups *all, kiln_gpu_device *device) {
    /* Views come last, because they name what other groups hold. */
    for (int views = 0; views < 2; views++)
        for (const scene_group *group = all->first; group; group = group->next)
            for (size_t i = 0; !group->failure && i < group->resources.count; i++)
                if ((group->resources.items[i].kind == KILN_GPU_KIND_VIEWS) == views)
                    KILN_TRY(load_on(device, group->features, &group->resources.items[i]));
    return KILN_OK;
}

kiln_result kiln_groups_move(scene_groups *all, kiln_gpu_device *const *devices) {
    kiln_result result = KILN_OK;
    kiln_mutex_lock(all->lock);
    all->is_moving = true;
    while (all->loading)
        kiln_condition_wait(all->changed, all->lock);
    for (size_t i = 0; !result && i < KILN_COUNT(all->devices) && devices[i]; i++)
        result = load_all_on(all, devices[i]);
    if (!result)
        memcpy(all->devices, devices, sizeof all->devices);
    all->is_moving = false;
    kiln_condition_wake_all(all->changed);
    kiln_mutex_unlock(all->lock);
    return result;
}

kiln_gpu_buffer kiln_group_buffer(scene_group *group, const char *label, kiln_gpu_states usage, const void *data,
                                  size_t size) {
    kiln_gpu_buffer buffer;
    LOAD(group, BUFFER, &buffer,
         KILN_DESC(kiln_gpu_buffer_desc, .label = label, .size = size, .usage = usage, .data = data));
    return buffer;
}

kiln_gpu_texture kiln_group_flat_texture(scene_group *group, kiln_gpu_shape shape, const uint8_t color[4]) {
    uint8_t faces[6][4];
    for (int i = 0; i < 6; i++)
        memcpy(faces[i], color, 4);
    kiln_gpu_texture texture;
    LOAD(group, TEXTURE, &texture,
         KILN_DESC(kiln_gpu_texture_desc, .label = "flat", .format = KILN_GPU_FORMAT_RGBA8, .shape = shape, .width = 1,
                   .height = 1, .usage = KILN_GPU_STATE_SHADER_READ, .data = faces,
                   .data_size = shape == KILN_GPU_SHAPE_CUBE ? 24 : 4));
    return texture;
}
