#include "system/pages.h"

#ifdef __linux__
#include <sys/mman.h>
#endif

void *kiln_alloc_large(size_t count, size_t size) {
    char *memory = kiln_alloc(count, size);
#ifdef MADV_HUGEPAGE
    size_t page = (size_t)2 << 20, skipped = -(uintptr_t)memory & (page - 1), bytes = count * size;
    if (bytes >= skipped + page)
        madvise(memory + skipped, (bytes - skipped) & ~(page - 1), MADV_HUGEPAGE);
#endif
    return memory;
}
