/* Finds and reads the frames that one shader map needs. */
#include "runtime/library/library.h"

/* Getting each stream once loads the dictionaries, and shows which frames it takes. */
static kiln_result record_map(kiln_access *access, const kiln_library *library, const kiln_shader_query *query) {
    kiln_found_entry found = {0};
    KILN_TRY(kiln_library_look_up(access, library, query, &found));
    const kiln_map *map = found.entry->map;
    for (uint32_t i = 0; i < 2 * map->leaf_count; i++) {
        const kiln_leaf *leaf = &map->leaves[i / 2];
        uint32_t blob1 = i % 2 ? leaf->reflection_blob1 : leaf->code_blob + 1;
        kiln_bytes stream = {0};
        kiln_result result = blob1 ? kiln_family_stream(access, found.family, blob1 - 1, &stream) : KILN_OK;
        kiln_bytes_release(access, &stream);
        KILN_TRY(result);
    }
    return KILN_OK;
}

kiln_result kiln_library_preload(const kiln_library *library, const kiln_shader_query *their_query,
                                 kiln_preloaded **out) {
    if (out)
        *out = NULL;
    kiln_shader_query query;
    kiln_result result = kiln_query_read(library, their_query, out, &query);
    if (result || !out)
        return result;
    kiln_preloaded *preloaded = kiln_allocator_allocate(&library->desc.allocator, sizeof *preloaded);
    if (!preloaded)
        return KILN_FAIL_MEMORY(&query.reporter);
    *preloaded =
        (kiln_preloaded){.allocator = library->desc.allocator, .arena = kiln_exact_arena(&preloaded->allocator)};
    kiln_access access = kiln_access_begin(library, &query.reporter);
    access.recording = preloaded;
    result = record_map(&access, library, &query);
    kiln_access_end(&access);
    if (result) {
        kiln_preloaded_release(preloaded);
        return result;
    }
    kiln_preloaded_sort(preloaded);
    *out = preloaded;
    return KILN_OK;
}
