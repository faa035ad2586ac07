#include "pipeline/farm/session.h"

#include "system/host.h"
#include "system/path.h"
#include "system/temporary.h"
#include "system/thread.h"

enum {
    DEFAULT_JOBS = 16,
    DEFAULT_BATCH_MS = 2000,
    FEWEST_FAILURES = 3,
    ROOM_FOR_ERROR = 10 /* In the estimate of a task's time. */
};

typedef struct sent_task {
    uint64_t id, heard_ns, allowance_ns;
    void *user;
    bool started;
    kiln_farm_reason *refusal;
} sent_task;

struct kiln_session {
    kiln_arena arena;
    kiln_farm_controller controller;
    void *farm;
    kiln_temporary_folder workspace;
    uint32_t jobs, timeout_ms;
    uint32_t capacity, failures;
    uint64_t serial, heard_ns, good_ns;
    int64_t started_at;
    KILN_ARRAY(sent_task) sent;
    bool is_down;
    kiln_farm_reason why_down;
};

const char *kiln_session_parent_folder(const kiln_session_desc *desc) {
    const char *chosen = kiln_getenv("KILN_FARM_DIR");
    return chosen ? chosen : desc->cache;
}

static bool start(kiln_session *s, const kiln_session_desc *desc, kiln_farm_reason *reason) {
    const char *address, *parent = kiln_session_parent_folder(desc);
    if (kiln_farm_find_controller(kiln_arena_text(&s->arena, desc->spec), &s->controller, &address, reason) ||
        (s->controller.is_available && !s->controller.is_available(address, reason)))
        return false;
    int error = kiln_temporary_folder_in(parent, &s->workspace);
    const char *folder = error ? NULL : kiln_path_join(&s->arena, s->workspace.path, "controller");
    if (error || (error = kiln_folder_create(folder))) {
        kiln_reason_set(reason, "cannot make a folder for batches in %s: %s", parent, kiln_os_error_text(error));
        return false;
    }
    s->farm = s->controller.start(KILN_DESC(kiln_farm_desc, .address = address, .folder = folder, .jobs = desc->jobs),
                                  reason);
    return s->farm != NULL;
}

kiln_session *kiln_session_start(const kiln_session_desc *desc, kiln_farm_reason *reason) {
    kiln_session *s = KILN_NEW(kiln_session, 1);
    s->jobs = desc->jobs ? desc->jobs : DEFAULT_JOBS;
    s->timeout_ms = desc->timeout_ms;
    s->started_at = kiln_wall_clock_ns();
    kiln_reason_set(reason, "the controller does not start");
    if (!start(s, desc, reason)) {
        kiln_session_stop(s);
        return NULL;
    }
    s->controller.batch_ms = s->controller.batch_ms ? s->controller.batch_ms : DEFAULT_BATCH_MS;
    return s;
}

void kiln_session_stop(kiln_session *s) {
    if (!s)
        return;
    if (s->farm)
        s->controller.stop(s->farm);
    kiln_temporary_folder_remove(&s->workspace);
    for (size_t i = 0; i < s->sent.count; i++)
        free(s->sent.items[i].refusal);
    free(s->sent.items);
    kiln_arena_free(&s->arena);
    free(s);
}

const kiln_farm_controller *kiln_session_controller(const kiln_session *s) {
    return &s->controller;
}

char *kiln_session_new_path(kiln_session *s, const char *suffix) {
    /* With the time in it, because a straggler of the workspace's last owner may yet write its output. */
    kiln_buffer path = {0};
    kiln_buffer_format(&path, "%s/%llx-%llu%s", s->workspace.path, (unsigned long long)s->started_at / 1000,
                       (unsigned long long)++s->serial, suffix);
    return path.data;
}

uint32_t kiln_session_capacity(kiln_session *s, const char *tool, kiln_farm_reason *reason) {
    if (s->is_down) {
        *reason = s->why_down;
        return 0;
    }
    strcpy(reason->text, "it has no workers");
    return s->capacity = s->controller.capacity ? s->controller.capacity(s->farm, tool, reason) : s->jobs;
}

size_t kiln_session_count(const kiln_session *s) {
    return s->sent.count;
}

void *kiln_session_user_at(const kiln_session *s, size_t index) {
    KILN_ASSERT(index < s->sent.count);
    return s->sent.items[index].user;
}

bool kiln_session_is_down(const kiln_session *s) {
    return s->is_down;
}

void kiln_session_send(kiln_session *s, kiln_farm_task task, uint64_t expected_ns, void *user) {
    task.struct_size = sizeof task;
    task.id = ++s->serial;
    sent_task t = {.id = task.id,
                   .heard_ns = kiln_clock_ns(),
                   .allowance_ns = s->timeout_ms * KILN_MILLISECOND + ROOM_FOR_ERROR * expected_ns,
                   .user = user};
    kiln_farm_reason reason = {"the controller refused a task"};
    if (!s->controller.enqueue(s->farm, &task, &reason)) {
        t.refusal = KILN_NEW(kiln_farm_reason, 1);
        *t.refusal = reason;
    }
    KILN_PUSH(s->sent, t);
}

static void *remove_task(kiln_session *s, sent_task *t, bool cancels) {
    KILN_ASSERT(t >= s->sent.items && t < s->sent.items + s->sent.count);
    void *user = t->user;
    if (cancels && !t->refusal)
        s->controller.cancel(s->farm, t->id);
    free(t->refusal);
    *t = s->sent.items[--s->sent.count];
    return user;
}

void kiln_session_cancel(kiln_session *s, const void *user) {
    for (size_t i = s->sent.count; i--;)
        if (s->sent.items[i].user == user)
            remove_task(s, &s->sent.items[i], true);
}

static void give_up(kiln_session *s, const kiln_farm_reason *reason) {
    if (!s->is_down)
        kiln_reason_set(&s->why_down, "%s", reason->text);
    s->is_down = true;
}

/* One bad machine among many fails fast and often, so a larger farm is forgiven more. A farm that knows that it has
 * no workers costs nothing to keep, and may get some. */
static void count_failure(kiln_session *s, const kiln_farm_reason *reason) {
    if (s->capacity && ++s->failures > KILN_MAX(s->capacity, (uint32_t)FEWEST_FAILURES))
        give_up(s, reason);
}

void kiln_session_note_result(kiln_session *s, bool is_good) {
    if (!is_good) {
        count_failure(s, &(kiln_farm_reason){"its results are of no use"});
        return;
    }
    s->failures = 0;
    s->good_ns = kiln_clock_ns();
}

static bool end_overdue(kiln_session *s, kiln_session_end *end) {
    uint64_t now = kiln_clock_ns();
    for (size_t i = 0; i < s->sent.count; i++) {
        sent_task *t = &s->sent.items[i];
        /* One that waits its turn is in no danger while others move. */
        uint64_t heard_ns = t->started ? t->heard_ns : KILN_MAX(t->heard_ns, s->heard_ns);
        if (t->refusal) {
            kiln_reason_set(&end->reason, "%s", t->refusal->text);
            count_failure(s, &end->reason);
        } else if (s->is_down) {
            end->reason = s->why_down;
        } else if (now - heard_ns > t->allowance_ns) {
            kiln_reason_set(&end->reason, "a batch passed its deadline, with no word for %.0f s (see --farm-timeout)",
                            (double)(now - heard_ns) / 1e9);
            if (s->good_ns < t->heard_ns)
                give_up(s, &end->reason);
        } else {
            continue;
        }
        end->done = false;
        end->user = remove_task(s, t, true);
        return true;
    }
    return false;
}

static bool take_event(kiln_session *s, kiln_farm_event *event, kiln_session_end *end) {
    event->reason.text[sizeof event->reason.text - 1] = '\0';
    if (event->kind == KILN_FARM_DOWN)
        give_up(s, &event->reason);
    for (size_t i = 0; !s->is_down && i < s->sent.count; i++) {
        sent_task *t = &s->sent.items[i];
        if (t->id != event->id)
            continue;
        t->started = true;
        t->heard_ns = s->heard_ns = kiln_clock_ns();
        if (event->kind == KILN_FARM_RUNNING)
            return false;
        end->done = event->kind == KILN_FARM_DONE;
        kiln_reason_set(&end->reason, "%s", *event->reason.text ? event->reason.text : "a batch failed");
        if (!end->done)
            count_failure(s, &end->reason);
        end->user = remove_task(s, t, false);
        return true;
    }
    return false;
}

bool kiln_session_next(kiln_session *s, uint32_t timeout_ms, kiln_session_end *end) {
    /* News comes before deadlines, which this process may have slept through. */
    for (size_t left = s->sent.count + 1; left-- && !s->is_down; timeout_ms = 0) {
        kiln_farm_event event = {0};
        if (!s->controller.poll(s->farm, timeout_ms, &event))
            break;
        if (take_event(s, &event, end))
            return true;
    }
    return end_overdue(s, end);
}
