/* Many allocations with one lifetime. Running out of memory is a result here; tools use the calls in core/memory.h. */
#ifndef KILN_CORE_ARENA_H
#define KILN_CORE_ARENA_H

#include "core/base.h"

typedef struct kiln_arena_block {
    struct kiln_arena_block *previous;
    size_t size;
    max_align_t bytes[];
} kiln_arena_block;

/* All zero is empty, and uses the C library's heap. */
typedef struct kiln_arena {
    const kiln_allocator *allocator;
    bool is_exact;      /* Each allocation is a block of its own, so that a small arena wastes nothing. */
    bool out_of_memory; /* Stays set. */
    kiln_arena_block *block, *spare;
    size_t used; /* Of `block`. */
} kiln_arena;

/* Zeroed. Null sets `out_of_memory`. */
void *kiln_arena_try_alloc(kiln_arena *arena, size_t count, size_t size);
/* How much its blocks in use take from the allocator. */
size_t kiln_arena_size(const kiln_arena *arena);
/* Ends every allocation, and keeps the blocks for later ones. */
void kiln_arena_reset(kiln_arena *arena);
void kiln_arena_free(kiln_arena *arena);

#endif
