/* What creating and destroying a kiln_live need of precaching. */
#ifndef KILN_PRECACHE_PRECACHE_H
#define KILN_PRECACHE_PRECACHE_H

#include "runtime/live/live.h"

/* Gives the driver its stored cache. Without the lock. */
void kiln_live_load_cache(kiln_live *live);
void kiln_live_cancel_precaches(kiln_live *live);

#endif
