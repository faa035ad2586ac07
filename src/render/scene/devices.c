#include "render/scene/devices.h"

#include "core/buffer.h"
#include "core/memory.h"

/* The path of a plug-in may hold a colon too, after its drive or further on. */
static kiln_result load_backend(const kiln_devices_desc *desc, const char *words, kiln_gpu_backend **out) {
    char *name = kiln_copy_text(words), *end = name + strcspn(name, ":/\\");
    bool has_options = *end == ':' && end - name > 1;
    if (has_options)
        *end = '\0';
    kiln_result result =
        kiln_gpu_backend_load(desc->gpu,
                              KILN_DESC(kiln_gpu_backend_desc, .name = name, .options = has_options ? end + 1 : NULL,
                                        .validate = desc->validate),
                              out);
    free(name);
    return result;
}

static kiln_digest cache_key(const kiln_gpu_device *device) {
    kiln_gpu_adapter_info info = {0};
    kiln_gpu_device_describe(device, &info);
    kiln_key key = kiln_key_begin("pipeline cache");
    kiln_key_add(&key, "driver", (kiln_span){(const char *)info.driver_id, sizeof info.driver_id});
    return kiln_key_end(&key);
}

static void load_cache(kiln_store *store, kiln_gpu_device *device) {
    kiln_digest key = cache_key(device);
    kiln_buffer bytes = {0};
    if (kiln_store_get(store, &key, &bytes))
        kiln_gpu_pipeline_cache_load(device, bytes.data, bytes.size);
    kiln_buffer_free(&bytes);
}

kiln_result kiln_devices_open(const kiln_devices_desc *desc, kiln_devices *out) {
    *out = (kiln_devices){.desc = *desc};
    uint32_t kinds = 1;
    while (kinds < KILN_GRAPH_MAX_DEVICES && desc->backends[kinds])
        kinds++;
    for (uint32_t i = 0; i < desc->count; i++) {
        kiln_gpu_backend **backend = &out->backends[i % kinds];
        if (!*backend)
            KILN_TRY(load_backend(desc, desc->backends[i], backend));
        kiln_gpu_adapter_info best = {0}, own = {0};
        uint32_t adapter = i / kinds % kiln_gpu_adapter_count(*backend);
        kiln_gpu_adapter_describe(*backend, 0, &best);
        kiln_gpu_adapter_describe(*backend, adapter, &own);
        kiln_gpu_device_desc device = {.adapter = own.software == best.software ? adapter : 0,
                                       .optional_features = desc->features};
        KILN_TRY(kiln_gpu_device_create(*backend, &device, &out->devices[i]));
        load_cache(desc->store, out->devices[i]);
    }
    return KILN_OK;
}

kiln_gpu_stats kiln_devices_stats(const kiln_devices *it) {
    kiln_gpu_stats sum = {0};
    for (size_t i = 0; i < KILN_COUNT(it->devices) && it->devices[i]; i++) {
        kiln_gpu_stats one = {0};
        kiln_gpu_device_get_stats(it->devices[i], &one);
        sum.objects += one.objects;
        sum.pipeline_cache_hits += one.pipeline_cache_hits;
        /* The devices of a back end share its connection. */
        sum.round_trips += it->backends[i] ? one.round_trips : 0;
    }
    return sum;
}

typedef struct cache_place {
    kiln_store *store;
    kiln_digest key;
} cache_place;

static kiln_result write_cache(void *user, const void *bytes, size_t size) {
    const cache_place *place = user;
    kiln_store_put(place->store, &place->key, (kiln_span){bytes, size});
    return KILN_OK;
}

void kiln_devices_save_caches(const kiln_devices *it) {
    for (size_t i = 0; i < KILN_COUNT(it->devices) && it->devices[i]; i++)
        kiln_gpu_pipeline_cache_save(it->devices[i], write_cache,
                                     &(cache_place){it->desc.store, cache_key(it->devices[i])});
}

void kiln_devices_close(kiln_devices *it) {
    /* A scene that has moved on still holds its handles, which is no leak. */
    for (size_t i = 0; i < KILN_COUNT(it->devices) && it->devices[i]; i++)
        kiln_gpu_unload_all(it->devices[i]);
    for (size_t i = 0; i < KILN_COUNT(it->backends) && it->backends[i]; i++)
        kiln_gpu_backend_unload(it->backends[i]);
    *it = (kiln_devices){0};
}
