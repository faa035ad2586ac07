/* How bytes reach a shared cache. The calls block; shared.c makes many at once and gives up on slow ones. */
#ifndef KILN_CONTENT_TRANSPORT_H
#define KILN_CONTENT_TRANSPORT_H

#include "core/buffer.h"

#include <stdatomic.h>

#define KILN_LARGEST_SHARED_ENTRY ((size_t)256 << 20)

typedef enum kiln_transfer_result {
    KILN_TRANSFER_DONE,
    KILN_TRANSFER_ABSENT,
    KILN_TRANSFER_ABSENT_OR_DENIED, /* S3 does not tell a reader which. */
    KILN_TRANSFER_FAILED,
} kiln_transfer_result;

typedef struct kiln_transfer {
    char name[68]; /* ac/<64 hex digits> */
    kiln_buffer bytes, why;
    atomic_size_t moved;   /* Bytes so far, if the transport can tell. */
    atomic_uint paused_ms; /* The time that the server has asked it to wait. */
    atomic_bool abandoned; /* Nobody waits for it any more. */
} kiln_transfer;

/* A connection is used by one thread. */
typedef struct kiln_transport {
    const char *version; /* KILN_VERSION: the transport may be a plug-in. */
    void *(*connect)(const char *location, kiln_buffer *why);
    kiln_transfer_result (*get)(void *connection, kiln_transfer *transfer);
    kiln_transfer_result (*put)(void *connection, kiln_transfer *transfer);
    void (*disconnect)(void *connection);
} kiln_transport;

extern const kiln_transport kiln_folder_transport;
/* In the plug-in kiln-cache-http. Null if libcurl cannot start. */
const kiln_transport *kiln_http_transport(void);

#endif
