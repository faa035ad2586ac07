/* The conversation with a `kiln-compiler --serve` process, in the frames of compiler/batch.h. */
#ifndef KILN_COMPILER_CONNECTION_H
#define KILN_COMPILER_CONNECTION_H

#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/toolbox.h"
#include "system/process.h"

/* It keeps the process, and so the compiler, warm between batches. It belongs to one thread, and all but `toolbox`
 * starts as zero. */
typedef struct kiln_connection {
    kiln_toolbox *toolbox;
    kiln_process *process;
} kiln_connection;

typedef struct kiln_exchange {
    kiln_buffer frames; /* They are taken over. */
    size_t task_count;
    uint32_t timeout_ms; /* For each task. */
    /* Gets the body of each outcome frame, in the order of the tasks. False if it is garbled. */
    bool (*accept)(void *user, size_t task, kiln_span outcome);
    /* Asked many times a second, with the task that is running and for how long. */
    bool (*is_wanted)(void *user, size_t task, uint64_t busy_ns);
    void *user;
    size_t answered; /* Is set. Whatever went wrong is the doing of the first task without an answer. */
} kiln_exchange;

typedef enum kiln_exchange_end {
    KILN_EXCHANGE_ANSWERED,
    KILN_EXCHANGE_CRASHED, /* Or it did not start, or its answer was garbled. */
    KILN_EXCHANGE_HUNG,
    KILN_EXCHANGE_UNWANTED,
} kiln_exchange_end;

/* Starts the process if need be. Any end but the first closes the connection, and appends to `why`. */
kiln_exchange_end kiln_connection_run(kiln_connection *connection, kiln_exchange *exchange, kiln_buffer *why);
/* It can be used again. */
void kiln_connection_close(kiln_connection *connection);

#endif
