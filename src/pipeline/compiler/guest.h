/* Compiling batches that came from another machine. Nothing in them is trusted. */
#ifndef KILN_COMPILER_GUEST_H
#define KILN_COMPILER_GUEST_H

#include "pipeline/compiler/toolbox.h"
#include "system/process.h"

/* Keeps a compiler warm between batches. It belongs to one thread; all but `toolbox` starts as zero. */
typedef struct kiln_guest_room {
    kiln_toolbox *toolbox;
    kiln_process *process;
} kiln_guest_room;

typedef struct kiln_guest_batch {
    kiln_span sealed;
    bool (*is_wanted)(void *user); /* Asked many times a second; may be null. */
    void *user;
} kiln_guest_batch;

/* Fills the empty `outcomes`, sealed. False, with `why`, if any task got no outcome. */
bool kiln_guest_compile(kiln_guest_room *room, const kiln_guest_batch *batch, kiln_buffer *outcomes, kiln_buffer *why);
void kiln_guest_room_close(kiln_guest_room *room);

#endif
