#include "cli/output.h"
#include "cli/project_options.h"
#include "pipeline/report/costs.h"

static kiln_exit run(kiln_arguments *arguments) {
    kiln_build_desc desc = {.project = arguments->operands.count ? arguments->operands.items[0] : NULL};
    kiln_builder_desc builder_desc = {0};
    const char *output = kiln_option_value(arguments, "--output");
    if (!kiln_read_selection_options(arguments, &desc) || !kiln_read_cache_options(arguments, &builder_desc) ||
        !kiln_option_number(arguments, "--jobs", 1024, &builder_desc.worker_count))
        return KILN_EXIT_USAGE;
    if (!output && !kiln_option_value(arguments, "--json"))
        return kiln_usage_error(arguments, "say where the page goes, with -o FILE.html");

    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_progress_view view;
    kiln_progress_view_begin(&view, &results, &desc);
    builder_desc.reporter = results.reporter;
    kiln_builder *builder = NULL;
    json_t *data = NULL;
    kiln_result result = kiln_builder_create(&builder_desc, &builder);
    if (!result)
        result = kiln_cost_report_create(builder, &desc, output, &data);
    kiln_progress_clear(&view);
    if (data && results.object)
        json_object_update(results.object, data);
    else if (!result)
        printf("Wrote %s\n", output);
    json_decref(data);
    kiln_builder_destroy(builder);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE.html", "The page to write"},
    {"--jobs", "-j", "N", "Worker processes for what the cache lacks (default: one for each core)"},
    {0},
};

const kiln_command kiln_report_command = {
    .name = "report",
    .operands = "[PROJECT]",
    .most_operands = 1,
    .summary = "Write a page that shows where the shaders come from and what they cost",
    .examples = "  kiln report -o report.html\n",
    .options = {options, kiln_selection_options, kiln_cache_options, kiln_json_option},
    .run = run,
};
