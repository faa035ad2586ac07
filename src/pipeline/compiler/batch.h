/* What passes between Kiln and a worker: a stream of frames, each a u32 size, a kind byte and that many bytes.
 * A batch is blobs and tasks, each blob sent once and before its first use. The worker answers every task, in order,
 * with an outcome. A batch written with an empty `sent` table needs nothing else, so it can go to any machine. */
#ifndef KILN_COMPILER_BATCH_H
#define KILN_COMPILER_BATCH_H

#include "core/table.h"
#include "pipeline/compiler/bundle.h"

/* The first line of `kiln-compiler --identify`. Raise it when frames or the meaning of a cache key change. */
#define KILN_WORKER_GREETING "kiln-compiler " KILN_VERSION " protocol 2"

enum {
    KILN_FRAME_HEADER_SIZE = 5
};

typedef enum kiln_frame_kind {
    KILN_FRAME_BLOB = 'B',     /* A digest, then the bytes. */
    KILN_FRAME_FORGET = 'F',   /* Drop all blobs. */
    KILN_FRAME_COMPILER = 'C', /* Where an external compiler is. It must never be taken from another machine. */
    KILN_FRAME_TASK = 'T',
    KILN_FRAME_OUTCOME = 'O',
} kiln_frame_kind;

typedef enum kiln_phase {
    KILN_PHASE_PREPROCESS, /* Gives keys for the tokens. */
    KILN_PHASE_FRONT_END,  /* Gives the module that OPTIMIZE takes. */
    KILN_PHASE_OPTIMIZE,
    KILN_PHASE_WHOLE, /* Source to final code in one call of the compiler. */
    KILN_PHASE_COUNT,
} kiln_phase;

typedef struct kiln_task {
    kiln_phase phase;
    kiln_blob *options;  /* From kiln_options_encode. */
    kiln_bundle *bundle; /* With `defines`, for every phase but OPTIMIZE. */
    kiln_blob *defines;  /* Names and values in turn, from kiln_put_text. May be null. */
    kiln_blob *module;   /* For OPTIMIZE. */
} kiln_task;

/* A task as the worker reads it. */
typedef struct kiln_received_task {
    kiln_phase phase;
    kiln_span options, defines, module;
    kiln_digest listing;
} kiln_received_task;

typedef struct kiln_outcome {
    bool succeeded;       /* For PREPROCESS: the keys can be trusted. */
    kiln_span log;        /* See core/log.h. */
    kiln_span code;       /* For FRONT_END, the module. */
    kiln_span reflection; /* For FRONT_END, as declared: see spirv/reflection.h. */
    kiln_span debug;
    uint64_t compile_ns;
    kiln_digest tokens; /* PREPROCESS: what the compiler will parse. */
    kiln_digest exact;  /* PREPROCESS: that with its positions and the files that it came from. */
    uint64_t token_bytes;
} kiln_outcome;

/* Appends the task, after those of its blobs that `sent` lacks. Returns the bytes of those blobs. */
size_t kiln_batch_add_task(kiln_buffer *batch, kiln_table *sent, const kiln_task *task);
void kiln_batch_add_frame(kiln_buffer *batch, kiln_frame_kind kind, kiln_span body);
void kiln_batch_add_forget(kiln_buffer *batch, kiln_table *sent);
void kiln_batch_add_outcome(kiln_buffer *batch, const kiln_outcome *outcome);

/* False, with the cursor unmoved, until a whole frame is there. */
bool kiln_frame_take(kiln_cursor *stream, kiln_frame_kind *kind, kiln_span *body);
bool kiln_task_read(kiln_span body, kiln_received_task *task);
bool kiln_outcome_read(kiln_span body, kiln_outcome *outcome);

#endif
