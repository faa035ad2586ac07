/* The JetStream work queue, as workers see it: one consumer for each tool and level. */
#ifndef KILN_FARM_NATS_QUEUE_H
#define KILN_FARM_NATS_QUEUE_H

#include "pipeline/farm/controllers/nats/wire.h"
#include "pipeline/farm/service.h"

/* A ticket goes to another worker after this long without a heartbeat. */
#define KILN_NATS_ACK_WAIT_NS INT64_C(3000000000)

/* Makes the stream and the consumers, unless they are there. */
bool kiln_nats_queue_prepare(natsConnection *connection, const kiln_service *service, kiln_farm_reason *reason);
/* Waits a little for the most urgent ticket, and leaves it null if none came. False if the queue is not there. */
bool kiln_nats_queue_draw(natsConnection *connection, const kiln_service *service, natsMsg **ticket);

#endif
