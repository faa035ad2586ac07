/* Compiling batches that came from another machine. Nothing in them is trusted. */
#ifndef KILN_COMPILER_REMOTE_BATCH_H
#define KILN_COMPILER_REMOTE_BATCH_H

#include "pipeline/compiler/connection.h"

typedef struct kiln_remote_batch {
    kiln_span sealed;
    bool (*is_wanted)(void *user); /* Asked many times a second; may be null. */
    void *user;
} kiln_remote_batch;

/* Fills the empty `outcomes`, sealed. Fails, with `why`, if any task got no outcome. */
kiln_result kiln_remote_batch_compile(kiln_connection *connection, const kiln_remote_batch *batch,
                                      kiln_buffer *outcomes, kiln_buffer *why);

/* remote_main.c: what kiln-compiler does for a farm:
 *
 *     kiln-compiler --batch IN OUT [COMPILER]    compiles a sealed batch, perhaps with this external compiler
 *     kiln-compiler --libraries                  lists the shared libraries that must travel with it */

bool kiln_is_remote_command(int argc, char **argv);
/* Returns the exit status. */
int kiln_remote_main(int argc, char **argv);

#endif
