#include "pipeline/build/watch.h"

#include "pipeline/build/run.h"
#include "system/path.h"
#include "system/watcher.h"

struct kiln_project_watch {
    kiln_builder *builder;
    kiln_watcher *watcher;
    kiln_inputs inputs; /* Of the last build that found its project. */
    char *manifest;     /* Null unless that succeeded. */
    bool is_due;

    /* During a build. */
    const kiln_build_desc *desc;
    kiln_run run;
    bool is_watching;
};

kiln_project_watch *kiln_project_watch_create(kiln_builder *builder) {
    kiln_watcher *watcher = kiln_watcher_create(NULL);
    if (!watcher)
        return NULL;
    kiln_project_watch *watch = KILN_NEW(kiln_project_watch, 1);
    watch->builder = builder;
    watch->watcher = watcher;
    return watch;
}

void kiln_project_watch_destroy(kiln_project_watch *watch) {
    if (!watch)
        return;
    kiln_watcher_destroy(watch->watcher);
    kiln_inputs_free(&watch->inputs);
    free(watch->manifest);
    free(watch);
}

static void watch_inputs(kiln_project_watch *watch) {
    kiln_run *run = &watch->run;
    kiln_text_list paths = {0};
    const kiln_inputs *lists[] = {&run->inputs, &run->layout};
    for (size_t list = 0; list < KILN_COUNT(lists); list++)
        for (size_t i = 0; i < kiln_inputs_count(lists[list]); i++)
            KILN_PUSH(paths, kiln_inputs_at(lists[list], i)->path);
    KILN_PUSH(paths, kiln_path_join(&run->arena, run->output, KILN_MANIFEST_NAME));
    kiln_watcher_set(watch->watcher, paths.items, paths.count, &run->desc.reporter);
    free(paths.items);
}

/* At the end it looks for itself: the watcher holds back a file that is still being written, and that must not go into
 * the library. */
static bool is_still_wanted(void *user, const kiln_build_progress *progress) {
    kiln_project_watch *watch = user;
    if (!watch->is_watching)
        watch_inputs(watch);
    watch->is_watching = true;
    bool was_told = kiln_watcher_wait(watch->watcher, 0);
    if ((was_told || progress->jobs_done == progress->jobs) && !kiln_run_is_current(&watch->run)) {
        /* An edit may be undone before the next look, and the library would then stay older than both. */
        watch->run.inputs.torn = true;
        watch->is_due |= was_told;
        return false;
    }
    return !watch->desc->progress || watch->desc->progress(watch->desc->user, progress);
}

kiln_result kiln_project_watch_build(kiln_project_watch *watch, const kiln_build_desc *desc, kiln_build_stats *stats) {
    kiln_run *run = &watch->run;
    watch->desc = desc;
    watch->is_watching = watch->is_due = false;
    free(watch->manifest);
    watch->manifest = NULL;
    kiln_result result = kiln_run_begin(run, watch->builder, desc);
    if (result) {
        /* Any report is then worth a try. */
        watch->inputs.torn = true;
    } else {
        run->desc.progress = is_still_wanted;
        run->desc.user = watch;
        result = kiln_run_build(run);
        watch_inputs(watch);
        if (result)
            kiln_inputs_merge(&run->inputs, &run->layout, NULL);
        else
            watch->manifest = kiln_copy_text(kiln_path_join(&run->arena, run->output, KILN_MANIFEST_NAME));
        kiln_inputs_free(&watch->inputs);
        watch->inputs = run->inputs;
        run->inputs = (kiln_inputs){0};
    }
    kiln_desc_write(stats, &run->stats, sizeof run->stats);
    kiln_run_free(run);
    return result;
}

void kiln_project_watch_wait(kiln_project_watch *watch) {
    while (!watch->is_due)
        watch->is_due = kiln_watcher_wait(watch->watcher, UINT32_MAX) &&
                        (!kiln_inputs_unchanged(&watch->inputs, NULL) ||
                         (watch->manifest && kiln_file_stat(watch->manifest).kind == KILN_FILE_MISSING));
}
