#include "cli/farm_options.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/project/project.h"
#include "system/thread.h"

enum {
    MOST_WORKERS = 1024,
    LONGEST_TIMEOUT_S = 86400
};

static void print_row(uint64_t count, const char *noun, const char *remark, uint64_t saved) {
    int width = printf("%10llu %s%s", (unsigned long long)count, noun, kiln_plural(count));
    if (saved)
        printf("%*s%llu %s", KILN_MAX(29 - width, 1), "", (unsigned long long)saved, remark);
    putchar('\n');
}

static uint64_t less(uint64_t a, uint64_t b) {
    return a > b ? a - b : 0;
}

static void print_summary(const kiln_build_stats *stats, const char *library, double seconds, kiln_arena *arena) {
    const char *size = kiln_size_text(arena, stats->library_bytes);
    if (stats->up_to_date) {
        printf("%s is up to date: %llu permutation%s, %llu shader%s, %s\n", library,
               (unsigned long long)stats->permutations, kiln_plural(stats->permutations),
               (unsigned long long)stats->shaders, kiln_plural(stats->shaders), size);
        return;
    }
    uint64_t new_jobs = less(stats->jobs, stats->cached);
    print_row(stats->permutations, "permutation", "", 0);
    print_row(stats->jobs, "job", "saved by axes that the source cannot consult",
              less(stats->permutations, stats->jobs));
    if (stats->cached)
        print_row(new_jobs, "new job", "saved by the cache", stats->cached);
    print_row(stats->compiled, "compile", "saved by equal preprocessed tokens", less(new_jobs, stats->compiled));
    if (stats->optimized || stats->optimizer_skipped)
        print_row(stats->optimized, "optimiser run", "saved by equal unoptimised modules", stats->optimizer_skipped);
    print_row(stats->shaders, "shader", "saved by equal results", less(stats->jobs, stats->shaders));
    if (stats->shader_maps)
        print_row(stats->shader_maps, "shader map", "", 0);
    if (stats->remote)
        printf("%10llu compiled on the farm\n", (unsigned long long)stats->remote);
    if (stats->shared_hits || stats->shared_misses)
        printf("%10llu found in the shared cache, and %llu missed (%llu through faults)\n",
               (unsigned long long)stats->shared_hits, (unsigned long long)stats->shared_misses,
               (unsigned long long)stats->shared_errors);
    if (stats->checked)
        printf("%10llu checked against a plain compile, with no difference\n", (unsigned long long)stats->checked);
    printf("Built %s (%s) in %.2f s\n", library, size, seconds);
}

static void add_json(json_t *object, const kiln_build_stats *stats, const char *library, double seconds) {
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"permutations", stats->permutations},
        {"jobs", stats->jobs},
        {"cached", stats->cached},
        {"preprocessed", stats->preprocessed},
        {"compiled", stats->compiled},
        {"remote", stats->remote},
        {"optimized", stats->optimized},
        {"optimizer_skipped", stats->optimizer_skipped},
        {"shaders", stats->shaders},
        {"shader_maps", stats->shader_maps},
        {"failed", stats->failed},
        {"warnings", stats->warnings},
        {"checked", stats->checked},
        {"library_bytes", stats->library_bytes},
        {"chunks", stats->chunks},
        {"chunks_packed", stats->chunks_packed},
        {"shared_hits", stats->shared_hits},
        {"shared_misses", stats->shared_misses},
        {"shared_errors", stats->shared_errors},
    };
    for (size_t i = 0; i < KILN_COUNT(counts); i++)
        kiln_json_set_number(object, counts[i].key, counts[i].count);
    kiln_json_set_text(object, "library", library);
    json_object_set_new(object, "up_to_date", json_boolean(stats->up_to_date));
    json_object_set_new(object, "seconds", json_real(seconds));
}

static kiln_exit run(kiln_arguments *arguments) {
    uint64_t started = kiln_clock_ns();
    kiln_progress_view view = kiln_progress_view_create();
    kiln_builder_desc builder_desc = {0};
    kiln_build_desc desc = {.project = arguments->operands.count ? arguments->operands.items[0] : NULL,
                            .output = kiln_option_value(arguments, "--output"),
                            .depfile = kiln_option_value(arguments, "--depfile"),
                            .depfile_target = kiln_option_value(arguments, "--depfile-target"),
                            .keep_going = kiln_option_value(arguments, "--keep-going"),
                            .check = kiln_option_value(arguments, "--check"),
                            .release = kiln_option_value(arguments, "--release"),
                            .rebalance = kiln_option_value(arguments, "--rebalance"),
                            .locked = kiln_option_value(arguments, "--locked"),
                            .axes_header = kiln_option_value(arguments, "--axes-header"),
                            .files_folder = kiln_option_value(arguments, "--files"),
                            .headers_folder = kiln_option_value(arguments, "--headers"),
                            .depfile_outputs = kiln_option_value(arguments, "--depfile-outputs"),
                            .progress = kiln_progress_show,
                            .user = &view};
    uint32_t timeout_s = 0;
    if (!kiln_read_selection_options(arguments, &desc) || !kiln_read_cache_options(arguments, &builder_desc) ||
        !kiln_read_farm_options(arguments, &builder_desc) ||
        !kiln_option_number(arguments, "--jobs", MOST_WORKERS, &builder_desc.worker_count) ||
        !kiln_option_number(arguments, "--timeout", LONGEST_TIMEOUT_S, &timeout_s))
        return KILN_EXIT_USAGE;
    if (desc.depfile_target && !desc.depfile)
        return kiln_usage_error(arguments, "--depfile-target needs --depfile");
    builder_desc.timeout_ms = 1000 * timeout_s;

    kiln_results results;
    kiln_results_begin(&results, arguments);
    results.before_diagnostic = kiln_progress_clear;
    results.user = &view;
    builder_desc.reporter = desc.reporter = results.reporter;
    kiln_builder *builder = NULL;
    kiln_build_stats stats = {0};
    kiln_project_place place;
    kiln_result result = kiln_project_locate(desc.project, &arguments->arena, &results.reporter, &place);
    if (!result && !desc.output)
        desc.output = kiln_project_default_output(&place, &arguments->arena);
    if (!result)
        result = kiln_builder_create(&builder_desc, &builder);
    if (!result)
        result = kiln_build_project(builder, &desc, &stats);
    kiln_builder_destroy(builder);
    kiln_progress_clear(&view);

    double seconds = (double)(kiln_clock_ns() - started) / 1e9;
    if (stats.failed)
        fprintf(stderr, "kiln: %llu of %llu permutation%s failed; %s was left as it was\n",
                (unsigned long long)stats.failed, (unsigned long long)stats.permutations,
                kiln_plural(stats.permutations), desc.output);
    if (results.object)
        add_json(results.object, &stats, desc.output, seconds);
    else if (!result)
        print_summary(&stats, desc.output, seconds, &arguments->arena);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "LIB", "The library's folder (default: build/shaders in the project)"},
    {"--jobs", "-j", "N", "Worker processes (default: one for each core)"},
    {"--keep-going", "-k", NULL, "Compile every shader, even after one has failed"},
    {"--check", NULL, NULL, "Also compile every permutation the plain way, and fail on any difference"},
    {"--release", NULL, NULL, "Pack as small as can be, which takes longer"},
    {"--rebalance", NULL, NULL, "Let families move between chunks, to even them out"},
    {"--locked", NULL, NULL, "Fail instead of changing the layout file"},
    {"--timeout", NULL, "SECONDS", "After which a compile counts as hung (default: 120)"},
    {"--axes-header", NULL, "FILE", "Also write each shader's axes as C enums"},
    {"--files", NULL, "DIR", "Also write each permutation as a file"},
    {"--headers", NULL, "DIR", "Also write each permutation as a C array"},
    {"--depfile", NULL, "FILE", "Write what the library depends on, for make or ninja"},
    {"--depfile-target", NULL, "FILE", "The target that it names (default: LIB)"},
    {"--depfile-outputs", NULL, NULL, "List loose files and headers in it too; for make, not ninja"},
    {0},
};

const kiln_command kiln_build_command = {
    .name = "build",
    .operands = "[PROJECT]",
    .most_operands = 1,
    .summary = "Compile a project's permutations into a library",
    .examples = "  kiln build                               the kiln.yaml in this folder\n"
                "  kiln build game -o out/shaders -j 8\n"
                "  kiln build --only 'post/*' --set fp16=false\n",
    .options = {options, kiln_selection_options, kiln_cache_options, kiln_farm_options, kiln_json_option},
    .run = run,
};
