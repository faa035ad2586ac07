/* The workers' side of a NATS farm: a thread for each slot draws tickets and runs them. */
#include "pipeline/farm/controllers/nats/wire.h"

#include "core/memory.h"
#include "core/text.h"
#include "system/thread.h"

#include <stdatomic.h>

#define HEARTBEAT_NS (500 * KILN_MILLISECOND)
#define SKIP_SILENT_BUILD_NS (15 * KILN_SECOND)
#define ALPHANUMERIC "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum {
    BEAT_TIMEOUT_MS = 1000,
    MAINTENANCE_MS = 100
};

typedef struct nats_worker {
    const kiln_service *service;
    natsConnection *connection;
    natsSubscription *discovery;
    kiln_buffer announcement;
    atomic_bool is_ready, is_broken;
    kiln_farm_reason *reason;
} nats_worker;

typedef struct worker_slot {
    nats_worker *worker;
    uint32_t number;
    kiln_thread *thread;
    /* A build that is suspended must not hold up the others. */
    char silent_build[64];
    uint64_t silent_ns;
} worker_slot;

typedef struct assignment {
    natsConnection *connection;
    const char *receipt; /* Where the server hears of the ticket. */
    char build[64];
    uint64_t batch, attempt, beat_ns;
    kiln_nats_verb last_answer;
    bool got_no_answer;
} assignment;

/* Appends the answer's bytes to `into`, which may be null, and returns its total. */
static uint64_t call_build(assignment *a, kiln_nats_call call, int64_t timeout_ms, kiln_buffer *into) {
    if (kiln_clock_ns() - a->beat_ns > HEARTBEAT_NS) {
        a->beat_ns = kiln_clock_ns();
        natsConnection_PublishString(a->connection, a->receipt, "+WPI");
    }
    call.batch = a->batch;
    call.attempt = a->attempt;
    kiln_buffer bytes = {0};
    kiln_nats_put_call(&bytes, &call);
    natsMsg *message = NULL;
    natsStatus status =
        natsConnection_Request(&message, a->connection, a->build, bytes.data, (int)bytes.size, timeout_ms);
    kiln_nats_call answer = {0};
    a->got_no_answer = status != NATS_OK && status != NATS_NO_RESPONDERS;
    if (!a->got_no_answer)
        a->last_answer = status == NATS_OK && kiln_nats_read_call(message, &answer) ? answer.verb : KILN_NATS_GONE;
    if (answer.verb == KILN_NATS_OK && a->last_answer == KILN_NATS_OK) {
        a->attempt = answer.attempt;
        if (into && answer.bytes.size)
            kiln_buffer_add(into, answer.bytes.data, answer.bytes.size);
        else if (into)
            a->last_answer = KILN_NATS_GONE;
    }
    natsMsg_Destroy(message);
    kiln_buffer_free(&bytes);
    return answer.total;
}

static bool goes_on(const assignment *a) {
    return a->last_answer == KILN_NATS_OK && !a->got_no_answer;
}

static bool is_wanted(void *user) {
    assignment *a = user;
    if (kiln_clock_ns() - a->beat_ns > HEARTBEAT_NS)
        call_build(a, (kiln_nats_call){.verb = KILN_NATS_BEAT}, BEAT_TIMEOUT_MS, NULL);
    return a->last_answer == KILN_NATS_OK;
}

static void send_result(assignment *a, kiln_span result) {
    kiln_nats_call call = {.verb = KILN_NATS_PUT, .total = result.size};
    do {
        call.bytes = kiln_nats_piece(a->connection, result, call.offset);
        call_build(a, call, KILN_NATS_TIMEOUT_MS, NULL);
        call.offset += call.bytes.size;
    } while (goes_on(a) && call.offset < result.size);
}

static void run_assignment(worker_slot *s, assignment *a) {
    const kiln_service *service = s->worker->service;
    kiln_buffer batch = {0};
    for (uint64_t total = 1; goes_on(a) && batch.size < total;)
        total =
            call_build(a, (kiln_nats_call){.verb = KILN_NATS_GET, .offset = batch.size}, KILN_NATS_TIMEOUT_MS, &batch);
    kiln_service_call call = {
        .slot = s->number, .batch = kiln_buffer_span(&batch), .is_wanted = is_wanted, .assignment = a};
    bool is_whole = goes_on(a);
    kiln_service_verdict verdict = is_whole ? service->run(service->user, &call) : KILN_SERVICE_FAILED;
    if (verdict == KILN_SERVICE_DONE)
        send_result(a, kiln_buffer_span(&call.result));
    else if (is_whole && a->last_answer == KILN_NATS_OK)
        call_build(a, (kiln_nats_call){.verb = KILN_NATS_FAIL, .bytes = kiln_buffer_span(&call.why)},
                   KILN_NATS_TIMEOUT_MS, NULL);
    if (verdict == KILN_SERVICE_BROKEN && !atomic_exchange(&s->worker->is_broken, true))
        kiln_reason_set(s->worker->reason, "%s", kiln_buffer_text(&call.why));
    kiln_buffer_free(&batch);
    kiln_buffer_free(&call.result);
    kiln_buffer_free(&call.why);
}

static void serve_ticket(worker_slot *s, natsMsg *ticket) {
    assignment a = {s->worker->connection, natsMsg_GetReply(ticket), .beat_ns = kiln_clock_ns(),
                    .last_answer = KILN_NATS_OK};
    kiln_cursor cursor = kiln_nats_cursor(ticket);
    const char *build = kiln_take_text(&cursor);
    a.batch = kiln_take_number(&cursor);
    snprintf(a.build, sizeof a.build, KILN_NATS_BUILDS "%.32s.call", build);
    if (cursor.failed || !*build || build[strspn(build, ALPHANUMERIC)]) {
        a.last_answer = KILN_NATS_GONE;
    } else if (kiln_text_equal(a.build, s->silent_build) && kiln_clock_ns() - s->silent_ns < SKIP_SILENT_BUILD_NS) {
        a.got_no_answer = true;
    } else {
        run_assignment(s, &a);
        if (a.got_no_answer) {
            memcpy(s->silent_build, a.build, sizeof a.build);
            s->silent_ns = kiln_clock_ns();
        }
    }
    if (a.last_answer != KILN_NATS_SUPERSEDED)
        natsConnection_PublishString(a.connection, a.receipt, a.got_no_answer ? "-NAK {\"delay\":2000000000}" : "+ACK");
}

static void run_slot(void *argument) {
    worker_slot *s = argument;
    nats_worker *w = s->worker;
    while (!w->is_broken) {
        natsMsg *ticket = NULL;
        uint64_t epoch = kiln_nats_epoch(w->connection);
        if (!w->is_ready)
            kiln_sleep_ms(MAINTENANCE_MS);
        else if (!kiln_nats_queue_draw(w->connection, w->service, &ticket) && epoch == kiln_nats_epoch(w->connection))
            w->is_ready = false;
        if (ticket)
            serve_ticket(s, ticket);
        natsMsg_Destroy(ticket);
    }
    if (w->service->end_slot)
        w->service->end_slot(w->service->user, s->number);
}

/* Answers the builds that ask who is there, and makes the queue again when the server has lost it. */
static void maintain(nats_worker *w) {
    const kiln_service *service = w->service;
    bool was_connected = true;
    for (uint64_t epoch = 0; !w->is_broken;) {
        natsMsg *call = NULL;
        natsStatus status = natsSubscription_NextMsg(&call, w->discovery, MAINTENANCE_MS);
        natsConnStatus state = natsConnection_Status(w->connection);
        bool connected = state == NATS_CONN_STATUS_CONNECTED;
        if (state == NATS_CONN_STATUS_CLOSED && !atomic_exchange(&w->is_broken, true))
            kiln_reason_set(w->reason, "%s closed the connection for good; has the token changed?", service->address);
        if (connected && (!w->is_ready || epoch != kiln_nats_epoch(w->connection))) {
            epoch = kiln_nats_epoch(w->connection);
            w->is_ready = kiln_nats_queue_prepare(w->connection, service, &(kiln_farm_reason){""});
        }
        if (connected != was_connected)
            service->log(service->user, connected ? "connected again" : "lost the server; waiting for it");
        was_connected = connected;
        if (status == NATS_OK && w->is_ready && natsMsg_GetReply(call))
            natsConnection_Publish(w->connection, natsMsg_GetReply(call), w->announcement.data,
                                   (int)w->announcement.size);
        natsMsg_Destroy(call);
    }
}

static void write_announcement(nats_worker *w) {
    char id[KILN_NATS_ID_SIZE];
    kiln_nats_new_id(id);
    kiln_buffer tools = {0};
    for (size_t i = 0; i < w->service->tool_count; i++)
        kiln_buffer_format(&tools, "%s ", w->service->tools[i]);
    kiln_put_number(&w->announcement, KILN_NATS_PROTOCOL);
    kiln_put_text(&w->announcement, id);
    kiln_put_number(&w->announcement, w->service->slots);
    kiln_put_text(&w->announcement, kiln_buffer_text(&tools));
    kiln_buffer_free(&tools);
}

static void serve(nats_worker *w) {
    const kiln_service *service = w->service;
    worker_slot *slots = KILN_NEW(worker_slot, service->slots);
    for (uint32_t i = 0; i < service->slots; i++) {
        slots[i] = (worker_slot){.worker = w, .number = i};
        slots[i].thread = kiln_thread_start(run_slot, &slots[i]);
        if (!slots[i].thread && !atomic_exchange(&w->is_broken, true))
            kiln_reason_set(w->reason, "cannot start a thread");
    }
    service->log(service->user, "ready");
    maintain(w);
    for (uint32_t i = 0; i < service->slots; i++)
        kiln_thread_join(slots[i].thread);
    free(slots);
}

void kiln_nats_serve(const kiln_service *service, kiln_farm_reason *reason) {
    if (!kiln_text_equal(service->version, KILN_VERSION)) {
        kiln_reason_set(reason, "the plug-in kiln-farm-nats is from Kiln " KILN_VERSION);
        return;
    }
    nats_worker w = {.service = service, .connection = kiln_nats_connect(service->address, reason), .reason = reason};
    w.is_ready = w.connection && kiln_nats_queue_prepare(w.connection, service, reason);
    if (w.is_ready) {
        write_announcement(&w);
        if (natsConnection_SubscribeSync(&w.discovery, w.connection, KILN_NATS_WHO) == NATS_OK &&
            natsConnection_Flush(w.connection) == NATS_OK)
            serve(&w);
        else
            kiln_reason_set(reason, "the connection to %s was lost", service->address);
    }
    natsSubscription_Destroy(w.discovery);
    natsConnection_Destroy(w.connection);
    kiln_buffer_free(&w.announcement);
}
