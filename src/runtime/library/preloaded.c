/* The compressed frames of one shader map, kept in memory. */
#include "runtime/library/library.h"

#include <stdlib.h>

static int compare_frames(const void *a, const void *b) {
    const kiln_kept_frame *left = a, *right = b;
    if (left->file != right->file)
        return (uintptr_t)left->file < (uintptr_t)right->file ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

const char *kiln_preloaded_find(const kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset,
                                size_t size) {
    kiln_kept_frame wanted = {.file = file, .offset = offset};
    const kiln_kept_frame *found =
        preloaded->count ? bsearch(&wanted, preloaded->frames, preloaded->count, sizeof wanted, compare_frames) : NULL;
    return found && found->bytes.size == size ? found->bytes.data : NULL;
}

bool kiln_preloaded_add(kiln_preloaded *preloaded, const kiln_library_file *file, uint64_t offset, kiln_span bytes) {
    kiln_kept_frame *frames = kiln_allocator_grow(&preloaded->allocator, preloaded->frames, preloaded->count,
                                                  &preloaded->capacity, sizeof *frames);
    if (!frames)
        return false;
    preloaded->frames = frames;
    char *copy = kiln_arena_try_alloc(&preloaded->arena, bytes.size, 1);
    if (copy)
        preloaded->frames[preloaded->count++] =
            (kiln_kept_frame){file, offset, {memcpy(copy, bytes.data, bytes.size), bytes.size}};
    return copy != NULL;
}

void kiln_preloaded_sort(kiln_preloaded *preloaded) {
    if (preloaded->count)
        qsort(preloaded->frames, preloaded->count, sizeof(kiln_kept_frame), compare_frames);
}

void kiln_preloaded_release(kiln_preloaded *preloaded) {
    if (!preloaded)
        return;
    kiln_allocator allocator = preloaded->allocator;
    kiln_arena_free(&preloaded->arena);
    kiln_allocator_release(&allocator, preloaded->frames);
    kiln_allocator_release(&allocator, preloaded);
}
