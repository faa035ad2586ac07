/* simulated_workers URL COUNT: that many one-slot workers on a real NATS farm, each with its own connection.
 *
 * The first task for a source is really compiled, and its time and outcome are recorded. Every later one sleeps for
 * that time and gives that outcome, with a number of its own in the module's header so that nothing merges. Each batch
 * prints when it ended and how long it slept, in nanoseconds. */
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/remote_batch.h"
#include "pipeline/farm/service.h"
#include "system/plugin.h"
#include "system/thread.h"

#include <stdio.h>

enum {
    MARK_AT = 8 /* SPIR-V's generator word. */
};

typedef struct simulation {
    kiln_service service;
    kiln_service_function serve;
    kiln_toolbox *toolbox;
    kiln_mutex *mutex;
    kiln_table recordings; /* Of outcome frames. */
    kiln_arena arena;
    atomic_uint marks;
} simulation;

static kiln_digest key_of(const kiln_received_task *task) {
    size_t header = MARK_AT + 4;
    return task->module.size > header
               ? kiln_digest_of((kiln_span){task->module.data + header, task->module.size - header})
               : task->listing;
}

static bool next_task(kiln_cursor *stream, kiln_received_task *task) {
    kiln_frame_kind kind;
    for (kiln_span body; kiln_frame_take(stream, &kind, &body);)
        if (kind == KILN_FRAME_TASK)
            return kiln_task_read(body, task);
    return false;
}

static bool recall(simulation *s, const kiln_received_task *task, kiln_outcome *outcome) {
    kiln_digest key = key_of(task);
    kiln_mutex_lock(s->mutex);
    const kiln_table_entry *entry = kiln_table_find(&s->recordings, kiln_digest_span(&key));
    bool known = entry && kiln_outcome_read(*(kiln_span *)entry->pointer, outcome);
    kiln_mutex_unlock(s->mutex);
    return known;
}

/* Twice and one at a time, so that the times are those of a warm compiler with a core to itself. */
static kiln_service_verdict record(simulation *s, kiln_service_call *call, kiln_cursor tasks,
                                   const kiln_digest *digest) {
    kiln_connection connection = {.toolbox = s->toolbox};
    kiln_span frames, body;
    kiln_frame_kind kind;
    kiln_mutex_lock(s->mutex);
    kiln_remote_batch batch = {call->batch, call->is_wanted, call->assignment};
    bool done = true;
    for (int turn = 0; turn < 2 && done; turn++) {
        kiln_buffer_truncate(&call->result, 0);
        done = !kiln_remote_batch_compile(&connection, &batch, &call->result, &call->why);
    }
    done = done && !kiln_envelope_open_outcomes(kiln_buffer_span(&call->result), digest, &frames);
    kiln_cursor outcomes = done ? kiln_cursor_over(frames) : (kiln_cursor){0};
    for (kiln_received_task task; next_task(&tasks, &task) && kiln_frame_take(&outcomes, &kind, &body);) {
        kiln_digest key = key_of(&task);
        body.data = kiln_arena_copy(&s->arena, body.data, body.size);
        kiln_table_insert(&s->recordings, kiln_digest_span(&key), NULL)->pointer =
            kiln_arena_copy(&s->arena, &body, sizeof body);
    }
    kiln_mutex_unlock(s->mutex);
    kiln_connection_close(&connection);
    return done ? KILN_SERVICE_DONE : KILN_SERVICE_FAILED;
}

static kiln_service_verdict run(void *user, kiln_service_call *call) {
    simulation *s = user;
    kiln_envelope envelope;
    kiln_span frames;
    if (kiln_envelope_open_batch(call->batch, &envelope, &frames))
        return KILN_SERVICE_FAILED;
    kiln_digest digest = kiln_digest_of(call->batch);
    kiln_envelope_begin_outcomes(&call->result, &digest);
    uint64_t sleep_ns = 0;
    kiln_cursor tasks = kiln_cursor_over(frames);
    for (kiln_received_task task; next_task(&tasks, &task);) {
        kiln_outcome outcome;
        if (!recall(s, &task, &outcome) || outcome.code.size < MARK_AT + 4)
            return record(s, call, kiln_cursor_over(frames), &digest);
        kiln_buffer code = {0};
        kiln_buffer_add(&code, outcome.code.data, outcome.code.size);
        kiln_store_u32(code.data + MARK_AT, ++s->marks);
        outcome.code = kiln_buffer_span(&code);
        kiln_batch_add_outcome(&call->result, &outcome);
        kiln_buffer_free(&code);
        sleep_ns += outcome.compile_ns;
    }
    kiln_sealed_end(&call->result);
    for (uint64_t until = kiln_clock_ns() + sleep_ns, now;
         (now = kiln_clock_ns()) < until && call->is_wanted(call->assignment);)
        kiln_sleep_ms((uint32_t)KILN_MIN((until - now) / KILN_MILLISECOND + 1, UINT64_C(200)));
    printf("%llu %llu\n", (unsigned long long)kiln_clock_ns(), (unsigned long long)sleep_ns);
    fflush(stdout);
    return KILN_SERVICE_DONE;
}

static void log_line(void *user, const char *line) {
    (void)user;
    fprintf(stderr, "%s\n", line);
}

static void be_a_worker(void *user) {
    simulation *s = user;
    kiln_farm_reason reason;
    s->serve(&s->service, &reason);
    log_line(NULL, reason.text);
    _Exit(1);
}

int main(int argc, char **argv) {
    kiln_tool tool;
    kiln_buffer why = {0};
    kiln_reporter reporter = kiln_stderr_reporter();
    simulation s = {.serve = (kiln_service_function)kiln_plugin_load("kiln-farm-nats", "kiln_nats_serve", &why)};
    if (argc != 3 || !s.serve || kiln_tool_find(NULL, NULL, &reporter, &tool)) {
        fprintf(stderr, "usage: simulated_workers URL COUNT\n%s\n", kiln_buffer_text(&why));
        return 2;
    }
    kiln_tool_name name = kiln_tool_name_of(&tool.identity, &(kiln_digest){{0}});
    s.service = (kiln_service){KILN_VERSION, argv[1], (const char *[]){name.text}, 1, 1, run, NULL, log_line, &s};
    s.toolbox = kiln_toolbox_create(NULL, &tool);
    s.mutex = kiln_mutex_create();
    for (long count = strtol(argv[2], NULL, 10); count > 1; count--)
        if (!kiln_thread_start(be_a_worker, &s))
            return 1;
    be_a_worker(&s);
}
