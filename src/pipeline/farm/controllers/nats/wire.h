/* What builds and workers say to each other through NATS.
 *
 * The work queue holds only tickets. A worker that draws one fetches the batch from the build itself and sends the
 * result back the same way, in pieces that fit the server's limit. So no source rests on the server, and the tickets
 * of a build that has ended or changed its mind cost one message each.
 *
 *     kiln.who                      to all workers; each answers with its id, slots and tools
 *     kiln.job.<tool>.<level>       the JetStream work queue; a ticket is a build's id and a batch's
 *     kiln.build.<id>.call          a kiln_nats_call, answered with another
 *     kiln.build.<id>.here          the answers to kiln.who
 *     kiln.build.<id>.queued.<n>    the server's receipt for a ticket */
#ifndef KILN_FARM_NATS_WIRE_H
#define KILN_FARM_NATS_WIRE_H

#include "core/buffer.h"
#include "pipeline/farm/reason.h"
#include "pipeline/farm/service.h"

#include <nats/nats.h>

#define KILN_NATS_WHO "kiln.who"
#define KILN_NATS_JOBS "kiln.job."
#define KILN_NATS_BUILDS "kiln.build."
#define KILN_NATS_LARGEST_PAYLOAD (UINT64_C(1) << 30)

enum {
    KILN_NATS_PROTOCOL = 1,
    KILN_NATS_TIMEOUT_MS = 3000,
    KILN_NATS_ID_SIZE = 23
};

enum {
    KILN_NATS_URGENT,
    KILN_NATS_NORMAL,
    KILN_NATS_BACKGROUND,
    KILN_NATS_LEVELS
};

typedef enum kiln_nats_verb {
    KILN_NATS_GET, /* With attempt 0, it claims the batch. */
    KILN_NATS_BEAT,
    KILN_NATS_PUT,
    KILN_NATS_FAIL,
    KILN_NATS_OK,
    KILN_NATS_GONE,       /* Nobody need do this batch. */
    KILN_NATS_SUPERSEDED, /* Another worker has it now. */
    KILN_NATS_VERB_COUNT,
} kiln_nats_verb;

typedef struct kiln_nats_call {
    kiln_nats_verb verb;
    uint64_t batch, attempt, offset, total;
    kiln_span bytes;
} kiln_nats_call;

void kiln_nats_put_call(kiln_buffer *buffer, const kiln_nats_call *call);
bool kiln_nats_read_call(natsMsg *message, kiln_nats_call *call);
kiln_cursor kiln_nats_cursor(natsMsg *message);
/* The piece of `whole` from `offset` that fits in one call. */
kiln_span kiln_nats_piece(natsConnection *connection, kiln_span whole, uint64_t offset);
/* Letters and digits that no other process has. */
void kiln_nats_new_id(char id[KILN_NATS_ID_SIZE]);

/* With the token and certificates that the environment names. It connects again by itself for ever. */
natsConnection *kiln_nats_connect(const char *address, kiln_farm_reason *reason);
/* Changes whenever the connection was made anew. */
uint64_t kiln_nats_epoch(natsConnection *connection);

/* queue.c: the JetStream work queue, as workers see it: one consumer for each tool and level. */

/* A ticket goes to another worker after this long without a heartbeat. */
#define KILN_NATS_ACK_WAIT_NS INT64_C(3000000000)

/* Makes the stream and the consumers, unless they are there. */
bool kiln_nats_queue_prepare(natsConnection *connection, const kiln_service *service, kiln_farm_reason *reason);
/* Waits a little for the most urgent ticket, and leaves it null if none came. False if the queue is not there. */
bool kiln_nats_queue_draw(natsConnection *connection, const kiln_service *service, natsMsg **ticket);

#endif
