#include "pipeline/build/watch.h"

#include "pipeline/build/build.h"
#include "pipeline/plan/shader_maps.h"
#include "system/path.h"
#include "system/watcher.h"

struct kiln_project_watch {
    kiln_builder *builder;
    kiln_watcher *watcher;
    kiln_inputs inputs; /* Of the last build that found its project. */
    char *manifest;     /* Null unless that succeeded. */
    bool is_due;
};

/* One build. */
typedef struct attempt {
    kiln_project_watch *watch;
    kiln_build_request request;
    kiln_build_inputs inputs;
    const char *manifest;
    bool is_watching;
} attempt;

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

static void watch_inputs(const attempt *a) {
    kiln_text_list paths = {0};
    const kiln_inputs *lists[] = {&a->inputs.files, &a->inputs.layout};
    for (size_t list = 0; list < KILN_COUNT(lists); list++)
        for (size_t i = 0; i < kiln_inputs_count(lists[list]); i++)
            KILN_PUSH(paths, kiln_inputs_at(lists[list], i)->path);
    KILN_PUSH(paths, a->manifest);
    kiln_watcher_set(a->watch->watcher, paths.items, paths.count, &a->request.desc.reporter);
    free(paths.items);
}

/* Files that the project's patterns do not match make no difference. */
static bool is_current(kiln_build_inputs *inputs) {
    kiln_shader_maps_list_again(&inputs->plan);
    return kiln_inputs_unchanged(&inputs->files, NULL);
}

/* At the end it looks for itself: the watcher holds back a file that is still being written, and that must not go into
 * the library. */
static bool is_still_wanted(void *user, const kiln_build_progress *progress) {
    attempt *a = user;
    if (!a->is_watching)
        watch_inputs(a);
    a->is_watching = true;
    bool was_told = kiln_watcher_wait(a->watch->watcher, 0);
    if ((was_told || progress->jobs_done == progress->jobs) && !is_current(&a->inputs)) {
        /* An edit may be undone before the next look, and the library would then stay older than both. */
        a->inputs.files.torn = true;
        a->watch->is_due |= was_told;
        return false;
    }
    return !a->request.desc.progress || a->request.desc.progress(a->request.desc.user, progress);
}

kiln_result kiln_project_watch_build(kiln_project_watch *watch, const kiln_build_desc *desc, kiln_build_stats *stats) {
    attempt a = {.watch = watch};
    kiln_build_stats own = {0};
    watch->is_due = false;
    free(watch->manifest);
    watch->manifest = NULL;
    kiln_result result = kiln_build_request_read(watch->builder, desc, &a.request);
    if (result) {
        /* Any report is then worth a try. */
        watch->inputs.torn = true;
    } else {
        a.manifest = kiln_path_join(&a.request.arena, a.request.desc.output, KILN_MANIFEST_NAME);
        a.request.compile.progress = is_still_wanted;
        a.request.compile.user = &a;
        result = kiln_build_run(&a.request, &a.inputs, &own);
        watch_inputs(&a);
        if (result)
            kiln_inputs_merge(&a.inputs.files, &a.inputs.layout, NULL);
        else
            watch->manifest = kiln_copy_text(a.manifest);
        kiln_inputs_free(&watch->inputs);
        watch->inputs = a.inputs.files;
        a.inputs.files = (kiln_inputs){0};
    }
    kiln_desc_write(stats, &own, sizeof own);
    kiln_build_inputs_free(&a.inputs);
    kiln_build_request_free(&a.request);
    return result;
}

void kiln_project_watch_wait(kiln_project_watch *watch) {
    while (!watch->is_due)
        watch->is_due = kiln_watcher_wait(watch->watcher, UINT32_MAX) &&
                        (!kiln_inputs_unchanged(&watch->inputs, NULL) ||
                         (watch->manifest && kiln_file_stat(watch->manifest).kind == KILN_FILE_MISSING));
}
