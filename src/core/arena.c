#include "core/arena.h"

#include <stdalign.h>
#include <string.h>

enum {
    FIRST_BLOCK_SIZE = 1024,
    LARGEST_BLOCK_SIZE = 1 << 20
};

static kiln_arena_block *take_block(kiln_arena *arena, size_t size) {
    for (kiln_arena_block **link = &arena->spare; *link; link = &(*link)->previous) {
        kiln_arena_block *spare = *link;
        if (spare->size >= size) {
            *link = spare->previous;
            memset(spare->bytes, 0, spare->size);
            return spare;
        }
    }
    if (!arena->is_exact) {
        size_t next_size = arena->block ? KILN_MIN(arena->block->size, LARGEST_BLOCK_SIZE / 2) * 2 : FIRST_BLOCK_SIZE;
        size = KILN_MAX(size, next_size);
    }
    kiln_arena_block *block = kiln_allocator_zeroed(arena->allocator, 1, sizeof *block + size);
    if (block)
        block->size = size;
    return block;
}

void *kiln_arena_try_alloc(kiln_arena *arena, size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size) {
        arena->out_of_memory = true;
        return NULL;
    }
    size_t bytes = count * size;
    if (!arena->is_exact)
        bytes = (KILN_MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (!arena->block || arena->is_exact || bytes > arena->block->size - arena->used) {
        kiln_arena_block *block = take_block(arena, bytes);
        if (!block) {
            arena->out_of_memory = true;
            return NULL;
        }
        block->previous = arena->block;
        arena->block = block;
        arena->used = 0;
    }
    arena->used += bytes;
    return (char *)arena->block->bytes + arena->used - bytes;
}

size_t kiln_arena_size(const kiln_arena *arena) {
    size_t size = 0;
    for (const kiln_arena_block *block = arena->block; block; block = block->previous)
        size += sizeof *block + block->size;
    return size;
}

/* The oldest block becomes the first spare, so the same allocations will find the same blocks. */
void kiln_arena_reset(kiln_arena *arena) {
    while (arena->block) {
        kiln_arena_block *block = arena->block;
        arena->block = block->previous;
        block->previous = arena->spare;
        arena->spare = block;
    }
    arena->used = 0;
}

void kiln_arena_free(kiln_arena *arena) {
    kiln_arena_reset(arena);
    while (arena->spare) {
        kiln_arena_block *block = arena->spare;
        arena->spare = block->previous;
        kiln_allocator_release(arena->allocator, block);
    }
}
