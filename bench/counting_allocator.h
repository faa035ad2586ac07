/* An allocator that counts, for the benchmarks whose targets limit allocations. */
#ifndef KILN_BENCH_COUNTING_ALLOCATOR_H
#define KILN_BENCH_COUNTING_ALLOCATOR_H

#include <kiln/base.h>
#include <stdatomic.h>
#include <stdlib.h>

static inline void *count_allocation(void *count, size_t size) {
    ++*(atomic_long *)count;
    return malloc(size);
}

static inline void release_counted(void *count, void *memory) {
    (void)count;
    free(memory);
}

static inline kiln_allocator counting_allocator(atomic_long *count) {
    return (kiln_allocator){count_allocation, release_counted, count};
}

#endif
