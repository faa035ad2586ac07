/* The parts of a tick that creating and destroying a kiln_live need too. */
#ifndef KILN_LIVE_API_TICK_H
#define KILN_LIVE_API_TICK_H

#include "runtime/live/live.h"

/* Tasks: the first has the source look for edits, and the second opens stale maps again. */
void kiln_live_look(kiln_live *live, kiln_live_task *task);
void kiln_live_sweep(kiln_live *live, kiln_live_task *task);
/* What the engine was given until now may be collected. */
void kiln_live_end_frame(kiln_live *live);
/* Does a little, and gives false if there was nothing to do. Releases the lock. */
bool kiln_live_collect(kiln_live *live, uint64_t submitted, uint64_t completed);

#endif
