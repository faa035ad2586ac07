#include "cli/output.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/project/project.h"
#include "system/thread.h"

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

static kiln_exit run(kiln_arguments *arguments) {
    uint64_t started = kiln_clock_ns();
    kiln_builder_desc builder_desc;
    kiln_build_desc desc;
    if (!kiln_read_build_options(arguments, &builder_desc, &desc))
        return KILN_EXIT_USAGE;

    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_progress_view view;
    kiln_progress_view_begin(&view, &results, &desc);
    builder_desc.reporter = results.reporter;
    kiln_builder *builder = NULL;
    kiln_build_stats stats = {0};
    kiln_project_place place;
    kiln_result result = kiln_project_locate(desc.project, &arguments->arena, &results.reporter, &place);
    const char *library = desc.output;
    if (!result && !library)
        library = kiln_project_default_output(&place, &arguments->arena);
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
                kiln_plural(stats.permutations), library);
    if (results.object)
        kiln_json_set_build(results.object, &stats, library, seconds);
    else if (!result)
        print_summary(&stats, library, seconds, &arguments->arena);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_build_command = {
    .name = "build",
    .operands = "[PROJECT]",
    .most_operands = 1,
    .summary = "Compile a project's permutations into a library",
    .examples = "  kiln build                               the kiln.yaml in this folder\n"
                "  kiln build game -o out/shaders -j 8\n"
                "  kiln build --only 'post/*' --set fp16=false\n",
    .options = {kiln_build_options, kiln_selection_options, kiln_cache_options, kiln_farm_options, kiln_json_option},
    .run = run,
};
