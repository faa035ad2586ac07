#include "pipeline/build/watch.h"

#include "cli/command.h"
#include "cli/output.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/project/project.h"
#include "system/path.h"
#include "system/thread.h"

static void print_outcome(const kiln_build_stats *stats, kiln_result result, const char *library, double seconds) {
    kiln_arena arena = {0};
    if (result)
        printf("Failed; %s is as it was\n", library);
    else if (stats->up_to_date)
        printf("%s is up to date\n", library);
    else
        printf("Built %s (%s, %llu compile%s) in %.2f s\n", library, kiln_size_text(&arena, stats->library_bytes),
               (unsigned long long)stats->compiled, kiln_plural(stats->compiled), seconds);
    kiln_arena_free(&arena);
}

/* False once nobody reads what it prints. */
static bool build_once(const kiln_arguments *arguments, kiln_project_watch *watch, kiln_build_desc desc,
                       const char *library) {
    uint64_t started = kiln_clock_ns();
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_progress_view view;
    kiln_progress_view_begin(&view, &results, &desc);
    kiln_build_stats stats = {0};
    kiln_result result = kiln_project_watch_build(watch, &desc, &stats);
    kiln_progress_clear(&view);
    double seconds = (double)(kiln_clock_ns() - started) / 1e9;
    if (result != KILN_ERROR_CANCELLED && results.object) {
        json_object_set_new(results.object, "ok", json_boolean(!result));
        kiln_json_set_build(results.object, &stats, library, seconds);
        json_dumpf(results.object, stdout, JSON_REAL_PRECISION(6));
        putchar('\n');
    } else if (result != KILN_ERROR_CANCELLED) {
        print_outcome(&stats, result, library, seconds);
    }
    json_decref(results.object);
    return fflush(stdout) == 0;
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_builder_desc builder_desc;
    kiln_build_desc desc;
    if (!kiln_read_build_options(arguments, &builder_desc, &desc))
        return KILN_EXIT_USAGE;
    kiln_reporter reporter = builder_desc.reporter = kiln_stderr_reporter();
    kiln_project_place place;
    kiln_builder *builder;
    if (kiln_project_locate(desc.project, &arguments->arena, &reporter, &place) ||
        kiln_builder_create(&builder_desc, &builder))
        return KILN_EXIT_FAILED;
    const char *library = desc.output ? desc.output : kiln_project_default_output(&place, &arguments->arena);
    kiln_project_watch *watch = kiln_project_watch_create(builder);
    if (watch)
        fprintf(stderr, "Watching %s; Ctrl-C stops\n",
                kiln_path_join(&arguments->arena, place.shown_folder, place.file));
    else
        kiln_report(&reporter, KILN_SEVERITY_ERROR, "source.watch", KILN_NOWHERE,
                    "cannot watch the project: there is no file descriptor left");
    while (watch && build_once(arguments, watch, desc, library))
        kiln_project_watch_wait(watch);
    kiln_project_watch_destroy(watch);
    kiln_builder_destroy(builder);
    return KILN_EXIT_FAILED;
}

const kiln_command kiln_watch_command = {
    .name = "watch",
    .operands = "[PROJECT]",
    .most_operands = 1,
    .summary = "Build again whenever a file is saved, until stopped",
    .examples = "  kiln watch\n"
                "  kiln watch game -o out/shaders --json    one line of JSON for each build\n",
    .options = {kiln_build_options, kiln_selection_options, kiln_cache_options, kiln_farm_options, kiln_json_option},
    .run = run,
};
