/* Presenting: the picture comes back as any readback does, compressed without loss, and a local device shows it. */
#include "core/text.h"
#include "render/gpu/backends/proxy/client/client.h"
#include "system/host.h"
#include "system/path.h"

/* Where the other back ends are. */
static const char *own_folder(kiln_arena *arena) {
    kiln_text_list paths = {0};
    const char *folder = NULL;
    kiln_loaded_libraries(arena, &paths);
    for (size_t i = 0; i < paths.count; i++)
        if (kiln_text_equal(kiln_path_name(paths.items[i]), "kiln-gpu-proxy" KILN_PLUGIN_SUFFIX))
            folder = kiln_path_folder(arena, paths.items[i]);
    free(paths.items);
    return folder;
}

kiln_result proxy_create_swapchain(void *native, kiln_gpu_object *object, const void *desc) {
    const proxy_device *device = native;
    proxy_swapchain *chain = object->native;
    if (((const kiln_gpu_swapchain_desc *)desc)->system == KILN_GPU_WINDOW_HEADLESS)
        return KILN_OK;
    kiln_arena arena = {0};
    kiln_result result = kiln_gpu_create(&(kiln_gpu_desc){.reporter = device->host->reporter,
                                                          .allocator = device->host->allocator,
                                                          .plugin_folder = own_folder(&arena)},
                                         &chain->gpu);
    kiln_arena_free(&arena);
    KILN_TRY(result);
    kiln_gpu_backend *backend;
    KILN_TRY(kiln_gpu_backend_load(chain->gpu, NULL, &backend));
    KILN_TRY(kiln_gpu_device_create(backend, &(kiln_gpu_device_desc){.label = "display"}, &chain->device));
    KILN_TRY(kiln_gpu_commands_create(chain->gpu, &chain->commands));
    return kiln_gpu_load_swapchain(chain->device, desc, &chain->window);
}

static void drop_picture(proxy_swapchain *chain) {
    kiln_gpu_release(chain->gpu, chain->upload.bits);
    kiln_gpu_release(chain->gpu, chain->picture.bits);
    chain->upload.bits = chain->picture.bits = 0;
}

void proxy_destroy_swapchain(void *native, kiln_gpu_object *object) {
    proxy_swapchain *chain = object->native;
    proxy_unload(native, &chain->frame);
    drop_picture(chain);
    kiln_gpu_release(chain->gpu, chain->window.bits);
    kiln_gpu_commands_destroy(chain->commands);
    kiln_gpu_destroy(chain->gpu);
}

static kiln_result fetch(proxy_device *device, proxy_swapchain *chain, const kiln_gpu_submission *submission) {
    const kiln_gpu_texture_desc *picture = &submission->picture->texture;
    const char *label = submission->swapchain->label;
    kiln_gpu_region whole = kiln_gpu_complete_region(picture, (kiln_gpu_region){0});
    kiln_gpu_buffer_desc frame = {.size = kiln_gpu_pitched_rows(picture->format, &whole, 0).size,
                                  .memory = KILN_GPU_MEMORY_READBACK};
    if (!chain->frame.number || chain->frame.size != frame.size) {
        proxy_unload(device, &chain->frame);
        KILN_TRY(
            proxy_load_resource(device, &chain->frame, label, KILN_GPU_KIND_BUFFER, &frame, &(kiln_gpu_object_set){0}));
    }
    /* A list's handles mean only what its parts say. */
    kiln_gpu_object buffer = {.native = &chain->frame};
    kiln_gpu_object_entry parts[] = {{1, &buffer}, {2, submission->picture}};
    kiln_gpu_copy_record copy = {.record = {KILN_GPU_RECORD_TEXTURE_TO_BUFFER, sizeof copy},
                                 .to.address.buffer = {parts[0].handle},
                                 .from.region.texture = {parts[1].handle}};
    proxy_object list = {.records = &(kiln_gpu_vector){(unsigned char *)&copy, sizeof copy, sizeof copy}};
    kiln_result result = proxy_load_list(device, &list, label, submission->queue,
                                         &(kiln_gpu_object_set){parts, KILN_COUNT(parts), KILN_COUNT(parts)});
    if (!result)
        result = proxy_run(device, submission, &list);
    proxy_unload(device, &list);
    return result;
}

static kiln_result match_picture(proxy_swapchain *chain, const kiln_gpu_texture_desc *picture) {
    kiln_gpu_texture_desc *shape = &chain->shape;
    if (chain->picture.bits && shape->format == picture->format && shape->width == picture->width &&
        shape->height == picture->height)
        return KILN_OK;
    drop_picture(chain);
    *shape = (kiln_gpu_texture_desc){
        .label = "frame", .format = picture->format, .width = picture->width, .height = picture->height};
    kiln_gpu_buffer_desc upload = {.label = "frame", .size = chain->frame.size, .memory = KILN_GPU_MEMORY_UPLOAD};
    KILN_TRY(kiln_gpu_load_buffer(chain->device, &upload, &chain->upload));
    return kiln_gpu_load_texture(chain->device, shape, &chain->picture);
}

static kiln_result show(proxy_swapchain *chain, const kiln_gpu_submission *submission) {
    KILN_TRY(match_picture(chain, &submission->picture->texture));
    kiln_gpu_address upload = {chain->upload, 0};
    void *bytes;
    KILN_TRY(kiln_gpu_map(chain->device, upload, 0, &bytes));
    memcpy(bytes, chain->frame.bytes, (size_t)chain->frame.size);
    KILN_TRY(kiln_gpu_unmap(chain->device, upload, 0));
    kiln_gpu_barrier before = {.texture = chain->picture, .after = KILN_GPU_STATE_COPY_DEST},
                     after = {.texture = chain->picture, .before = before.after, .after = KILN_GPU_STATE_COPY_SOURCE};
    kiln_gpu_commands_reset(chain->commands);
    kiln_gpu_barriers(chain->commands, &before, 1);
    kiln_gpu_copy_buffer_to_texture(chain->commands, (kiln_gpu_region){.texture = chain->picture}, upload, 0);
    kiln_gpu_barriers(chain->commands, &after, 1);
    KILN_TRY(kiln_gpu_run(chain->device, KILN_GPU_QUEUE_GRAPHICS, chain->commands));
    return kiln_gpu_present(chain->device, chain->window, chain->picture, submission->window);
}

kiln_result proxy_present(proxy_device *device, const kiln_gpu_submission *submission) {
    proxy_swapchain *chain = submission->swapchain->native;
    KILN_TRY(fetch(device, chain, submission));
    if (chain->gpu)
        KILN_TRY(show(chain, submission));
    else
        *submission->window =
            (kiln_gpu_rect){0, 0, submission->picture->texture.width, submission->picture->texture.height};
    proxy_finish_present(device, submission);
    return KILN_OK;
}
