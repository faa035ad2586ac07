/* The file that keeps the driver's pipeline cache between runs. */
#include "core/driver_cache.h"
#include "runtime/live/live.h"
#include "runtime/precache/whole_file.h"

enum {
    MOST_ATTEMPTS = 8 /* The cache may grow between asking for its size and taking it. */
};

static kiln_recording_desc files_of(const kiln_live *live, kiln_reporter reporter) {
    return (kiln_recording_desc){.reporter = reporter,
                                 .allocator = live->desc.allocator,
                                 .files = live->desc.cache_reader,
                                 .writer = live->desc.cache_writer};
}

static void store_id(char to[KILN_DRIVER_ID_SIZE], kiln_id id) {
    memset(to, 0, KILN_DRIVER_ID_SIZE);
    kiln_store_u64(to, id.bits[0]);
    kiln_store_u64(to + 8, id.bits[1]);
}

static void warn_of_discard(const kiln_live *live, const char *id, const char *subject, const char *fault) {
    kiln_report(&live->desc.reporter, KILN_SEVERITY_WARNING, id, KILN_IN_FILE(live->desc.cache_path),
                "%s %s; pipelines will be created without it", subject, fault);
}

static void give_cache(kiln_live *live, kiln_span file) {
    char id[KILN_DRIVER_ID_SIZE];
    store_id(id, live->driver_id);
    kiln_span data;
    const char *fault;
    switch (kiln_driver_cache_open(id, file, &data, &fault)) {
    case KILN_OK:
        if (live->desc.set_cache(live->desc.user, data.data, data.size))
            warn_of_discard(live, "live.cache-refused", "the driver refused", "the pipeline cache");
        break;
    case KILN_ERROR_VERSION: warn_of_discard(live, "live.cache-version", "the pipeline cache", fault); break;
    case KILN_ERROR_UNSUPPORTED: warn_of_discard(live, "live.cache-driver", "the pipeline cache", fault); break;
    default: warn_of_discard(live, "live.cache-damaged", "the pipeline cache", fault);
    }
}

void kiln_live_load_cache(kiln_live *live) {
    kiln_recording_desc files = files_of(live, (kiln_reporter){0});
    kiln_span file;
    kiln_result result = kiln_whole_file_read(&files, live->desc.cache_path, &file);
    if (!result)
        give_cache(live, file);
    else if (result != KILN_ERROR_NOT_FOUND)
        warn_of_discard(live, "live.unreadable", "cannot read the pipeline cache:", kiln_result_name(result));
    kiln_allocator_release(&live->desc.allocator, (void *)file.data);
}

/* Gives room for the whole file, with `*size` bytes of the driver's in their place. */
static kiln_result take_cache(kiln_live *live, char **bytes, size_t *size) {
    const kiln_live_desc *desc = &live->desc;
    for (size_t attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        KILN_TRY(desc->get_cache(desc->user, NULL, size));
        if (*size > KILN_LARGEST_WHOLE_FILE)
            break;
        *size += *size / 8 * attempt;
        size_t room = *size;
        kiln_allocator_release(&desc->allocator, *bytes);
        *bytes = kiln_allocator_allocate(&desc->allocator, KILN_DRIVER_CACHE_OVERHEAD + room);
        if (!*bytes)
            return KILN_ERROR_MEMORY;
        kiln_result result = desc->get_cache(desc->user, *bytes + KILN_DRIVER_DATA_OFFSET, size);
        bool has_grown = result == KILN_ERROR_LIMIT || (!result && *size > room);
        if (!has_grown)
            return result;
    }
    return KILN_ERROR_LIMIT;
}

kiln_result kiln_live_save_cache(kiln_live *live) {
    if (!live || !live->desc.cache_path)
        return KILN_LIVE_FAIL_ARGUMENT(live, "saving the pipeline cache needs `cache_path`");
    kiln_live_lock(live);
    uint64_t created = live->stats.pipelines_created;
    bool is_saved = created == live->created_when_saved && live->desc.create_pipeline;
    kiln_live_unlock(live);
    if (is_saved)
        return KILN_OK;
    const char *path = live->desc.cache_path;
    kiln_recording_desc files = files_of(live, live->desc.reporter);
    char *bytes = NULL;
    size_t size = 0;
    kiln_result result = take_cache(live, &bytes, &size);
    if (result) {
        kiln_report(&files.reporter, KILN_SEVERITY_ERROR, "live.cache-withheld", KILN_IN_FILE(path),
                    "cannot get the driver's pipeline cache: %s", kiln_result_name(result));
    } else {
        char id[KILN_DRIVER_ID_SIZE];
        store_id(id, live->driver_id);
        kiln_driver_cache_seal(id, bytes, KILN_DRIVER_CACHE_OVERHEAD + size);
        result = kiln_whole_file_write(&files, path, bytes, KILN_DRIVER_CACHE_OVERHEAD + size);
    }
    kiln_live_free(live, bytes);
    kiln_live_lock(live);
    live->created_when_saved = result ? live->created_when_saved : created;
    kiln_live_unlock(live);
    return result;
}
