/* Large tables that are read in no order. */
#ifndef KILN_SYSTEM_PAGES_H
#define KILN_SYSTEM_PAGES_H

#include "core/memory.h"

/* As kiln_alloc, in large pages where the system has them: those spare most faults and TLB misses. */
void *kiln_alloc_large(size_t count, size_t size);

#endif
