/* Chunks are written first under names of their own, and renaming the manifest switches to them. */
#include "pipeline/pack/pack.h"

#include "core/text.h"
#include "runtime/library/library.h"
#include "system/file.h"
#include "system/path.h"

static kiln_result write_unless_there(const char *path, const kiln_buffer *bytes, const kiln_reporter *reporter) {
    kiln_span span = kiln_buffer_span(bytes);
    int error = kiln_file_holds(path, span) ? 0 : kiln_file_write(path, span, KILN_SURVIVE_POWER_LOSS);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "library.write", KILN_IN_FILE(path), "cannot write it: %s",
                         kiln_os_error_text(error));
    return KILN_OK;
}

static bool is_chunk_file(const char *name) {
    const char *dash = strrchr(name, '-');
    size_t digits = dash ? strspn(dash + 1, "0123456789abcdef") : 0;
    return digits == 2 * (size_t)KILN_CHUNK_ID_SIZE && kiln_text_equal(dash + 1 + digits, KILN_CHUNK_SUFFIX);
}

static void remove_leftovers(const kiln_packed *packed, const char *folder, kiln_arena *arena) {
    kiln_table kept = {0};
    for (size_t i = 0; i < packed->files.count; i++)
        kiln_table_add(&kept, kiln_span_of(packed->files.items[i].name));
    kiln_text_list names = {0};
    kiln_folder_list(folder, arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        if (kiln_starts_with(name, KILN_TEMPORARY_PREFIX) ||
            (is_chunk_file(name) && !kiln_table_find(&kept, kiln_span_of(name))))
            kiln_file_remove(kiln_path_join(arena, folder, name));
    }
    free(names.items);
    kiln_table_free(&kept);
}

typedef struct commit {
    const kiln_reporter *reporter;
    kiln_text_list created;
    kiln_arena arena;
} commit;

static kiln_result write_chunks(commit *c, const kiln_packed *packed, const char *folder) {
    for (size_t i = 0; i + 1 < packed->files.count; i++) {
        const char *path = kiln_path_join(&c->arena, folder, packed->files.items[i].name);
        if (kiln_file_stat(path).kind == KILN_FILE_MISSING)
            KILN_PUSH(c->created, path);
        KILN_TRY(write_unless_there(path, &packed->files.items[i].bytes, c->reporter));
    }
    return KILN_OK;
}

static kiln_result write_manifest(commit *c, const kiln_packed *packed, const char *folder) {
    KILN_TRY(write_unless_there(kiln_path_join(&c->arena, folder, KILN_MANIFEST_NAME),
                                &packed->files.items[packed->files.count - 1].bytes, c->reporter));
    remove_leftovers(packed, folder, &c->arena);
    return KILN_OK;
}

typedef enum folder_content {
    CONTENT_NONE,
    CONTENT_DEBUG_DATA,
    CONTENT_LIBRARY, /* A user's own, built with -o LIB/debug. */
} folder_content;

static folder_content content_of(const char *folder) {
    kiln_library *library;
    if (kiln_library_open(&(kiln_library_desc){.path = folder}, &library))
        return CONTENT_NONE;
    folder_content found = *library->companion ? CONTENT_DEBUG_DATA : CONTENT_LIBRARY;
    kiln_library_close(library);
    return found;
}

static kiln_result replace_debug_data(commit *c, const kiln_packed *debug, const char *folder) {
    if (debug->files.count)
        return write_manifest(c, debug, folder);
    if (content_of(folder) == CONTENT_DEBUG_DATA) {
        kiln_file_remove(kiln_path_join(&c->arena, folder, KILN_MANIFEST_NAME));
        remove_leftovers(debug, folder, &c->arena);
        kiln_folder_remove(folder);
    }
    return KILN_OK;
}

kiln_result kiln_packed_commit(const kiln_packed *packed, const kiln_packed *debug, const char *folder,
                               const kiln_reporter *reporter) {
    int error = kiln_folder_create(folder);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "library.write", KILN_IN_FILE(folder),
                         "cannot make the library's folder: %s", kiln_os_error_text(error));
    commit c = {.reporter = reporter};
    const char *debug_folder = kiln_path_join(&c.arena, folder, KILN_DEBUG_FOLDER);
    kiln_folder_lock lock = kiln_folder_acquire(folder);
    kiln_result result =
        debug && debug->files.count && content_of(debug_folder) == CONTENT_LIBRARY
            ? KILN_FAIL(reporter, KILN_ERROR_IO, "library.write", KILN_IN_FILE(debug_folder),
                        "the debug data goes here, and would replace another library; move one of the two")
            : write_chunks(&c, packed, folder);
    if (!result && debug)
        result = write_chunks(&c, debug, debug_folder);
    if (!result)
        result = write_manifest(&c, packed, folder);
    for (size_t i = 0; i < c.created.count && result; i++)
        kiln_file_remove(c.created.items[i]);
    /* Debug data names its library, so a kill between the two manifests is noticed. */
    if (!result && debug)
        result = replace_debug_data(&c, debug, debug_folder);
    kiln_folder_release(lock);
    free(c.created.items);
    kiln_arena_free(&c.arena);
    return result;
}
