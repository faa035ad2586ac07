#ifndef KILN_PACK_PARALLEL_H
#define KILN_PACK_PARALLEL_H

#include "core/base.h"

/* Calls `work` once for each index below `count`, on up to `threads` threads, the caller's among them. */
void kiln_parallel_for(size_t count, uint32_t threads, void (*work)(void *user, size_t index), void *user);

#endif
