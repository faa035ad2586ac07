/* fastbuild[:HOST,HOST] sends tasks through fbuild. A run of fbuild takes no more tasks once it has started, so tasks
 * are gathered for a moment and several runs overlap. Each is followed through its monitor log. */
#include "pipeline/farm/controllers/fastbuild_files.h"

#include "pipeline/farm/registry.h"
#include "system/host.h"
#include "system/path.h"
#include "system/process.h"
#include "system/thread.h"

#define TEMP_PATH_SETTING "FASTBUILD_TEMP_PATH="
#define GATHER_NS (30 * KILN_MILLISECOND)
/* Without workers, fbuild waits for ever and says nothing. */
#define FIRST_CONTACT_NS (5 * KILN_SECOND)

enum {
    MOST_RUNS = 8,
    DEFAULT_JOBS = 64,
    LOG_POLL_MS = 10
};

typedef struct run {
    const char *folder, *log;
    bool is_busy, has_ended;
    size_t log_read;
    kiln_farm_reason end;
} run;

typedef struct fastbuild_job {
    uint64_t id;
    run *run; /* Null while it is gathered. */
    bool has_started;
    kiln_arena arena;
    kiln_bff_job bff;
    const char *input, *output;
} fastbuild_job;

typedef struct fastbuild {
    kiln_arena arena;
    const char *program, *workers;
    uint32_t capacity;
    kiln_process_pool *processes;
    run runs[MOST_RUNS];
    KILN_ARRAY(fastbuild_job) jobs;
    uint64_t gathering_since, calling_since;
    bool has_contact;
    kiln_buffer bytes;
} fastbuild;

static bool is_available(const char *address, kiln_farm_reason *reason) {
    kiln_arena arena = {0};
    bool installed = kiln_program_locate(&arena, ".", "fbuild");
    bool has_workers = *address || kiln_getenv("FASTBUILD_WORKERS") || kiln_getenv("FASTBUILD_BROKERAGE_PATH");
    kiln_arena_free(&arena);
    kiln_reason_set(reason, "%s",
                    installed ? "no workers are named: use fastbuild:HOST,HOST or set FASTBUILD_BROKERAGE_PATH"
                              : "fbuild is not on the PATH");
    return installed && has_workers;
}

static void stop(void *farm) {
    fastbuild *f = farm;
    kiln_process_pool_destroy(f->processes);
    for (size_t i = 0; i < f->jobs.count; i++)
        kiln_arena_free(&f->jobs.items[i].arena);
    free(f->jobs.items);
    kiln_buffer_free(&f->bytes);
    kiln_arena_free(&f->arena);
    free(f);
}

static void *start(const kiln_farm_desc *desc, kiln_farm_reason *reason) {
    fastbuild *f = KILN_NEW(fastbuild, 1);
    f->program = kiln_program_locate(&f->arena, ".", "fbuild");
    f->workers = desc->address;
    f->capacity = desc->jobs ? desc->jobs : DEFAULT_JOBS;
    f->processes = kiln_process_pool_create();
    for (int i = 0; i < MOST_RUNS; i++) {
        f->runs[i].folder = kiln_arena_format(&f->arena, "%s/run%d", desc->folder, i);
        f->runs[i].log = kiln_path_join(&f->arena, f->runs[i].folder, "FastBuild/FastBuildLog.log");
    }
    if (f->program && f->processes && !strpbrk(desc->folder, "\"\\\r\n"))
        return f;
    kiln_reason_set(reason, "fbuild cannot run in %s; set KILN_FARM_DIR to a plainer path", desc->folder);
    stop(f);
    return NULL;
}

static uint32_t capacity(void *farm, const char *tool, kiln_farm_reason *reason) {
    (void)tool, (void)reason;
    return ((fastbuild *)farm)->capacity;
}

static size_t count_in(const fastbuild *f, const run *r) {
    size_t count = 0;
    for (size_t i = 0; i < f->jobs.count; i++)
        count += f->jobs.items[i].run == r;
    return count;
}

static bool enqueue(void *farm, const kiln_farm_task *task, kiln_farm_reason *reason) {
    fastbuild *f = farm;
    fastbuild_job j = {.id = task->id};
    if (!kiln_bff_job_of(task, &j.arena, &j.bff, reason)) {
        kiln_arena_free(&j.arena);
        return false;
    }
    j.input = kiln_arena_text(&j.arena, task->input);
    j.output = kiln_arena_text(&j.arena, task->output);
    if (!count_in(f, NULL))
        f->gathering_since = kiln_clock_ns();
    KILN_PUSH(f->jobs, j);
    return true;
}

static fastbuild_job *find(fastbuild *f, uint64_t id) {
    for (size_t i = 0; i < f->jobs.count; i++)
        if (f->jobs.items[i].id == id)
            return &f->jobs.items[i];
    return NULL;
}

static void cancel(void *farm, uint64_t id) {
    fastbuild *f = farm;
    fastbuild_job *j = find(f, id);
    if (!j)
        return;
    run *r = j->run;
    kiln_arena_free(&j->arena);
    memmove(j, j + 1, (size_t)(f->jobs.items + --f->jobs.count - j) * sizeof *j);
    if (r && !count_in(f, r))
        kiln_process_pool_stop(f->processes, (uint64_t)(r - f->runs));
}

static int copy(const char *from, const char *to) {
    kiln_buffer bytes = {0};
    int error = kiln_file_read(from, &bytes, NULL);
    error = error ? error : kiln_file_write(to, kiln_buffer_span(&bytes), KILN_SURVIVE_KILL);
    kiln_buffer_free(&bytes);
    return error;
}

static void launch(fastbuild *f, run *r) {
    kiln_arena arena = {0};
    kiln_bff_job *listed = KILN_ARENA_NEW(&arena, kiln_bff_job, f->jobs.count);
    size_t count = 0;
    int error = 0;
    kiln_folder_remove_all(r->folder);
    for (fastbuild_job *j = f->jobs.items; j < f->jobs.items + f->jobs.count; j++) {
        if (j->run)
            continue;
        j->run = r;
        listed[count++] = j->bff;
        error = error ? error : copy(j->input, kiln_path_join(&arena, r->folder, j->bff.input));
    }
    kiln_buffer_truncate(&f->bytes, 0);
    kiln_bff_write(f->workers, listed, count, &f->bytes);
    if (!error)
        error = kiln_file_write(kiln_path_join(&arena, r->folder, "fbuild.bff"), kiln_buffer_span(&f->bytes),
                                KILN_SURVIVE_KILL);
    /* Kiln has local workers of its own, and they are warm. */
    const char *words[] = {f->program, "-dist", "-forceremote", "-nostoponerror", "-monitor", "-noprogress", NULL};
    const char *setting = kiln_arena_format(&arena, TEMP_PATH_SETTING "%s", r->folder);
    kiln_process_desc desc = {.arguments = words,
                              .environment = kiln_environment_changed(&arena, TEMP_PATH_SETTING, setting),
                              .folder = r->folder,
                              .stops_on_interrupt = true};
    if (!error)
        error = kiln_process_pool_start(f->processes, (uint64_t)(r - f->runs), desc);
    if (error)
        kiln_reason_set(&r->end, "cannot start fbuild: %s", kiln_os_error_text(error));
    r->is_busy = true;
    r->has_ended = error != 0;
    r->log_read = 0;
    kiln_arena_free(&arena);
}

static bool read_log(fastbuild *f, run *r, kiln_farm_event *event) {
    if (kiln_file_stat(r->log).size <= r->log_read || kiln_file_read(r->log, &f->bytes, NULL))
        return false;
    if (!f->calling_since)
        f->calling_since = kiln_clock_ns();
    while (r->log_read < f->bytes.size) {
        char *line = f->bytes.data + r->log_read, *end = memchr(line, '\n', f->bytes.size - r->log_read);
        if (!end)
            break;
        *end = '\0';
        r->log_read = (size_t)(end + 1 - f->bytes.data);
        fastbuild_job *j = kiln_monitor_read(line, event) ? find(f, event->id) : NULL;
        if (!j)
            continue;
        j->has_started = true;
        /* After a failure, the worker may have been the last. */
        f->has_contact = event->kind != KILN_FARM_FAILED;
        f->calling_since = kiln_clock_ns();
        int error =
            event->kind == KILN_FARM_DONE ? copy(kiln_path_join(&j->arena, r->folder, j->bff.output), j->output) : 0;
        if (error) {
            event->kind = KILN_FARM_FAILED;
            kiln_reason_set(&event->reason, "a result is missing: %s", kiln_os_error_text(error));
        }
        if (event->kind != KILN_FARM_RUNNING)
            cancel(f, event->id);
        return true;
    }
    return false;
}

static bool fail_a_leftover(fastbuild *f, run *r, kiln_farm_event *event) {
    for (size_t i = 0; i < f->jobs.count; i++) {
        if (f->jobs.items[i].run == r) {
            *event = (kiln_farm_event){KILN_FARM_FAILED, f->jobs.items[i].id, r->end};
            cancel(f, event->id);
            return true;
        }
    }
    r->is_busy = false;
    return false;
}

static bool poll(void *farm, uint32_t timeout_ms, kiln_farm_event *event) {
    fastbuild *f = farm;
    for (run *r = f->runs; r < f->runs + MOST_RUNS; r++) {
        if (r->is_busy && (read_log(f, r, event) || (r->has_ended && fail_a_leftover(f, r, event))))
            return true;
        if (!r->is_busy && count_in(f, NULL) && kiln_clock_ns() - f->gathering_since > GATHER_NS)
            launch(f, r);
    }
    if (!f->jobs.count)
        f->calling_since = 0;
    for (size_t i = 0; i < f->jobs.count; i++)
        if (f->jobs.items[i].has_started)
            f->calling_since = kiln_clock_ns();
    if (!f->has_contact && f->calling_since && kiln_clock_ns() - f->calling_since > FIRST_CONTACT_NS) {
        *event = (kiln_farm_event){.kind = KILN_FARM_DOWN, .reason = {"no FASTBuild worker took a batch within 5 s"}};
        return true;
    }
    kiln_pool_exit end;
    if (kiln_process_pool_wait(f->processes, KILN_MIN(timeout_ms, (uint32_t)LOG_POLL_MS), &end)) {
        f->runs[end.id].has_ended = true;
        kiln_reason_set_exit(&f->runs[end.id].end, "fbuild ended early", &end);
    }
    return false;
}

const kiln_farm_controller kiln_fastbuild_controller = {
    .struct_size = sizeof(kiln_farm_controller),
    .interface_version = KILN_FARM_INTERFACE,
    .name = "fastbuild",
    .is_available = is_available,
    .start = start,
    .capacity = capacity,
    .enqueue = enqueue,
    .poll = poll,
    .cancel = cancel,
    .stop = stop,
};
