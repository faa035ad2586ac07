/* The driver's pipeline cache, in a sealed file: id_of_driver[16] bytes. Drivers trust what they are given. */
#include "runtime/precache/precache.h"

#include "runtime/precache/sealed_file.h"

enum {
    ID_SIZE = 16,
    MOST_ATTEMPTS = 8 /* The cache may grow between asking for its size and taking it. */
};

static const kiln_sealed_format cache_format = {"KLDC", 1, "pipeline cache", "live.cache-damaged",
                                                "live.cache-version"};

static kiln_recording_desc files_of(const kiln_live *live, kiln_reporter reporter) {
    return (kiln_recording_desc){.reporter = reporter,
                                 .allocator = live->desc.allocator,
                                 .files = live->desc.cache_reader,
                                 .writer = live->desc.cache_writer};
}

static void store_id(char *to, kiln_id id) {
    for (size_t i = 0; i < ID_SIZE / 4; i++)
        kiln_store_u32(to + 4 * i, (uint32_t)(id.bits[i / 2] >> i % 2 * 32));
}

static void warn_of_discard(void *user, const kiln_diagnostic *diagnostic) {
    kiln_report(user, KILN_SEVERITY_WARNING, diagnostic->id, KILN_IN_FILE(diagnostic->file),
                "%s; pipelines will be created without it", diagnostic->message);
}

void kiln_live_load_cache(kiln_live *live) {
    const char *path = live->desc.cache_path;
    kiln_reporter warner = {warn_of_discard, &live->desc.reporter};
    kiln_recording_desc files = files_of(live, (kiln_reporter){0});
    kiln_span file, body;
    kiln_result result = kiln_whole_file_read(&files, path, &file);
    if (result && result != KILN_ERROR_NOT_FOUND)
        (void)KILN_FAIL(&warner, result, "live.unreadable", KILN_IN_FILE(path), "cannot read the pipeline cache: %s",
                        kiln_result_name(result));
    if (!result && !kiln_sealed_body(&cache_format, &warner, path, file, &body)) {
        char id[ID_SIZE];
        store_id(id, live->driver_id);
        if (body.size < ID_SIZE || memcmp(body.data, id, ID_SIZE) != 0)
            (void)KILN_FAIL(&warner, KILN_ERROR_VERSION, "live.cache-driver", KILN_IN_FILE(path),
                            "the pipeline cache is from another device or driver");
        else if (live->desc.set_cache(live->desc.user, body.data + ID_SIZE, body.size - ID_SIZE))
            (void)KILN_FAIL(&warner, KILN_ERROR_VERSION, "live.cache-refused", KILN_IN_FILE(path),
                            "the driver refused the pipeline cache");
    }
    kiln_allocator_release(&live->desc.allocator, (void *)file.data);
}

static kiln_result take_cache(kiln_live *live, char **bytes, size_t *size) {
    const kiln_live_desc *desc = &live->desc;
    kiln_result result = KILN_ERROR_LIMIT;
    for (int attempt = 0; attempt < MOST_ATTEMPTS && result == KILN_ERROR_LIMIT; attempt++) {
        kiln_live_free(live, *bytes);
        *bytes = NULL;
        result = desc->get_cache(desc->user, NULL, size);
        if (result || *size > KILN_SEALED_MOST_BYTES)
            return result ? result : KILN_ERROR_LIMIT;
        size_t room = *size += *size / 8 * (size_t)attempt;
        *bytes = kiln_allocator_allocate(&desc->allocator, KILN_SEAL_SIZE + ID_SIZE + room);
        result = *bytes ? desc->get_cache(desc->user, *bytes + KILN_SEAL_SIZE + ID_SIZE, size) : KILN_ERROR_MEMORY;
        result = !result && *size > room ? KILN_ERROR_LIMIT : result;
    }
    return result;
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
        (void)KILN_FAIL(&files.reporter, result, "live.cache-withheld", KILN_IN_FILE(path),
                        "cannot get the driver's pipeline cache: %s", kiln_result_name(result));
    } else {
        store_id(bytes + KILN_SEAL_SIZE, live->driver_id);
        result = kiln_sealed_write(&cache_format, &files, path, bytes, KILN_SEAL_SIZE + ID_SIZE + size);
    }
    kiln_live_free(live, bytes);
    kiln_live_lock(live);
    live->created_when_saved = result ? live->created_when_saved : created;
    kiln_live_unlock(live);
    return result;
}
