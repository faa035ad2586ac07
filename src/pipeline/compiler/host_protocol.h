/* What a worker asks of kiln-compiler-host, the program that keeps one compiler's library loaded. The library gets a
 * process of its own because it may need another C++ library than the worker has, or be a Windows one under Wine. Each
 * request is a message of system/process.h, and gets one reply. */
#ifndef KILN_COMPILER_HOST_PROTOCOL_H
#define KILN_COMPILER_HOST_PROTOCOL_H

#include "system/process.h"

typedef enum kiln_host_action {
    KILN_HOST_TELL_VERSION,
    KILN_HOST_PREPROCESS,
    KILN_HOST_COMPILE,
    KILN_HOST_OPTIMIZE, /* The source is a SPIR-V module. */
    KILN_HOST_ACTION_COUNT,
} kiln_host_action;

typedef struct kiln_host_file {
    const char *name;
    kiln_span text;
} kiln_host_file;

typedef struct kiln_host_request {
    kiln_host_action action;
    const char *const *arguments; /* As the compiler's program takes them, less the source and the output. */
    size_t argument_count;
    kiln_host_file *files; /* The source, then all that it may include. The library is shown no others. */
    size_t file_count;
} kiln_host_request;

typedef enum kiln_host_status {
    KILN_HOST_SUCCEEDED,
    KILN_HOST_FAILED,
    KILN_HOST_UNSUPPORTED, /* Only the compiler's program can do this. */
    KILN_HOST_STATUS_COUNT,
} kiln_host_status;

typedef struct kiln_host_reply {
    kiln_host_status status;
    kiln_buffer messages, output;
    kiln_buffer side_output; /* A PDB, or reflection. */
} kiln_host_reply;

void kiln_put_host_request(kiln_buffer *bytes, const kiln_host_request *request);
void kiln_put_host_reply(kiln_buffer *bytes, const kiln_host_reply *reply);
/* False if it is malformed. The request points into `bytes` and `arena`. */
bool kiln_host_request_read(kiln_span bytes, kiln_arena *arena, kiln_host_request *request);
/* Fills an empty reply. */
bool kiln_host_reply_read(kiln_span bytes, kiln_host_reply *reply);
void kiln_host_reply_free(kiln_host_reply *reply);

#endif
