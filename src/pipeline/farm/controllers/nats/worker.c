/* The workers' side of a NATS farm: a thread for each slot draws tickets and runs them. */
#include "pipeline/farm/controllers/nats/queue.h"

#include "core/memory.h"
#include "core/text.h"
#include "system/thread.h"

#include <stdatomic.h>

#define HEARTBEAT_NS (500 * KILN_MILLISECOND)
#define SHUN_NS (15 * KILN_SECOND)
#define ALPHANUMERIC "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum {
    BEAT_TIMEOUT_MS = 1000,
    UPKEEP_MS = 100
};

typedef struct worker {
    const kiln_service *service;
    natsConnection *connection;
    natsSubscription *roll_call;
    kiln_buffer introduction;
    atomic_bool is_ready, is_broken;
    kiln_farm_reason *reason;
} worker;

typedef struct slot {
    worker *worker;
    uint32_t number;
    kiln_thread *thread;
    /* A build that is suspended must not hold up the others. */
    char silent_build[64];
    uint64_t silent_ns;
} slot;

typedef struct assignment {
    natsConnection *connection;
    const char *receipt; /* Where the server hears of the ticket. */
    char build[64];
    uint64_t batch, attempt, beat_ns;
    kiln_nats_verb standing;
    bool is_unheard;
} assignment;

/* Appends the answer's bytes to `into`, which may be null, and returns its total. */
static uint64_t call_build(assignment *e, kiln_nats_call call, int64_t timeout_ms, kiln_buffer *into) {
    if (kiln_clock_ns() - e->beat_ns > HEARTBEAT_NS) {
        e->beat_ns = kiln_clock_ns();
        natsConnection_PublishString(e->connection, e->receipt, "+WPI");
    }
    call.batch = e->batch;
    call.attempt = e->attempt;
    kiln_buffer bytes = {0};
    kiln_nats_put_call(&bytes, &call);
    natsMsg *message = NULL;
    natsStatus status =
        natsConnection_Request(&message, e->connection, e->build, bytes.data, (int)bytes.size, timeout_ms);
    kiln_nats_call answer = {0};
    e->is_unheard = status != NATS_OK && status != NATS_NO_RESPONDERS;
    if (!e->is_unheard)
        e->standing = status == NATS_OK && kiln_nats_read_call(message, &answer) ? answer.verb : KILN_NATS_GONE;
    if (answer.verb == KILN_NATS_OK && e->standing == KILN_NATS_OK) {
        e->attempt = answer.attempt;
        if (into && answer.bytes.size)
            kiln_buffer_add(into, answer.bytes.data, answer.bytes.size);
        else if (into)
            e->standing = KILN_NATS_GONE;
    }
    natsMsg_Destroy(message);
    kiln_buffer_free(&bytes);
    return answer.total;
}

static bool goes_on(const assignment *e) {
    return e->standing == KILN_NATS_OK && !e->is_unheard;
}

static bool is_wanted(void *user) {
    assignment *e = user;
    if (kiln_clock_ns() - e->beat_ns > HEARTBEAT_NS)
        call_build(e, (kiln_nats_call){.verb = KILN_NATS_BEAT}, BEAT_TIMEOUT_MS, NULL);
    return e->standing == KILN_NATS_OK;
}

static void send_result(assignment *e, kiln_span result) {
    kiln_nats_call call = {.verb = KILN_NATS_PUT, .total = result.size};
    do {
        call.bytes = kiln_nats_piece(e->connection, result, call.offset);
        call_build(e, call, KILN_NATS_TIMEOUT_MS, NULL);
        call.offset += call.bytes.size;
    } while (goes_on(e) && call.offset < result.size);
}

static void run_assignment(slot *s, assignment *e) {
    const kiln_service *service = s->worker->service;
    kiln_buffer batch = {0};
    for (uint64_t total = 1; goes_on(e) && batch.size < total;)
        total =
            call_build(e, (kiln_nats_call){.verb = KILN_NATS_GET, .offset = batch.size}, KILN_NATS_TIMEOUT_MS, &batch);
    kiln_service_call call = {
        .slot = s->number, .batch = kiln_buffer_span(&batch), .is_wanted = is_wanted, .assignment = e};
    bool is_whole = goes_on(e);
    kiln_service_verdict verdict = is_whole ? service->run(service->user, &call) : KILN_SERVICE_FAILED;
    if (verdict == KILN_SERVICE_DONE)
        send_result(e, kiln_buffer_span(&call.result));
    else if (is_whole && e->standing == KILN_NATS_OK)
        call_build(e, (kiln_nats_call){.verb = KILN_NATS_FAIL, .bytes = kiln_buffer_span(&call.why)},
                   KILN_NATS_TIMEOUT_MS, NULL);
    if (verdict == KILN_SERVICE_BROKEN && !atomic_exchange(&s->worker->is_broken, true))
        kiln_reason_set(s->worker->reason, "%s", kiln_buffer_text(&call.why));
    kiln_buffer_free(&batch);
    kiln_buffer_free(&call.result);
    kiln_buffer_free(&call.why);
}

static void honour(slot *s, natsMsg *ticket) {
    assignment e = {s->worker->connection, natsMsg_GetReply(ticket), .beat_ns = kiln_clock_ns(),
                    .standing = KILN_NATS_OK};
    kiln_cursor cursor = kiln_nats_cursor(ticket);
    const char *build = kiln_take_text(&cursor);
    e.batch = kiln_take_number(&cursor);
    snprintf(e.build, sizeof e.build, KILN_NATS_BUILDS "%.32s.call", build);
    if (cursor.failed || !*build || build[strspn(build, ALPHANUMERIC)]) {
        e.standing = KILN_NATS_GONE;
    } else if (kiln_text_equal(e.build, s->silent_build) && kiln_clock_ns() - s->silent_ns < SHUN_NS) {
        e.is_unheard = true;
    } else {
        run_assignment(s, &e);
        if (e.is_unheard) {
            memcpy(s->silent_build, e.build, sizeof e.build);
            s->silent_ns = kiln_clock_ns();
        }
    }
    if (e.standing != KILN_NATS_SUPERSEDED)
        natsConnection_PublishString(e.connection, e.receipt, e.is_unheard ? "-NAK {\"delay\":2000000000}" : "+ACK");
}

static void run_slot(void *argument) {
    slot *s = argument;
    worker *w = s->worker;
    while (!w->is_broken) {
        natsMsg *ticket = NULL;
        uint64_t epoch = kiln_nats_epoch(w->connection);
        if (!w->is_ready)
            kiln_sleep_ms(UPKEEP_MS);
        else if (!kiln_nats_queue_draw(w->connection, w->service, &ticket) && epoch == kiln_nats_epoch(w->connection))
            w->is_ready = false;
        if (ticket)
            honour(s, ticket);
        natsMsg_Destroy(ticket);
    }
    if (w->service->end_slot)
        w->service->end_slot(w->service->user, s->number);
}

/* Answers roll calls, and makes the queue again when the server has lost it. */
static void keep_up(worker *w) {
    const kiln_service *service = w->service;
    bool was_connected = true;
    for (uint64_t epoch = 0; !w->is_broken;) {
        natsMsg *call = NULL;
        natsStatus status = natsSubscription_NextMsg(&call, w->roll_call, UPKEEP_MS);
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
            natsConnection_Publish(w->connection, natsMsg_GetReply(call), w->introduction.data,
                                   (int)w->introduction.size);
        natsMsg_Destroy(call);
    }
}

static void write_introduction(worker *w) {
    char id[KILN_NATS_ID_SIZE];
    kiln_nats_new_id(id);
    kiln_buffer tools = {0};
    for (size_t i = 0; i < w->service->tool_count; i++)
        kiln_buffer_format(&tools, "%s ", w->service->tools[i]);
    kiln_put_number(&w->introduction, KILN_NATS_PROTOCOL);
    kiln_put_text(&w->introduction, id);
    kiln_put_number(&w->introduction, w->service->slots);
    kiln_put_text(&w->introduction, kiln_buffer_text(&tools));
    kiln_buffer_free(&tools);
}

static void serve(worker *w) {
    const kiln_service *service = w->service;
    slot *slots = KILN_NEW(slot, service->slots);
    for (uint32_t i = 0; i < service->slots; i++) {
        slots[i] = (slot){.worker = w, .number = i};
        slots[i].thread = kiln_thread_start(run_slot, &slots[i]);
        if (!slots[i].thread && !atomic_exchange(&w->is_broken, true))
            kiln_reason_set(w->reason, "cannot start a thread");
    }
    service->log(service->user, "ready");
    keep_up(w);
    for (uint32_t i = 0; i < service->slots; i++)
        kiln_thread_join(slots[i].thread);
    free(slots);
}

void kiln_nats_serve(const kiln_service *service, kiln_farm_reason *reason) {
    if (!kiln_text_equal(service->version, KILN_VERSION)) {
        kiln_reason_set(reason, "the plug-in kiln-farm-nats is from Kiln " KILN_VERSION);
        return;
    }
    worker w = {.service = service, .connection = kiln_nats_connect(service->address, reason), .reason = reason};
    w.is_ready = w.connection && kiln_nats_queue_prepare(w.connection, service, reason);
    if (w.is_ready) {
        write_introduction(&w);
        if (natsConnection_SubscribeSync(&w.roll_call, w.connection, KILN_NATS_WHO) == NATS_OK &&
            natsConnection_Flush(w.connection) == NATS_OK)
            serve(&w);
        else
            kiln_reason_set(reason, "the connection to %s was lost", service->address);
    }
    natsSubscription_Destroy(w.roll_call);
    natsConnection_Destroy(w.connection);
    kiln_buffer_free(&w.introduction);
}
