/* The build's side of a NATS farm. Workers' calls are answered on the library's thread, so that they never wait for
 * the scheduler. */
#include "pipeline/farm/controllers/nats/wire.h"

#include "core/table.h"
#include "core/text.h"
#include "system/file.h"
#include "system/thread.h"

#define DISCOVERY_NS (500 * KILN_MILLISECOND)
#define ABSENT_AFTER_NS (4 * KILN_SECOND)
#define FIRST_ANSWER_NS (2 * KILN_SECOND)

enum {
    MOST_ATTEMPTS = 3,
    BATCHES_FOR_A_SLOT = 2, /* One to run and one waiting. */
    BATCH_MS = 400,
    URGENT_PRIORITY = 100
};

typedef struct batch {
    uint64_t id, attempt;
    char tool[40];
    char *output;
    kiln_buffer input, result;
    bool has_event, has_ended;
    kiln_farm_reason *failure;
} batch;

typedef struct known_worker {
    uint64_t heard_ns, slots;
    char *tools; /* Their names, run together with spaces. */
} known_worker;

typedef struct farm {
    const char *address;
    natsConnection *connection;
    natsSubscription *subscription;
    char id[KILN_NATS_ID_SIZE];
    uint64_t epoch, asked_ns, asking_since, active_ns;
    kiln_mutex *mutex; /* For all below. */
    kiln_condition *changed;
    KILN_ARRAY(batch) batches;
    kiln_table workers;
    bool nobody_listens, is_unsubscribed;
} farm;

static batch *find(farm *f, uint64_t id) {
    for (size_t i = 0; i < f->batches.count; i++)
        if (f->batches.items[i].id == id && !f->batches.items[i].has_ended)
            return &f->batches.items[i];
    return NULL;
}

static void fail(batch *b, const char *what, const char *why) {
    KILN_ASSERT(!b->has_ended);
    b->has_event = b->has_ended = true;
    b->failure = KILN_NEW(kiln_farm_reason, 1);
    kiln_reason_set(b->failure, "%s%s", what, why);
}

static kiln_nats_call answer(farm *f, const kiln_nats_call *call) {
    batch *b = find(f, call->batch);
    bool claims = call->verb == KILN_NATS_GET && !call->attempt;
    if (b && claims && ++b->attempt > MOST_ATTEMPTS)
        fail(b, "three workers in turn were lost with a batch", "");
    if (!b || b->has_ended)
        return (kiln_nats_call){.verb = KILN_NATS_GONE};
    if (!claims && call->attempt != b->attempt)
        return (kiln_nats_call){.verb = KILN_NATS_SUPERSEDED};
    kiln_nats_call reply = {.verb = KILN_NATS_OK, .attempt = b->attempt, .total = b->input.size};
    b->has_event = true;
    if (claims)
        kiln_buffer_truncate(&b->result, 0);
    if (call->verb == KILN_NATS_GET)
        reply.bytes = kiln_nats_piece(f->connection, kiln_buffer_span(&b->input), call->offset);
    if (call->verb == KILN_NATS_FAIL)
        fail(b, "a worker failed a batch: ", call->bytes.data);
    if (call->verb == KILN_NATS_PUT && call->offset == b->result.size) {
        kiln_buffer_add(&b->result, call->bytes.data, call->bytes.size);
        b->has_ended = b->result.size >= call->total;
    }
    return reply;
}

static void note_worker(farm *f, natsMsg *message) {
    kiln_cursor cursor = kiln_nats_cursor(message);
    bool is_ours = kiln_take_number(&cursor) == KILN_NATS_PROTOCOL;
    kiln_span id = kiln_take_span(&cursor);
    uint64_t slots = kiln_take_below(&cursor, 1 << 16);
    const char *tools = kiln_take_text(&cursor);
    f->nobody_listens = natsMsg_IsNoResponders(message);
    for (size_t i = 0; f->nobody_listens && i < f->workers.count; i++)
        ((known_worker *)f->workers.entries[i].pointer)->slots = 0;
    if (!is_ours || cursor.failed)
        return;
    kiln_table_entry *entry = kiln_table_insert(&f->workers, id, NULL);
    known_worker *w = entry->pointer = entry->pointer ? entry->pointer : KILN_NEW(known_worker, 1);
    free(w->tools);
    *w = (known_worker){kiln_clock_ns(), slots, kiln_copy_text(tools)};
}

static void on_message(natsConnection *connection, natsSubscription *subscription, natsMsg *message, void *user) {
    (void)subscription;
    farm *f = user;
    const char *topic = natsMsg_GetSubject(message) + strlen(KILN_NATS_BUILDS) + strlen(f->id) + 1;
    kiln_buffer reply = {0};
    kiln_nats_call call;
    kiln_mutex_lock(f->mutex);
    if (kiln_text_equal(topic, "here")) {
        note_worker(f, message);
    } else if (kiln_starts_with(topic, "queued.")) {
        batch *b = find(f, strtoull(strchr(topic, '.') + 1, NULL, 10));
        const char *receipt = natsMsg_GetDataLength(message) ? natsMsg_GetData(message) : NULL;
        if (b && (!receipt || strstr(receipt, "\"error\"")))
            fail(b, "the server did not queue a batch: ", receipt ? receipt : "it has no work queue");
    } else if (natsMsg_GetReply(message) && kiln_nats_read_call(message, &call)) {
        call = answer(f, &call);
        kiln_nats_put_call(&reply, &call);
    }
    kiln_condition_wake_all(f->changed);
    kiln_mutex_unlock(f->mutex);
    if (reply.size)
        natsConnection_Publish(connection, natsMsg_GetReply(message), reply.data, (int)reply.size);
    kiln_buffer_free(&reply);
    natsMsg_Destroy(message);
}

static void on_last_message(void *user) {
    farm *f = user;
    kiln_mutex_lock(f->mutex);
    f->is_unsubscribed = true;
    kiln_condition_wake_all(f->changed);
    kiln_mutex_unlock(f->mutex);
}

static void free_batch(batch *b) {
    free(b->output);
    free(b->failure);
    kiln_buffer_free(&b->input);
    kiln_buffer_free(&b->result);
}

static void stop(void *state) {
    farm *f = state;
    natsConnection_Close(f->connection);
    kiln_mutex_lock(f->mutex);
    while (!f->is_unsubscribed)
        kiln_condition_wait(f->changed, f->mutex);
    kiln_mutex_unlock(f->mutex);
    natsSubscription_Destroy(f->subscription);
    natsConnection_Destroy(f->connection);
    for (size_t i = 0; i < f->batches.count; i++)
        free_batch(&f->batches.items[i]);
    for (size_t i = 0; i < f->workers.count; i++) {
        free(((known_worker *)f->workers.entries[i].pointer)->tools);
        free(f->workers.entries[i].pointer);
    }
    free(f->batches.items);
    kiln_table_free(&f->workers);
    kiln_condition_destroy(f->changed);
    kiln_mutex_destroy(f->mutex);
    free(f);
}

static void *start(const kiln_farm_desc *desc, kiln_farm_reason *reason) {
    natsConnection *connection = kiln_nats_connect(desc->address, reason);
    if (!connection)
        return NULL;
    farm *f = KILN_NEW(farm, 1);
    *f = (farm){desc->address, connection, .mutex = kiln_mutex_create(), .changed = kiln_condition_create()};
    kiln_nats_new_id(f->id);
    char subject[64];
    snprintf(subject, sizeof subject, KILN_NATS_BUILDS "%s.>", f->id);
    if (natsConnection_Subscribe(&f->subscription, connection, subject, on_message, f) == NATS_OK &&
        natsSubscription_SetOnCompleteCB(f->subscription, on_last_message, f) == NATS_OK) {
        natsSubscription_SetPendingLimits(f->subscription, -1, -1);
        return f;
    }
    kiln_reason_set(reason, "the connection to %s was lost", desc->address);
    on_last_message(f);
    stop(f);
    return NULL;
}

/* The caller holds the lock. A null tool counts all workers. */
static uint64_t slots_for(const farm *f, const char *tool) {
    uint64_t slots = 0, now = kiln_clock_ns();
    for (size_t i = 0; i < f->workers.count; i++) {
        const known_worker *w = f->workers.entries[i].pointer;
        slots += now - w->heard_ns < ABSENT_AFTER_NS && (!tool || strstr(w->tools, tool)) ? w->slots : 0;
    }
    return slots;
}

/* The caller holds the lock. */
static bool is_awaiting_answers(const farm *f) {
    return !f->nobody_listens && kiln_clock_ns() < f->asking_since + FIRST_ANSWER_NS;
}

static const char *why_no_slots(const farm *f) {
    if (slots_for(f, NULL))
        return "its workers have a different compiler than this build";
    return f->workers.count ? "its workers have left or stopped answering" : "it has no workers";
}

/* Asks which workers there are, and fails the batches that nobody is left to do. False if the server is away. */
static bool refresh_workers(farm *f) {
    uint64_t now = kiln_clock_ns(), epoch = kiln_nats_epoch(f->connection);
    bool connected = natsConnection_Status(f->connection) == NATS_CONN_STATUS_CONNECTED;
    bool asks = connected && now - f->asked_ns > DISCOVERY_NS;
    kiln_mutex_lock(f->mutex);
    /* After a pause, nobody is missed before they could have answered. */
    if (asks && now - f->active_ns > KILN_SECOND) {
        f->asking_since = now;
        f->nobody_listens = false;
    }
    for (batch *b = f->batches.items; b && b < f->batches.items + f->batches.count; b++) {
        if (!b->has_ended && (!connected || epoch != f->epoch))
            fail(b, "the connection to the server was lost: ", f->address);
        else if (!b->has_ended && asks && !slots_for(f, b->tool) && !is_awaiting_answers(f))
            fail(b, why_no_slots(f), "");
    }
    kiln_mutex_unlock(f->mutex);
    f->epoch = epoch;
    f->active_ns = connected ? now : f->active_ns;
    if (asks) {
        char reply[64];
        snprintf(reply, sizeof reply, KILN_NATS_BUILDS "%s.here", f->id);
        natsConnection_PublishRequest(f->connection, KILN_NATS_WHO, reply, NULL, 0);
        f->asked_ns = now;
    }
    return connected;
}

static uint32_t capacity(void *state, const char *tool, kiln_farm_reason *reason) {
    farm *f = state;
    if (!refresh_workers(f)) {
        kiln_reason_set(reason, "the connection to the server was lost: %s", f->address);
        return 0;
    }
    kiln_mutex_lock(f->mutex);
    while (!slots_for(f, tool) && is_awaiting_answers(f))
        kiln_condition_wait_until(f->changed, f->mutex, f->asking_since + FIRST_ANSWER_NS);
    uint64_t slots = slots_for(f, tool);
    if (!slots)
        kiln_reason_set(reason, "%s", why_no_slots(f));
    kiln_mutex_unlock(f->mutex);
    f->active_ns = kiln_clock_ns();
    return (uint32_t)KILN_MIN(BATCHES_FOR_A_SLOT * slots, UINT64_C(1) << 16);
}

static int level_of(int32_t priority) {
    if (priority >= URGENT_PRIORITY)
        return KILN_NATS_URGENT;
    return priority >= 0 ? KILN_NATS_NORMAL : KILN_NATS_BACKGROUND;
}

static bool enqueue(void *state, const kiln_farm_task *task, kiln_farm_reason *reason) {
    farm *f = state;
    batch b = {.id = task->id, .output = kiln_copy_text(task->output)};
    snprintf(b.tool, sizeof b.tool, "%s", task->tool);
    int error = kiln_file_read(task->input, &b.input, NULL);
    if (error || b.input.size > KILN_NATS_LARGEST_PAYLOAD) {
        kiln_reason_set(reason, "cannot send a batch: %s", error ? kiln_os_error_text(error) : "it is over 1 GiB");
        free_batch(&b);
        return false;
    }
    kiln_mutex_lock(f->mutex);
    KILN_PUSH(f->batches, b);
    kiln_mutex_unlock(f->mutex);

    char subject[64], receipt[96];
    snprintf(subject, sizeof subject, KILN_NATS_JOBS "%s.%d", b.tool, level_of(task->priority));
    snprintf(receipt, sizeof receipt, KILN_NATS_BUILDS "%s.queued.%llu", f->id, (unsigned long long)b.id);
    kiln_buffer ticket = {0};
    kiln_put_text(&ticket, f->id);
    kiln_put_number(&ticket, b.id);
    /* If this fails, the connection is lost, and that fails the batch. */
    natsConnection_PublishRequest(f->connection, subject, receipt, ticket.data, (int)ticket.size);
    kiln_buffer_free(&ticket);
    return true;
}

static batch *with_event(farm *f) {
    for (size_t i = 0; i < f->batches.count; i++)
        if (f->batches.items[i].has_event)
            return &f->batches.items[i];
    return NULL;
}

static bool poll_event(void *state, uint32_t timeout_ms, kiln_farm_event *event) {
    farm *f = state;
    refresh_workers(f);
    uint64_t deadline = kiln_clock_ns() + timeout_ms * KILN_MILLISECOND;
    kiln_mutex_lock(f->mutex);
    batch *b, ended = {0};
    while (!(b = with_event(f)) && kiln_condition_wait_until(f->changed, f->mutex, deadline)) {
    }
    if (b) {
        b->has_event = false;
        event->id = b->id;
        event->kind = b->has_ended ? KILN_FARM_DONE : KILN_FARM_RUNNING;
    }
    if (b && b->has_ended) {
        ended = *b;
        *b = f->batches.items[--f->batches.count];
    }
    kiln_mutex_unlock(f->mutex);
    int error = 0;
    if (ended.failure) {
        event->kind = KILN_FARM_FAILED;
        event->reason = *ended.failure;
    } else if (ended.has_ended) {
        error = kiln_file_write(ended.output, kiln_buffer_span(&ended.result), KILN_SURVIVE_KILL);
    }
    if (error) {
        event->kind = KILN_FARM_FAILED;
        kiln_reason_set(&event->reason, "cannot write %s: %s", ended.output, kiln_os_error_text(error));
    }
    free_batch(&ended);
    return b != NULL;
}

static void cancel(void *state, uint64_t id) {
    farm *f = state;
    kiln_mutex_lock(f->mutex);
    for (size_t i = f->batches.count; i--;) {
        if (f->batches.items[i].id == id) {
            free_batch(&f->batches.items[i]);
            f->batches.items[i] = f->batches.items[--f->batches.count];
        }
    }
    kiln_mutex_unlock(f->mutex);
}

const kiln_farm_controller *kiln_farm_plugin(void) {
    static const kiln_farm_controller controller = {
        .struct_size = sizeof controller,
        .interface_version = KILN_FARM_INTERFACE,
        .name = "nats",
        .batch_ms = BATCH_MS,
        .ignores_commands = true,
        .start = start,
        .capacity = capacity,
        .enqueue = enqueue,
        .poll = poll_event,
        .cancel = cancel,
        .stop = stop,
    };
    return &controller;
}
