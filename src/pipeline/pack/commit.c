/* The chunk is written first under its own name, and renaming the manifest switches to it. */
#include "pipeline/pack/pack.h"

#include "core/text.h"
#include "system/file.h"
#include "system/path.h"

static bool holds(const char *path, kiln_span bytes) {
    if (kiln_file_stat(path).size != bytes.size)
        return false;
    kiln_buffer found = {0};
    bool same = kiln_file_read(path, &found, NULL) == 0 && kiln_span_equal(kiln_buffer_span(&found), bytes);
    kiln_buffer_free(&found);
    return same;
}

static kiln_result write_unless_there(const char *path, const kiln_buffer *bytes, const kiln_reporter *reporter) {
    kiln_span span = kiln_buffer_span(bytes);
    int error = holds(path, span) ? 0 : kiln_file_write(path, span, KILN_SURVIVE_POWER_LOSS);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "library.write", KILN_IN_FILE(path), "cannot write it: %s",
                         kiln_os_error_text(error));
    return KILN_OK;
}

static bool is_chunk_name(const char *name) {
    size_t digits = strspn(name, "0123456789abcdef");
    return digits == 2 * (size_t)KILN_CHUNK_ID_SIZE && kiln_text_equal(name + digits, KILN_CHUNK_SUFFIX);
}

static void remove_leftovers(const char *folder, const char *chunk_name, kiln_arena *arena) {
    kiln_text_list names = {0};
    kiln_folder_list(folder, arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (kiln_starts_with(name, KILN_TEMPORARY_PREFIX) ||
            (is_chunk_name(name) && !kiln_text_equal(name, chunk_name)))
            kiln_file_remove(kiln_path_join(arena, folder, name));
    }
    free(names.items);
}

kiln_result kiln_packed_commit(const kiln_packed *packed, const char *folder, const kiln_reporter *reporter) {
    int error = kiln_folder_create(folder);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "library.write", KILN_IN_FILE(folder),
                         "cannot make the library's folder: %s", kiln_os_error_text(error));
    kiln_arena arena = {0};
    kiln_folder_lock lock = kiln_folder_acquire(folder);
    const char *chunk = kiln_path_join(&arena, folder, packed->chunk_name);
    bool chunk_is_new = kiln_file_stat(chunk).kind == KILN_FILE_MISSING;
    kiln_result result = write_unless_there(chunk, &packed->chunk, reporter);
    if (!result)
        result = write_unless_there(kiln_path_join(&arena, folder, KILN_MANIFEST_NAME), &packed->manifest, reporter);
    if (!result)
        remove_leftovers(folder, packed->chunk_name, &arena);
    else if (chunk_is_new)
        kiln_file_remove(chunk);
    kiln_folder_release(lock);
    kiln_arena_free(&arena);
    return result;
}
