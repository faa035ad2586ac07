#include "pipeline/farm/user_tasks.h"

#include "core/words.h"
#include "system/path.h"
#include "system/temporary.h"

enum {
    POLL_MS = 5
};

/* Where the arguments name the output, each attempt writes a draft of its own, and a good one replaces the output
 * whole. So attempts can race, and a failure leaves the old output. Any other task writes its output in place, and the
 * old one waits beside it under another name. */
typedef struct job {
    const kiln_user_task *source;
    const char *remote_draft, *local_draft;
    bool has_drafts, was_started, is_remote, is_local, is_done;
    const char *farm_failure;
    int folder_error; /* Of the last attempt. */
} job;

typedef struct runner {
    const kiln_user_tasks_desc *desc;
    kiln_user_task_counts *counts;
    kiln_arena arena;
    kiln_temporary_folder drafts;
    kiln_session *session;
    kiln_process_pool *processes;
    job *jobs;
    size_t count, next, left, local_count;
    KILN_ARRAY(job *) returned;
    const char *trouble;
} runner;

static int by_priority(const void *a, const void *b) {
    const kiln_user_task *first = ((const job *)a)->source, *second = ((const job *)b)->source;
    if (first->task.priority != second->task.priority)
        return first->task.priority > second->task.priority ? -1 : 1;
    return first < second ? -1 : first > second;
}

static const char *old_output_path(runner *r, const job *j) {
    const char *output = j->source->task.output;
    return kiln_arena_format(&r->arena, "%s/.kiln-old-%s", kiln_path_folder(&r->arena, output), kiln_path_name(output));
}

/* An old output must not pass for a new one. */
static int clear_output(runner *r, job *j, const char *path) {
    if (kiln_file_stat(path).kind != KILN_FILE_REGULAR)
        return 0;
    /* After an earlier attempt or a killed run, the one that was set aside is the last that is known to be whole. */
    if (j->has_drafts || j->was_started || kiln_file_stat(old_output_path(r, j)).kind != KILN_FILE_MISSING)
        return kiln_file_remove(path);
    return kiln_file_rename(path, old_output_path(r, j));
}

static void settle_old_output(runner *r, const job *j, bool succeeded) {
    if (j->has_drafts || !j->was_started)
        return;
    const char *output = j->source->task.output, *old = old_output_path(r, j);
    if (succeeded)
        kiln_file_remove(old);
    else if (kiln_file_rename(old, output) && kiln_file_stat(output).kind == KILN_FILE_REGULAR)
        kiln_file_remove(output);
}

/* The command is the word before the arguments, and a null follows them. */
static kiln_farm_task attempt(runner *r, job *j, const char *side, const char **draft) {
    kiln_farm_task task = j->source->task;
    const char *folder = kiln_arena_format(&r->arena, "%s/%s%td", r->drafts.path, side, j - r->jobs);
    const char *path = kiln_path_join(&r->arena, folder, kiln_path_name(task.output));
    const kiln_replacement paths[] = {{task.input, task.input}, {task.output, path}};
    const char **words = KILN_ARENA_NEW(&r->arena, const char *, task.argument_count + 2);
    words[0] = task.command;
    for (size_t i = 0; i < task.argument_count; i++) {
        words[i + 1] = kiln_word_replace(task.arguments[i], paths, KILN_COUNT(paths), &r->arena);
        j->has_drafts |= strcmp(words[i + 1], task.arguments[i]) != 0;
    }
    task.arguments = words + 1;
    task.output = *draft = j->has_drafts ? path : task.output;
    j->folder_error = kiln_folder_create(kiln_path_folder(&r->arena, task.output));
    if (!j->folder_error)
        j->folder_error = clear_output(r, j, task.output);
    j->was_started |= !j->folder_error;
    return task;
}

/* Gives null or what went wrong. */
static const char *accept_draft(runner *r, const job *j, const char *draft) {
    if (kiln_file_stat(draft).kind != KILN_FILE_REGULAR)
        return "it wrote no output";
    if (!j->has_drafts)
        return NULL;
    int error = kiln_file_copy(draft, j->source->task.output);
    kiln_file_remove(draft);
    return error ? kiln_arena_format(&r->arena, "its output cannot be written: %s", kiln_os_error_text(error)) : NULL;
}

static void finish(runner *r, job *j, size_t *count) {
    KILN_ASSERT(!j->is_done && r->left > 0);
    if (j->is_remote)
        kiln_session_cancel(r->session, j);
    if (j->is_local)
        kiln_process_pool_stop(r->processes, (uint64_t)(j - r->jobs));
    settle_old_output(r, j, count != &r->counts->failed);
    j->is_done = true;
    ++*count;
    r->left--;
}

static void end_local(runner *r, job *j, const char *failure, const char *output) {
    if (failure)
        kiln_report(r->desc->reporter, KILN_SEVERITY_ERROR, "farm.task-failed", j->source->where,
                    "%s failed on %s: %s%s%.*s", kiln_path_name(j->source->task.command), j->source->task.input,
                    failure, *output ? "\n" : "",
                    (int)(strlen(output) - (*output && output[strlen(output) - 1] == '\n')), output);
    /* A task that fails here too is no fault of the farm's. */
    else if (!r->trouble)
        r->trouble = j->farm_failure;
    finish(r, j, failure ? &r->counts->failed : &r->counts->local);
}

static job *next_local(runner *r, bool farm_works) {
    if (r->returned.count)
        return r->returned.items[--r->returned.count];
    if (r->desc->no_local && farm_works)
        return NULL;
    if (r->next < r->count)
        return &r->jobs[r->next++];
    for (size_t i = r->session && !r->desc->no_local ? kiln_session_count(r->session) : 0; i--;) {
        job *straggler = kiln_session_user_at(r->session, i);
        if (straggler->has_drafts && !straggler->is_local)
            return straggler;
    }
    return NULL;
}

static void start_local(runner *r, job *j) {
    kiln_farm_task task = attempt(r, j, "here", &j->local_draft);
    if (j->folder_error) {
        const char *why = kiln_os_error_text(j->folder_error);
        end_local(r, j, kiln_arena_format(&r->arena, "its output's folder cannot be made or written: %s", why), "");
        return;
    }
    kiln_process_desc desc = {.arguments = task.arguments - 1, .folder = task.folder};
    int error = kiln_process_pool_start(r->processes, (uint64_t)(j - r->jobs), desc);
    j->is_local = !error;
    r->local_count += !error;
    if (error)
        end_local(r, j, kiln_os_error_text(error), "");
}

static void start_remote(runner *r, job *j) {
    kiln_farm_task task = attempt(r, j, "away", &j->remote_draft);
    if (j->folder_error) {
        KILN_PUSH(r->returned, j);
        return;
    }
    kiln_session_send(r->session, task, 0, j);
    j->is_remote = true;
}

static uint32_t farm_capacity(runner *r) {
    kiln_farm_reason reason;
    uint32_t capacity = r->session ? kiln_session_capacity(r->session, NULL, &reason) : 0;
    if (r->session && !capacity && !r->trouble && r->next < r->count)
        r->trouble = kiln_arena_text(&r->arena, reason.text);
    return capacity;
}

static void start_more(runner *r) {
    uint32_t capacity = farm_capacity(r);
    /* A few are left for this machine, which starts them sooner. */
    size_t kept = r->desc->no_local ? 0 : r->desc->local_jobs - r->local_count;
    while (capacity && r->next + kept < r->count && kiln_session_count(r->session) < capacity)
        start_remote(r, &r->jobs[r->next++]);
    for (job *j; r->local_count < r->desc->local_jobs && (j = next_local(r, capacity != 0));)
        start_local(r, j);
}

static void end_remote(runner *r, const kiln_session_end *end) {
    job *j = end->user;
    KILN_ASSERT(j->is_remote);
    j->is_remote = false;
    const char *failure = end->done ? accept_draft(r, j, j->remote_draft) : end->reason.text;
    if (end->done)
        kiln_session_note_result(r->session, !failure);
    if (!failure) {
        finish(r, j, &r->counts->remote);
        return;
    }
    j->farm_failure = kiln_arena_text(&r->arena, failure);
    if (!j->is_local)
        KILN_PUSH(r->returned, j);
}

static void collect(runner *r) {
    bool is_anything_remote = r->session && kiln_session_count(r->session);
    kiln_session_end remote;
    if (is_anything_remote && kiln_session_next(r->session, POLL_MS, &remote))
        end_remote(r, &remote);
    kiln_pool_exit local;
    if (!kiln_process_pool_wait(r->processes, is_anything_remote ? 0 : POLL_MS, &local))
        return;
    job *j = &r->jobs[local.id];
    KILN_ASSERT(j->is_local && r->local_count > 0);
    j->is_local = false;
    r->local_count--;
    if (!j->is_done)
        end_local(r, j, local.end.succeeded ? accept_draft(r, j, j->local_draft) : local.end.text, local.log);
}

static void run_all(runner *r) {
    kiln_farm_reason reason;
    r->session = kiln_session_start(&r->desc->session, &reason);
    if (r->session && kiln_session_controller(r->session)->ignores_commands) {
        kiln_reason_set(&reason, "its workers run no commands");
        kiln_session_stop(r->session);
        r->session = NULL;
    }
    r->trouble = r->session ? NULL : kiln_arena_text(&r->arena, reason.text);
    while (r->left) {
        start_more(r);
        collect(r);
    }
    kiln_session_stop(r->session);
    if (r->trouble)
        kiln_report(r->desc->reporter, KILN_SEVERITY_WARNING, "farm.fallback", KILN_NOWHERE, KILN_FALLBACK_WARNING "%s",
                    r->trouble);
}

kiln_result kiln_user_tasks_run(const kiln_user_task *tasks, size_t count, const kiln_user_tasks_desc *desc,
                                kiln_user_task_counts *counts) {
    *counts = (kiln_user_task_counts){0};
    runner r = {desc, counts, .processes = kiln_process_pool_create(), .count = count, .left = count};
    r.jobs = KILN_ARENA_NEW(&r.arena, job, count);
    for (size_t i = 0; i < count; i++)
        r.jobs[i].source = &tasks[i];
    kiln_sort(r.jobs, count, sizeof *r.jobs, by_priority);
    const char *parent = kiln_session_parent_folder(&desc->session);
    int error = kiln_temporary_folder_in(parent, &r.drafts);
    kiln_result result = KILN_OK;
    if (error || !r.processes)
        result = KILN_FAIL(desc->reporter, KILN_ERROR_IO, "farm.folder", KILN_IN_FILE(parent), "cannot work there: %s",
                           error ? kiln_os_error_text(error) : "too many open files");
    else
        run_all(&r);
    kiln_process_pool_destroy(r.processes);
    kiln_temporary_folder_remove(&r.drafts);
    free(r.returned.items);
    kiln_arena_free(&r.arena);
    return !result && counts->failed ? KILN_ERROR_COMPILE : result;
}
