/* The compressed frames of one shader map, kept in memory. */
#include "runtime/library/library.h"

#include <stdlib.h>

typedef struct kept_frame {
    const kiln_library_file *file;
    uint64_t offset;
    kiln_span bytes;
} kept_frame;

struct kiln_preloaded {
    kiln_allocator allocator;
    kiln_arena arena;
    kept_frame *frames;
    size_t count, capacity;
};

static int compare_frames(const void *a, const void *b) {
    const kept_frame *left = a, *right = b;
    if (left->file != right->file)
        return (uintptr_t)left->file < (uintptr_t)right->file ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

const char *kiln_preloaded_find(const kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset,
                                size_t size) {
    kept_frame wanted = {.file = file, .offset = offset};
    const kept_frame *found =
        preloaded->count ? bsearch(&wanted, preloaded->frames, preloaded->count, sizeof wanted, compare_frames) : NULL;
    return found && found->bytes.size == size ? found->bytes.data : NULL;
}

bool kiln_preloaded_add(kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset, kiln_span bytes) {
    if (preloaded->count == preloaded->capacity) {
        kept_frame *frames = kiln_arena_try_alloc(&preloaded->arena, 4 * preloaded->capacity + 16, sizeof *frames);
        if (!frames)
            return false;
        if (preloaded->count)
            memcpy(frames, preloaded->frames, preloaded->count * sizeof *frames);
        preloaded->frames = frames;
        preloaded->capacity = 4 * preloaded->capacity + 16;
    }
    char *copy = kiln_arena_try_alloc(&preloaded->arena, bytes.size, 1);
    if (copy)
        preloaded->frames[preloaded->count++] =
            (kept_frame){file, offset, {memcpy(copy, bytes.data, bytes.size), bytes.size}};
    return copy != NULL;
}

/* Getting each stream once loads the dictionaries, and shows which frames it takes. */
static kiln_result record_map(kiln_access *access, const kiln_family *family, const kiln_map *map) {
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < 2 * map->leaf_count && !result; i++) {
        const kiln_leaf *leaf = &map->leaves[i / 2];
        uint32_t blob1 = i % 2 ? leaf->reflection_blob1 : leaf->code_blob + 1;
        kiln_bytes stream = {0};
        if (blob1)
            result = kiln_family_stream(access, family, blob1 - 1, &stream);
        kiln_bytes_release(access, &stream);
    }
    return result;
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
    kiln_name *name = NULL;
    const kiln_family *family = NULL;
    const kiln_indexed_entry *entry = NULL;
    result = kiln_library_find_name(&access, library, &query, &name);
    if (!result)
        result = kiln_entry_of(&access, name, &family, &entry);
    if (!result)
        result = record_map(&access, family, entry->map);
    kiln_access_end(&access);
    if (result) {
        kiln_preloaded_release(preloaded);
        return result;
    }
    if (preloaded->count)
        qsort(preloaded->frames, preloaded->count, sizeof(kept_frame), compare_frames);
    *out = preloaded;
    return KILN_OK;
}

void kiln_preloaded_release(kiln_preloaded *preloaded) {
    if (!preloaded)
        return;
    kiln_allocator allocator = preloaded->allocator;
    kiln_arena_free(&preloaded->arena);
    kiln_allocator_release(&allocator, preloaded);
}
