/* A project as a kiln_live_source. A thread of its own watches the files and makes the next snapshot; ticks only read
 * a number. */
#include "pipeline/editor/project_source.h"

#include "pipeline/editor/snapshot.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/build/request.h"
#include "pipeline/editor/warm_up.h"
#include "pipeline/plan/shader_maps.h"
#include "runtime/library/query.h"
#include "system/path.h"
#include "system/thread.h"
#include "system/watcher.h"

#include <kiln/live_source.h>

enum {
    SPARE_PATHS = 256,
    /* The shared cache remembers its keys from one flush to the next, and a flush waits for the network. */
    EDITS_PER_FLUSH = 64,
};

typedef struct project_source {
    kiln_live_source public;
    kiln_project_snapshot_desc desc;
    kiln_arena arena;
    atomic_bool is_stopping, has_pending;
    atomic_uint_fast64_t generation;

    kiln_mutex *renewing; /* Held while a snapshot is made. Guards `substitutes`. */
    kiln_table substitutes;

    kiln_mutex *mutex; /* Held briefly. Guards these three. */
    kiln_project_snapshot *snapshot;
    kiln_buffer pending_log; /* For the next poll. */
    kiln_build_stats stats;

    kiln_warm_up warm_up;
    kiln_thread *thread;
    kiln_watcher *watcher;
    kiln_table watched; /* The thread's. */
} project_source;

/* Passes diagnostics on with their files as the user would write them. */
typedef struct relay {
    kiln_reporter reporter;
    const project_source *source;
    const kiln_reporter *to;
} relay;

static void pass_on(void *user, const kiln_diagnostic *diagnostic) {
    const relay *r = user;
    kiln_report_with_shown_path(&r->source->desc.place, diagnostic, r->to);
}

static const kiln_reporter *begin_relay(relay *r, const project_source *source, const kiln_reporter *to) {
    *r = (relay){{pass_on, r}, source, to};
    return &r->reporter;
}

static void add_pending(void *user, const kiln_diagnostic *diagnostic) {
    project_source *source = user;
    kiln_mutex_lock(source->mutex);
    kiln_log_add(&source->pending_log, diagnostic);
    source->has_pending = true;
    kiln_mutex_unlock(source->mutex);
}

static kiln_project_snapshot *newest(project_source *source) {
    kiln_mutex_lock(source->mutex);
    kiln_project_snapshot *snapshot = kiln_project_snapshot_retain(source->snapshot);
    kiln_mutex_unlock(source->mutex);
    return snapshot;
}

/* The caller holds `renewing`. */
static void renew(project_source *source, bool same_substitutes) {
    kiln_project_snapshot *older = source->snapshot,
                          *snapshot = kiln_project_snapshot_create(&source->desc, &source->substitutes);
    if (older)
        kiln_project_snapshot_inherit(snapshot, older, same_substitutes);
    kiln_reporter pending = {add_pending, source};
    if (!older || !kiln_span_equal(kiln_project_snapshot_warnings(older), kiln_project_snapshot_warnings(snapshot)))
        kiln_log_replay(kiln_project_snapshot_warnings(snapshot), begin_relay(&(relay){0}, source, &pending));
    kiln_mutex_lock(source->mutex);
    source->snapshot = snapshot;
    source->generation++; /* Under the lock, so that whoever has the new snapshot also polls the new number. */
    kiln_mutex_unlock(source->mutex);
    kiln_project_snapshot_release(older);
    if (source->generation % EDITS_PER_FLUSH == 0 && source->desc.builder->shared)
        kiln_shared_flush(source->desc.builder->shared, &pending);
}

static void renew_if_edited(project_source *source) {
    kiln_mutex_lock(source->renewing);
    if (!kiln_project_snapshot_is_current(source->snapshot))
        renew(source, true);
    kiln_mutex_unlock(source->renewing);
}

/* What older snapshots read stays watched for a while: the next will mostly read it too, and setting watches is slow.
 */
static void watch_inputs(project_source *source) {
    kiln_project_snapshot *snapshot = newest(source);
    size_t before = source->watched.count, needed = kiln_project_snapshot_add_paths(snapshot, &source->watched);
    if (source->watched.count > before) {
        if (source->watched.count > 2 * needed + SPARE_PATHS) {
            kiln_table_free(&source->watched);
            kiln_project_snapshot_add_paths(snapshot, &source->watched);
        }
        const char **paths = KILN_NEW(const char *, source->watched.count);
        for (size_t i = 0; i < source->watched.count; i++)
            paths[i] = source->watched.entries[i].key.data;
        kiln_watcher_set(source->watcher, paths, source->watched.count, &(kiln_reporter){add_pending, source});
        free(paths);
    }
    kiln_project_snapshot_release(snapshot);
}

static void watch(void *user) {
    project_source *source = user;
    while (!source->is_stopping) {
        watch_inputs(source);
        if (kiln_watcher_wait(source->watcher, UINT32_MAX))
            renew_if_edited(source);
    }
}

static void wake_thread(project_source *source) {
    if (source->watcher)
        kiln_watcher_wake(source->watcher);
}

static uint64_t source_poll(void *user, const kiln_reporter *reporter) {
    project_source *source = user;
    if (reporter && source->has_pending) {
        kiln_mutex_lock(source->mutex);
        kiln_buffer pending_log = source->pending_log;
        source->pending_log = (kiln_buffer){0};
        source->has_pending = false;
        kiln_mutex_unlock(source->mutex);
        kiln_log_replay(kiln_buffer_span(&pending_log), reporter);
        kiln_buffer_free(&pending_log);
    }
    return source->generation;
}

static kiln_result source_open(void *user, const char *name, const kiln_reporter *reporter, kiln_live_snapshot *out) {
    project_source *source = user;
    kiln_project_snapshot *snapshot = newest(source);
    kiln_detached_name *detached;
    bool read_more = false;
    kiln_result result =
        kiln_project_snapshot_open(snapshot, name, begin_relay(&(relay){0}, source, reporter), &detached, &read_more);
    kiln_project_snapshot_release(snapshot);
    if (read_more)
        wake_thread(source);
    if (result)
        return result;
    out->handle = detached;
    out->axes = detached->shader->entry.axes;
    out->axis_count = detached->shader->entry.axis_count;
    out->data = detached->data.data;
    out->data_size = detached->data.size;
    memcpy(out->code_id, detached->code_identity.bytes, sizeof out->code_id);
    return KILN_OK;
}

static void source_close(void *user, void *handle) {
    (void)user;
    kiln_detached_name_release(handle);
}

typedef struct listing {
    bool (*visit)(void *context, const uint32_t *value_indices);
    void *context;
} listing;

static bool visit_one(void *user, const uint32_t *chosen, uint32_t leaf) {
    (void)leaf;
    const listing *l = user;
    return l->visit(l->context, chosen);
}

static void source_list(void *user, void *handle, bool (*visit)(void *context, const uint32_t *value_indices),
                        void *context) {
    (void)user;
    kiln_diagram_each(&((kiln_detached_name *)handle)->shader->diagram, NULL, visit_one, &(listing){visit, context});
}

static kiln_result source_start(void *user, const kiln_live_load *load, void **job) {
    project_source *source = user;
    const kiln_job_spec *spec;
    KILN_TRY(kiln_detached_name_find(load->snapshot, load->value_indices, load->reporter, &spec));
    *job = kiln_scheduler_submit(source->desc.builder->scheduler, spec, load->priority);
    if (source->watcher)
        kiln_warm_up_for(&source->warm_up, source->desc.builder, spec);
    kiln_job_notify(*job, load->done, load->context);
    return KILN_OK;
}

static void source_raise(void *user, void *job, int32_t priority) {
    (void)user;
    kiln_job_raise(job, priority);
}

static void source_release(void *user, void *job) {
    (void)user;
    kiln_job_release(job);
}

static void report_log(project_source *source, const kiln_detached_name *name, const kiln_job_spec *spec,
                       const kiln_blob *log, const kiln_reporter *reporter) {
    kiln_project_snapshot *snapshot = newest(source);
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(log));
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);) {
        if (name->data.size && kiln_is_about_generated_text(&diagnostic))
            kiln_project_snapshot_relocate(snapshot, name, spec->bundle, &diagnostic);
        reporter->report(reporter->user, &diagnostic);
    }
    kiln_project_snapshot_release(snapshot);
}

static void count_work(project_source *source, kiln_job *job, bool failed) {
    kiln_build_stats own = {0}, *all = &source->stats;
    kiln_job_count_work(job, &own);
    kiln_mutex_lock(source->mutex);
    all->jobs++;
    all->failed += failed;
    all->cached += own.cached;
    all->preprocessed += own.preprocessed;
    all->compiled += own.compiled;
    all->remote += own.remote;
    all->optimized += own.optimized;
    all->optimizer_skipped += own.optimizer_skipped;
    all->shared_hits += own.shared_hits;
    all->shared_misses += own.shared_misses;
    all->shared_errors += own.shared_errors;
    kiln_mutex_unlock(source->mutex);
}

static kiln_result source_fetch(void *user, const kiln_live_load *load, const kiln_shader **out) {
    project_source *source = user;
    const kiln_detached_name *name = load->snapshot;
    const kiln_reporter *reporter = begin_relay(&(relay){0}, source, load->reporter);
    const kiln_job_spec *spec;
    KILN_TRY(kiln_detached_name_find(name, load->value_indices, reporter, &spec));
    kiln_job *job = load->job;
    kiln_job_wait_all(&job, 1, KILN_JOB_FOREVER);
    const kiln_product *product = kiln_job_product(job);
    kiln_builder_advise(source->desc.builder, &(kiln_reporter){add_pending, source});
    if (product->log)
        report_log(source, name, spec, product->log, reporter);
    kiln_result result = product->code
                             ? kiln_detached_name_make_shader(name, load->value_indices, spec, product, reporter, out)
                             : KILN_ERROR_COMPILE;
    if (result == KILN_ERROR_COMPILE)
        kiln_report(reporter, KILN_SEVERITY_NOTE, "build.permutations", KILN_NOWHERE, "in '%s' with %s", name->name,
                    kiln_describe_choice(&(kiln_word_list){0}, &name->shader->entry, load->value_indices));
    count_work(source, job, result != KILN_OK);
    return result;
}

static void source_destroy(void *user) {
    project_source *source = user;
    source->is_stopping = true;
    wake_thread(source);
    kiln_thread_join(source->thread);
    kiln_warm_up_free(&source->warm_up);
    kiln_watcher_destroy(source->watcher);
    kiln_project_snapshot_release(source->snapshot);
    for (size_t i = 0; i < source->substitutes.count; i++)
        free(source->substitutes.entries[i].pointer);
    kiln_material_index_destroy(source->desc.index);
    kiln_table_free(&source->substitutes);
    kiln_table_free(&source->watched);
    kiln_buffer_free(&source->pending_log);
    kiln_mutex_destroy(source->renewing);
    kiln_mutex_destroy(source->mutex);
    kiln_arena_free(&source->arena);
    free(source);
}

static bool is_well_formed(const kiln_project_file *file) {
    return file && file->name && *file->name && !(file->bytes && file->path);
}

static void set_substitute(project_source *source, const kiln_project_file *file) {
    kiln_arena arena = {0};
    const char *name = kiln_path_normal(&arena, kiln_path_join(&arena, source->desc.place.root, file->name));
    kiln_table_entry *entry = kiln_table_insert(&source->substitutes, kiln_span_of(name), NULL);
    free(entry->pointer);
    entry->pointer = NULL;
    if (file->path || file->bytes) {
        kiln_span bytes = {file->bytes, file->size};
        if (file->path)
            bytes = kiln_span_of(kiln_path_absolute(&arena, file->path));
        else if (!file->size)
            bytes = kiln_span_of(file->bytes);
        kiln_substitute *own = entry->pointer = kiln_alloc(1, sizeof *own + bytes.size + 1);
        const char *copy = memcpy(own + 1, bytes.data, bytes.size);
        *own = file->path ? (kiln_substitute){.path = copy} : (kiln_substitute){.bytes = {copy, bytes.size}};
    }
    kiln_arena_free(&arena);
}

static kiln_result locate(project_source *source, const kiln_project_source_desc *desc) {
    kiln_arena *arena = &source->arena;
    kiln_project_place *place = &source->desc.place;
    bool is_given = false;
    for (size_t i = 0; i < desc->file_count; i++)
        is_given |= kiln_text_equal(desc->files[i].name, KILN_PROJECT_FILE);
    const char *root = desc->project
                           ? kiln_path_real(arena, desc->project)
                           : kiln_path_join(arena, kiln_store_folder(source->desc.builder->store), "no-folder");
    if (!is_given || !root || kiln_file_stat(root).kind == KILN_FILE_REGULAR)
        return kiln_project_locate(desc->project, arena, &desc->reporter, place);
    *place =
        (kiln_project_place){kiln_path_normal(arena, desc->project ? desc->project : "."), root, KILN_PROJECT_FILE};
    return KILN_OK;
}

static kiln_result begin(project_source *source, const kiln_project_source_desc *desc) {
    kiln_arena *arena = &source->arena;
    KILN_TRY(locate(source, desc));
    kiln_setting *settings = KILN_ARENA_NEW(arena, kiln_setting, desc->setting_count);
    for (size_t i = 0; i < desc->setting_count; i++)
        settings[i] = (kiln_setting){kiln_arena_text(arena, desc->settings[i].name),
                                     kiln_arena_text(arena, desc->settings[i].value)};
    source->desc.settings = settings;
    source->desc.setting_count = desc->setting_count;
    source->desc.target = desc->target ? kiln_arena_text(arena, desc->target) : NULL;
    source->desc.confined_to = desc->confined_to ? kiln_path_future(arena, desc->confined_to) : NULL;
    for (size_t i = 0; i < desc->file_count; i++)
        set_substitute(source, &desc->files[i]);
    renew(source, false);
    if (desc->no_watch)
        return KILN_OK;
    source->watcher = kiln_watcher_create(NULL);
    source->thread = source->watcher ? kiln_thread_start(watch, source) : NULL;
    return source->thread ? KILN_OK
                          : KILN_FAIL(&desc->reporter, KILN_ERROR_IO, "source.watch", KILN_NOWHERE,
                                      "cannot watch the project: there is no thread or file descriptor left");
}

kiln_result kiln_project_source_create(kiln_builder *builder, const kiln_project_source_desc *their_desc,
                                       const kiln_live_source **out) {
    kiln_project_source_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    bool ok = builder && out && kiln_settings_are_well_formed(desc.settings, desc.setting_count);
    for (size_t i = 0; i < desc.file_count; i++)
        ok = ok && desc.files && is_well_formed(&desc.files[i]);
    if (!ok)
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "source.argument", KILN_NOWHERE,
                         "a source needs a builder, somewhere to put it, settings with no null in them, and files "
                         "that each have a name and either bytes or a path");
    project_source *source = KILN_NEW(project_source, 1);
    source->public = (kiln_live_source){.struct_size = sizeof source->public,
                                        .user = source,
                                        .poll = source_poll,
                                        .open = source_open,
                                        .close = source_close,
                                        .list = source_list,
                                        .start = source_start,
                                        .raise = source_raise,
                                        .release = source_release,
                                        .fetch = source_fetch,
                                        .destroy = source_destroy};
    source->desc = (kiln_project_snapshot_desc){
        .builder = builder, .index = kiln_material_index_create(), .is_stopping = &source->is_stopping};
    source->renewing = kiln_mutex_create();
    source->mutex = kiln_mutex_create();
    kiln_result result = begin(source, &desc);
    if (result)
        source_destroy(source);
    else
        *out = &source->public;
    return result;
}

static project_source *own(const kiln_live_source *source) {
    return source && source->poll == source_poll ? source->user : NULL;
}

void kiln_project_source_refresh(const kiln_live_source *source) {
    project_source *ours = own(source);
    if (!ours)
        return;
    renew_if_edited(ours);
    wake_thread(ours);
}

kiln_result kiln_project_source_set_file(const kiln_live_source *source, const kiln_project_file *file) {
    project_source *ours = own(source);
    if (!ours || !is_well_formed(file))
        return KILN_ERROR_ARGUMENT;
    kiln_mutex_lock(ours->renewing);
    set_substitute(ours, file);
    renew(ours, false);
    kiln_mutex_unlock(ours->renewing);
    wake_thread(ours);
    return KILN_OK;
}

void kiln_project_source_get_stats(const kiln_live_source *source, kiln_build_stats *stats) {
    project_source *ours = own(source);
    if (!ours || !stats)
        return;
    kiln_mutex_lock(ours->mutex);
    kiln_desc_write(stats, &ours->stats, sizeof ours->stats);
    kiln_mutex_unlock(ours->mutex);
}

void kiln_project_source_add_paths(const kiln_live_source *source, kiln_table *paths) {
    project_source *ours = own(source);
    if (!ours)
        return;
    kiln_project_snapshot *snapshot = newest(ours);
    kiln_project_snapshot_add_paths(snapshot, paths);
    kiln_project_snapshot_release(snapshot);
}
