#include "nats.h"

#include "pipeline/farm/controllers/nats/worker.c" /* NOLINT(bugprone-suspicious-include) */

static kiln_cursor answers;

/* NOLINTNEXTLINE(bugprone-reserved-identifier) */
natsStatus __wrap_natsConnection_Request(natsMsg **answer, natsConnection *connection, const char *subject,
                                         const void *data, int size, int64_t timeout);
natsStatus __wrap_natsConnection_Request(natsMsg **answer, natsConnection *connection, const char *subject,
                                         const void *data, int size, int64_t timeout) {
    (void)connection, (void)timeout;
    fuzz_touch_text(subject);
    fuzz_touch(data, (size_t)size);
    return fuzz_nats_next(&answers, NULL, answer) ? NATS_OK : NATS_TIMEOUT;
}

static kiln_service_verdict run(void *has_run, kiln_service_call *call) {
    *(bool *)has_run = true;
    fuzz_touch(call->batch.data, call->batch.size);
    kiln_buffer_add_text(call->batch.size % 2 ? &call->result : &call->why, "done");
    return call->batch.size % 2 ? KILN_SERVICE_DONE : KILN_SERVICE_FAILED;
}

bool fuzz_nats_tell_worker(kiln_cursor input) {
    bool has_run = false;
    nats_worker w = {.service = &(kiln_service){.run = run, .user = &has_run}};
    natsMsg *ticket;
    answers = input;
    if (fuzz_nats_next(&answers, "receipt", &ticket)) {
        serve_ticket(&(worker_slot){.worker = &w}, ticket);
        natsMsg_Destroy(ticket);
    }
    return has_run;
}
