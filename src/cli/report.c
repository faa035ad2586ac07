#include "cli/output.h"
#include "cli/progress.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/report/costs.h"
#include "system/path.h"

#define DATA_MARK "KILN_REPORT_DATA"

static json_t *add_object(json_t *data, const char *key) {
    json_t *object = json_object();
    json_array_append_new(json_object_get(data, key), object);
    return object;
}

static void set_cost(json_t *object, const kiln_cost *cost) {
    kiln_json_set_number(object, "bytes", cost->bytes);
    json_object_set_new(object, "ms", json_real((double)cost->compile_ns / 1e6));
}

static void add_maps(json_t *data, const kiln_plan *plan) {
    kiln_table objects = {0}, targets = {0};
    for (size_t i = 0; i < plan->shaders.count; i++) {
        const kiln_planned_shader *shader = plan->shaders.items[i];
        json_t *object = add_object(data, "maps");
        kiln_json_set_text(object, "target", shader->space.entry.target);
        json_object_set_new(object, "names", json_array());
        kiln_table_insert(&objects, (kiln_span){(const char *)&shader, sizeof shader}, NULL)->pointer = object;
        kiln_table_insert(&targets, kiln_span_of(shader->space.entry.target), NULL);
    }
    for (const kiln_planned_name *name = plan->names.items; name < plan->names.items + plan->names.count; name++) {
        json_t *object =
            kiln_table_find(&objects, (kiln_span){(const char *)&name->shader, sizeof name->shader})->pointer;
        kiln_json_set_text(object, "family", name->family);
        json_array_append_new(json_object_get(object, "names"), kiln_json_text(name->name));
    }
    kiln_json_set_number(data, "targets", targets.count);
    kiln_table_free(&objects);
    kiln_table_free(&targets);
}

static void add_cell(json_t *data, const kiln_cost_cell *cell) {
    json_t *object = add_object(data, "cells"), *jobs = json_array();
    kiln_json_set_number(object, "map", cell->shader);
    kiln_json_set_text(object, "factory", cell->factory);
    kiln_json_set_text(object, "pass", cell->pass);
    json_object_set_new(object, "possible", json_real(KILN_MIN(cell->possible, 1e300)));
    kiln_json_set_number(object, "permutations", cell->permutations);
    for (size_t i = 0; i < cell->jobs.count; i++) {
        uint32_t job;
        memcpy(&job, cell->jobs.entries[i].key.data, sizeof job);
        json_array_append_new(jobs, json_integer(job));
    }
    json_object_set_new(object, "jobs", jobs);
}

static json_t *measure(const kiln_run *run) {
    kiln_costs costs = kiln_costs_measure(run);
    json_t *data = json_pack("{s:[], s:[], s:[], s:[], s:[], s:[]}", "maps", "cells", "job_shaders", "shaders",
                             "choices", "idle_axes");
    kiln_json_set_text(data, "project", kiln_path_name(run->place.root));
    add_maps(data, &run->plan);
    for (size_t i = 0; i < costs.cells.count; i++)
        if (costs.cells.items[i].possible > 0)
            add_cell(data, &costs.cells.items[i]);
    for (size_t i = 0; i < run->plan.jobs.count; i++)
        json_array_append_new(json_object_get(data, "job_shaders"), json_integer(costs.job_shaders[i]));
    for (size_t i = 0; i < costs.shaders.count; i++)
        set_cost(add_object(data, "shaders"), &costs.shaders.items[i]);
    for (size_t i = 0; i < costs.choices.count; i++) {
        const kiln_cost_choice *choice = &costs.choices.items[i];
        json_t *object = add_object(data, "choices");
        kiln_json_set_text(object, "kind", choice->kind);
        kiln_json_set_text(object, "of", choice->owner);
        kiln_json_set_text(object, "name", choice->name);
        kiln_json_set_text(object, "value", choice->value);
        kiln_json_set_number(object, "shaders", choice->cost.shaders);
        set_cost(object, &choice->cost);
    }
    for (size_t i = 0; i < costs.axes.count; i++) {
        const kiln_cost_axis *axis = &costs.axes.items[i];
        if (!axis->varies || axis->matters)
            continue;
        json_t *object = add_object(data, "idle_axes");
        kiln_json_set_text(object, "of", axis->owner);
        kiln_json_set_text(object, "name", axis->name);
        json_object_set_new(object, "deferred", json_boolean(axis->is_deferred));
    }
    kiln_costs_free(&costs);
    return data;
}

/* With no '<' in it, no name can end the script that holds the data. */
static int add_escaped(const char *text, size_t size, void *page) {
    for (size_t i = 0; i < size; i++)
        kiln_buffer_add(page, text[i] == '<' ? "\\u003c" : text + i, text[i] == '<' ? 6 : 1);
    return 0;
}

static kiln_result write_page(const json_t *data, const char *path, const kiln_reporter *reporter) {
    const char *text = kiln_report_files[0].text, *mark = strstr(text, DATA_MARK);
    kiln_buffer page = {0};
    kiln_buffer_add(&page, text, (size_t)(mark - text));
    json_dump_callback(data, add_escaped, &page, JSON_COMPACT | JSON_REAL_PRECISION(15));
    kiln_buffer_add_text(&page, mark + strlen(DATA_MARK));
    int error = kiln_file_write(path, kiln_buffer_span(&page), KILN_SURVIVE_KILL);
    kiln_buffer_free(&page);
    return error ? KILN_FAIL(reporter, KILN_ERROR_IO, "report.write", KILN_IN_FILE(path), "cannot write it: %s",
                             kiln_os_error_text(error))
                 : KILN_OK;
}

static kiln_result check_output(const kiln_run *run, const char *output) {
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, &run->inputs);
    kiln_result result = kiln_claim_named_output(&claims, output, KILN_OUTPUT_DATA, &run->desc.reporter);
    kiln_claims_free(&claims);
    return result;
}

static kiln_result compile(kiln_run *run, const char *output) {
    kiln_result result = kiln_run_plan(run);
    if (!result)
        result = check_output(run, output);
    if (result)
        return result;
    result = kiln_run_compile(run);
    kiln_run_report(run);
    kiln_builder_flush(run->builder, &run->desc.reporter);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_progress_view view = kiln_progress_view_create();
    kiln_build_desc desc = {.project = arguments->operands.count ? arguments->operands.items[0] : NULL,
                            .progress = kiln_progress_show,
                            .user = &view};
    kiln_builder_desc builder_desc = {0};
    const char *output = kiln_option_value(arguments, "--output");
    if (!kiln_read_selection_options(arguments, &desc) || !kiln_read_cache_options(arguments, &builder_desc) ||
        !kiln_option_number(arguments, "--jobs", 1024, &builder_desc.worker_count))
        return KILN_EXIT_USAGE;
    if (!output && !kiln_option_value(arguments, "--json"))
        return kiln_usage_error(arguments, "say where the page goes, with -o FILE.html");

    kiln_results results;
    kiln_results_begin(&results, arguments);
    results.before_diagnostic = kiln_progress_clear;
    results.user = &view;
    builder_desc.reporter = desc.reporter = results.reporter;
    kiln_builder *builder = NULL;
    kiln_run build = {0};
    kiln_result result = kiln_builder_create(&builder_desc, &builder);
    if (!result)
        result = kiln_run_begin(&build, builder, &desc);
    if (!result)
        result = compile(&build, output);
    kiln_progress_clear(&view);
    json_t *data = result ? NULL : measure(&build);
    if (data && output)
        result = write_page(data, output, &results.reporter);
    if (data && results.object)
        json_object_update(results.object, data);
    else if (!result)
        printf("Wrote %s\n", output);
    json_decref(data);
    kiln_run_free(&build);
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
