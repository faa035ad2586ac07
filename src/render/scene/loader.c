#include "render/scene/loader.h"

#include "render/scene/router.h"

#include "core/log.h"
#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"
#include "system/watcher.h"

struct scene_texture {
    char *path;
    const char *model_name;
    bool srgb;
    /* Under the lock. */
    uint32_t users;
    bool was_tried, is_loading;
    scene_group *next;
    kiln_buffer errors;
    /* The scene's. */
    scene_group *current;
    /* The loader's. */
    bool needs_model, is_stale; /* The first: it is read again with each version of the model. */
    char *file;                 /* Where the model last had it, if that is a file. */
    kiln_inputs inputs;
    kiln_digest name; /* Of the last version that was loaded. */
};

struct scene_loader {
    const kiln_scene_desc *desc;
    scene_groups *groups;
    scene_router *router;
    kiln_watcher *watcher; /* Null unless the scene is interactive. */
    kiln_thread *thread;

    kiln_mutex *turn; /* Held to set `is_ahead`, and taken before the next. */
    kiln_mutex *lock; /* Over these. Only the loader takes a texture off the list. */
    KILN_ARRAY(scene_texture *) textures;
    scene_meshes *next_meshes;
    KILN_ARRAY(scene_meshes *) retired; /* Freeing a large model would take a frame's time. */
    kiln_buffer model_errors;
    kiln_forms counts;
    uint64_t reloads;
    bool is_busy, is_ahead, is_stopping, has_next_textures;

    /* The rest is the loader's. The scene poses the newest model, so a thread reads images from a copy. */
    kiln_buffer log;
    kiln_reporter logger;
    kiln_forms forms;
    uint64_t model_count;
    kiln_inputs model_inputs, copy_inputs;
    kiln_model *images;
};

static void close_model(kiln_model *model) {
    if (model)
        kiln_model_close(model);
    free(model);
}

static void destroy_meshes(scene_meshes *meshes) {
    if (!meshes)
        return;
    kiln_model *model = meshes->model;
    kiln_meshes_destroy(meshes);
    close_model(model);
}

static void destroy_retired(scene_loader *loader) {
    for (;;) {
        kiln_mutex_lock(loader->lock);
        scene_meshes *meshes = loader->retired.count ? loader->retired.items[--loader->retired.count] : NULL;
        loader->is_busy |= meshes != NULL;
        kiln_mutex_unlock(loader->lock);
        if (!meshes)
            return;
        destroy_meshes(meshes);
    }
}

static void take_counts(scene_loader *loader, kiln_model *model) {
    loader->forms.made += model->forms.made;
    loader->forms.reused += model->forms.reused;
    model->forms.made = model->forms.reused = 0;
}

/* Reports the log, and keeps it for as long as what it is about is broken. */
static void settle_log(scene_loader *loader, kiln_buffer *errors, bool is_broken) {
    kiln_log_replay(kiln_buffer_span(&loader->log), loader->desc->reporter);
    kiln_mutex_lock(loader->lock);
    kiln_buffer_truncate(errors, 0);
    if (is_broken && loader->log.size)
        kiln_buffer_add(errors, loader->log.data, loader->log.size);
    loader->counts = loader->forms;
    kiln_mutex_unlock(loader->lock);
    kiln_buffer_truncate(&loader->log, 0);
}

static kiln_result read_model(scene_loader *loader, kiln_inputs *inputs, bool without_draws, kiln_model **out) {
    kiln_inputs_free(inputs);
    *out = KILN_NEW(kiln_model, 1);
    return kiln_model_load(&(kiln_model_desc){loader->desc->model, loader->desc->store, loader->watcher ? inputs : NULL,
                                              &loader->logger, without_draws, loader->desc->model_confined_to},
                           *out);
}

static void forget_images(scene_loader *loader) {
    if (loader->watcher)
        close_model(loader->images);
    loader->images = NULL;
    kiln_inputs_free(&loader->copy_inputs);
    kiln_mutex_lock(loader->lock);
    for (size_t i = 0; i < loader->textures.count; i++)
        loader->textures.items[i]->is_stale |= loader->textures.items[i]->needs_model;
    kiln_mutex_unlock(loader->lock);
}

/* Whether or not this scene draws with them. */
static void tell_of_files(const scene_loader *loader, const kiln_gltf *gltf, const char *array) {
    kiln_arena arena = {0};
    const json_t *items = json_object_get(gltf->json, array);
    for (size_t i = 0; i < json_array_size(items); i++) {
        const char *uri = kiln_gltf_file_uri(json_array_get(items, i));
        if (uri)
            loader->desc->file_named(loader->desc->user, kiln_gltf_uri_path(gltf, uri, &arena));
    }
    kiln_arena_free(&arena);
}

static kiln_result load_model(scene_loader *loader) {
    kiln_model *model;
    scene_meshes *meshes = NULL;
    kiln_result result = read_model(loader, &loader->model_inputs, false, &model);
    take_counts(loader, model);
    tell_of_files(loader, &model->gltf, "buffers");
    tell_of_files(loader, &model->gltf, "images");
    if (!result) {
        meshes = kiln_meshes_create(loader->groups, model);
        meshes->number = ++loader->model_count;
        meshes->is_animated = !loader->watcher || kiln_model_duration(model) > 0;
        result = meshes->group->failure;
    }
    model->gltf.reporter = loader->desc->reporter;
    model->inputs = NULL;
    settle_log(loader, &loader->model_errors, result);
    if (result) {
        if (meshes)
            kiln_meshes_destroy(meshes);
        close_model(model);
        return result;
    }
    forget_images(loader);
    loader->images = loader->watcher ? NULL : model;
    kiln_mutex_lock(loader->turn);
    kiln_mutex_lock(loader->lock);
    loader->is_ahead = true;
    kiln_mutex_unlock(loader->lock);
    kiln_mutex_unlock(loader->turn);
    kiln_router_give_model(loader->router, model);
    kiln_mutex_lock(loader->lock);
    loader->is_ahead = false;
    scene_meshes *never_taken = loader->next_meshes;
    loader->next_meshes = meshes;
    loader->reloads += meshes->number > 1;
    kiln_mutex_unlock(loader->lock);
    destroy_meshes(never_taken);
    return KILN_OK;
}

/* Null while the model is broken, which its own load reports. */
static kiln_model *model_for_images(scene_loader *loader) {
    if (!loader->images && read_model(loader, &loader->copy_inputs, true, &loader->images)) {
        close_model(loader->images);
        loader->images = NULL;
    }
    kiln_buffer_truncate(&loader->log, 0);
    return loader->images;
}

/* A glTF material's paths are those that its source's name for the model gives its images. */
static size_t find_image(const kiln_model *model, const scene_texture *texture, kiln_arena *arena) {
    kiln_gltf as_built = model->gltf;
    as_built.path = texture->model_name;
    for (size_t i = 0; as_built.path && i < json_array_size(json_object_get(as_built.json, "images")); i++)
        if (kiln_text_equal(kiln_gltf_image_path(&as_built, i, arena), texture->path))
            return i;
    return SIZE_MAX;
}

static bool has_own_file(const kiln_model *model, size_t image) {
    return kiln_gltf_file_uri(json_array_get(json_object_get(model->gltf.json, "images"), image)) != NULL;
}

/* Leaves the image empty if its file cannot be read: an error for the model's, and a warning for a project's. */
static kiln_result read_texture(scene_loader *loader, scene_texture *texture, kiln_arena *arena, kiln_image *image,
                                kiln_digest *name) {
    kiln_model *model = texture->model_name ? model_for_images(loader) : NULL;
    size_t index = model ? find_image(model, texture, arena) : SIZE_MAX;
    kiln_inputs_free(&texture->inputs);
    /* One that is gone from the model is about to be dropped by its material. */
    bool is_embedded = index == SIZE_MAX
                           ? texture->model_name &&
                                 kiln_starts_with(texture->path, kiln_arena_format(arena, "%s#", texture->model_name))
                           : !has_own_file(model, index);
    texture->needs_model = is_embedded || (texture->model_name && !model);
    if (is_embedded && index == SIZE_MAX && loader->watcher)
        return KILN_OK;
    if (index != SIZE_MAX && (is_embedded || !loader->watcher)) {
        kiln_result result = kiln_model_texture(model, index, texture->srgb, image, name);
        take_counts(loader, model);
        return result;
    }
    if (index != SIZE_MAX) {
        free(texture->file);
        texture->file = kiln_copy_text(kiln_gltf_image_path(&model->gltf, index, arena));
    }
    const char *path =
        texture->file ? texture->file : kiln_path_join(arena, loader->desc->texture_folder, texture->path);
    kiln_buffer bytes = {0};
    const kiln_scene_desc *desc = loader->desc;
    desc->file_named(desc->user, path);
    int error = kiln_file_check_within(texture->file ? desc->model_confined_to : desc->textures_confined_to, path);
    if (!error)
        error = loader->watcher ? kiln_inputs_read(&texture->inputs, kiln_path_absolute(arena, path), &bytes)
                                : kiln_file_read(path, &bytes, NULL);
    bool is_the_models = model ? index != SIZE_MAX : texture->file != NULL;
    if (error)
        kiln_report(&loader->logger, is_the_models ? KILN_SEVERITY_ERROR : KILN_SEVERITY_WARNING, "render.texture",
                    KILN_IN_FILE(path), "cannot read this texture: %s", kiln_os_error_text(error));
    kiln_result result = error ? KILN_OK
                               : kiln_forms_texture(&loader->forms, kiln_buffer_span(&bytes), path, texture->srgb,
                                                    &loader->logger, image, name);
    kiln_buffer_free(&bytes);
    return result;
}

static kiln_result load_texture(scene_loader *loader, scene_texture *texture) {
    kiln_arena arena = {0};
    kiln_image image = {0};
    kiln_digest name = {{0}};
    scene_group *group = NULL;
    texture->is_stale = false;
    kiln_mutex_lock(loader->lock);
    texture->is_loading = true;
    kiln_mutex_unlock(loader->lock);
    kiln_result result = read_texture(loader, texture, &arena, &image, &name);
    if (!result && image.texels && !kiln_digest_equal(&name, &texture->name)) {
        group = kiln_group_create(loader->groups);
        kiln_group_load(group, KILN_GPU_KIND_TEXTURE,
                        KILN_DESC(kiln_gpu_texture_desc, .label = texture->path,
                                  .format = texture->srgb ? KILN_GPU_FORMAT_RGBA8_SRGB : KILN_GPU_FORMAT_RGBA8,
                                  .width = image.width, .height = image.height, .mips = image.mips,
                                  .usage = KILN_GPU_STATE_SHADER_READ, .data = image.texels, .data_size = image.size));
        result = group->failure;
    }
    settle_log(loader, &texture->errors, result || !image.texels);
    kiln_mutex_lock(loader->lock);
    if (group && !result) {
        scene_group *never_taken = texture->next;
        texture->next = group;
        group = never_taken;
        texture->name = name;
        loader->has_next_textures = true;
        loader->reloads += texture->was_tried;
    }
    texture->was_tried = true;
    texture->is_loading = false;
    kiln_mutex_unlock(loader->lock);
    kiln_group_destroy(group);
    free(image.texels);
    kiln_arena_free(&arena);
    return result;
}

static void destroy_texture(scene_texture *texture) {
    kiln_group_destroy(texture->current);
    kiln_group_destroy(texture->next);
    kiln_inputs_free(&texture->inputs);
    kiln_buffer_free(&texture->errors);
    free(texture->path);
    free(texture->file);
    free(texture);
}

/* Null past the last. Those that nothing uses any more are dropped on the way. */
static scene_texture *texture_at(scene_loader *loader, size_t index) {
    for (;;) {
        kiln_mutex_lock(loader->lock);
        scene_texture *texture = index < loader->textures.count ? loader->textures.items[index] : NULL;
        bool is_unused = texture && !texture->users;
        if (is_unused)
            loader->textures.items[index] = loader->textures.items[--loader->textures.count];
        kiln_mutex_unlock(loader->lock);
        if (!is_unused)
            return texture;
        destroy_texture(texture);
    }
}

static kiln_result load_textures(scene_loader *loader, bool files_changed) {
    kiln_result result = KILN_OK;
    scene_texture *it;
    for (size_t i = 0; (it = texture_at(loader, i)); i++)
        if (!it->was_tried || it->is_stale || (files_changed && !kiln_inputs_unchanged(&it->inputs, NULL))) {
            kiln_result own = load_texture(loader, it);
            if (!result)
                result = own;
        }
    return result;
}

static void add_paths(kiln_table *paths, const kiln_inputs *inputs) {
    for (size_t i = 0; i < kiln_inputs_count(inputs); i++)
        kiln_table_insert(paths, kiln_span_of(kiln_inputs_at(inputs, i)->path), NULL);
}

static void watch_inputs(scene_loader *loader) {
    kiln_table paths = {0};
    const scene_texture *texture;
    add_paths(&paths, &loader->model_inputs);
    add_paths(&paths, &loader->copy_inputs);
    for (size_t i = 0; (texture = texture_at(loader, i)); i++)
        add_paths(&paths, &texture->inputs);
    const char **list = KILN_NEW(const char *, paths.count + 1);
    for (size_t i = 0; i < paths.count; i++)
        list[i] = paths.entries[i].key.data;
    kiln_sort_texts(list, paths.count);
    kiln_watcher_set(loader->watcher, list, paths.count, loader->desc->reporter);
    free(list);
    kiln_table_free(&paths);
}

static bool set_busy(scene_loader *loader, bool is_busy) {
    kiln_mutex_lock(loader->lock);
    loader->is_busy = is_busy;
    bool goes_on = !loader->is_stopping;
    kiln_mutex_unlock(loader->lock);
    return goes_on;
}

static void follow_files(void *argument) {
    scene_loader *loader = argument;
    while (set_busy(loader, false)) {
        watch_inputs(loader);
        bool files_changed = kiln_watcher_wait(loader->watcher, UINT32_MAX);
        if (files_changed && !kiln_inputs_unchanged(&loader->model_inputs, NULL) && set_busy(loader, true))
            load_model(loader);
        if (files_changed && !kiln_inputs_unchanged(&loader->copy_inputs, NULL))
            forget_images(loader);
        load_textures(loader, files_changed);
        destroy_retired(loader);
        kiln_store_flush(loader->desc->store, loader->desc->reporter);
    }
}

kiln_result kiln_loader_create(const kiln_scene_desc *desc, scene_groups *groups, scene_router *router,
                               scene_loader **out) {
    scene_loader *loader = *out = KILN_NEW(scene_loader, 1);
    *loader = (scene_loader){.desc = desc,
                             .groups = groups,
                             .router = router,
                             .watcher = desc->is_interactive ? kiln_watcher_create(NULL) : NULL,
                             .turn = kiln_mutex_create(),
                             .lock = kiln_mutex_create(),
                             .logger = kiln_log_reporter(&loader->log),
                             .forms.store = desc->store};
    KILN_TRY(load_model(loader));
    if (loader->watcher)
        loader->thread = kiln_thread_start(follow_files, loader);
    if (desc->is_interactive && !loader->thread)
        return KILN_FAIL(desc->reporter, KILN_ERROR_IO, "render.watch", KILN_IN_FILE(desc->model),
                         "cannot follow it: the system has no thread or file descriptor to give");
    return KILN_OK;
}

void kiln_loader_stop(scene_loader *loader) {
    if (!loader->thread)
        return;
    kiln_mutex_lock(loader->lock);
    loader->is_stopping = true;
    kiln_mutex_unlock(loader->lock);
    kiln_watcher_wake(loader->watcher);
    kiln_thread_join(loader->thread);
    loader->thread = NULL;
}

void kiln_loader_destroy(scene_loader *loader) {
    forget_images(loader);
    for (size_t i = 0; i < loader->textures.count; i++)
        destroy_texture(loader->textures.items[i]);
    destroy_meshes(loader->next_meshes);
    destroy_retired(loader);
    free(loader->retired.items);
    kiln_watcher_destroy(loader->watcher);
    kiln_inputs_free(&loader->model_inputs);
    kiln_buffer_free(&loader->model_errors);
    kiln_buffer_free(&loader->log);
    kiln_mutex_destroy(loader->turn);
    kiln_mutex_destroy(loader->lock);
    free(loader->textures.items);
    free(loader);
}

kiln_result kiln_loader_finish(scene_loader *loader) {
    return load_textures(loader, false);
}

void kiln_loader_hold(scene_loader *loader) {
    kiln_mutex_lock(loader->turn);
}

void kiln_loader_let_go(scene_loader *loader) {
    kiln_mutex_unlock(loader->turn);
}

scene_meshes *kiln_loader_take_meshes(scene_loader *loader, bool *is_ahead) {
    kiln_mutex_lock(loader->lock);
    *is_ahead = loader->is_ahead;
    scene_meshes *meshes = loader->next_meshes;
    loader->next_meshes = NULL;
    kiln_mutex_unlock(loader->lock);
    return meshes;
}

void kiln_loader_give_back(scene_loader *loader, scene_meshes *meshes) {
    kiln_mutex_lock(loader->lock);
    KILN_PUSH(loader->retired, meshes);
    kiln_mutex_unlock(loader->lock);
    if (loader->watcher)
        kiln_watcher_wake(loader->watcher);
}

scene_texture *kiln_loader_request_texture(scene_loader *loader, const char *path, const char *model_name, bool srgb) {
    scene_texture *texture = NULL;
    kiln_mutex_lock(loader->lock);
    for (size_t i = 0; !texture && i < loader->textures.count; i++) {
        scene_texture *it = loader->textures.items[i];
        texture = it->srgb == srgb && it->model_name == model_name && kiln_text_equal(it->path, path) ? it : NULL;
    }
    if (!texture) {
        texture = KILN_NEW(scene_texture, 1);
        *texture = (scene_texture){.path = kiln_copy_text(path), .model_name = model_name, .srgb = srgb};
        KILN_PUSH(loader->textures, texture);
        if (loader->watcher)
            kiln_watcher_wake(loader->watcher);
    }
    texture->users++;
    kiln_mutex_unlock(loader->lock);
    return texture;
}

void kiln_loader_release_texture(scene_loader *loader, scene_texture *texture) {
    if (!texture)
        return;
    kiln_mutex_lock(loader->lock);
    if (!--texture->users && loader->watcher)
        kiln_watcher_wake(loader->watcher);
    kiln_mutex_unlock(loader->lock);
}

kiln_gpu_texture kiln_texture_handle(const scene_texture *texture) {
    return (kiln_gpu_texture){texture->current ? texture->current->resources.items[0].handle : 0};
}

bool kiln_loader_swap_textures(scene_loader *loader) {
    kiln_mutex_lock(loader->lock);
    bool has_next = loader->has_next_textures;
    for (size_t i = 0; has_next && i < loader->textures.count; i++) {
        scene_texture *it = loader->textures.items[i];
        if (!it->next)
            continue;
        kiln_group_destroy(it->current);
        it->current = it->next;
        it->next = NULL;
    }
    loader->has_next_textures = false;
    kiln_mutex_unlock(loader->lock);
    return has_next;
}

void kiln_loader_get_status(scene_loader *loader, kiln_scene_status *status) {
    kiln_mutex_lock(loader->lock);
    status->assets_pending = loader->is_busy || loader->next_meshes || loader->retired.count;
    for (size_t i = 0; i < loader->textures.count; i++) {
        const scene_texture *it = loader->textures.items[i];
        status->assets_pending += !it->was_tried || it->is_loading || it->next;
    }
    status->assets_reloaded = loader->reloads;
    status->forms = loader->counts;
    kiln_mutex_unlock(loader->lock);
}

void kiln_loader_report_errors(scene_loader *loader, const kiln_reporter *reporter) {
    kiln_mutex_lock(loader->lock);
    kiln_log_replay(kiln_buffer_span(&loader->model_errors), reporter);
    for (size_t i = 0; i < loader->textures.count; i++)
        if (loader->textures.items[i]->users)
            kiln_log_replay(kiln_buffer_span(&loader->textures.items[i]->errors), reporter);
    kiln_mutex_unlock(loader->lock);
}
