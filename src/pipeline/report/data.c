#include "pipeline/report/costs.h"

#include "content/store/claims.h"
#include "pipeline/build/request.h"
#include "pipeline/material/builtin.h"
#include "pipeline/report/json.h"
#include "system/path.h"

/* The page, with DATA_MARK where its JSON goes. */
extern const kiln_embedded_file kiln_report_files[];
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
        kiln_table_add(&targets, kiln_span_of(shader->space.entry.target));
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

static json_t *measure(const kiln_plan *plan, kiln_job *const *jobs) {
    kiln_costs costs = kiln_costs_measure(plan, jobs);
    json_t *data = json_pack("{s:[], s:[], s:[], s:[], s:[], s:[]}", "maps", "cells", "job_shaders", "shaders",
                             "choices", "idle_axes");
    kiln_json_set_text(data, "project", kiln_path_name(plan->place->root));
    add_maps(data, plan);
    for (size_t i = 0; i < costs.cells.count; i++)
        if (costs.cells.items[i].possible > 0)
            add_cell(data, &costs.cells.items[i]);
    for (size_t i = 0; i < plan->jobs.count; i++)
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

static kiln_result check_output(const kiln_inputs *inputs, const char *path, const kiln_reporter *reporter) {
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, inputs);
    kiln_result result = kiln_claim_named_output(&claims, path, KILN_OUTPUT_DATA, reporter);
    kiln_claims_free(&claims);
    return result;
}

kiln_result kiln_cost_report_create(kiln_builder *builder, const kiln_build_desc *desc, const char *path,
                                    json_t **data) {
    kiln_build_request request;
    kiln_inputs inputs = {0};
    kiln_plan plan = {0};
    kiln_job **jobs = NULL;
    kiln_result result = kiln_build_request_read(builder, desc, &request);
    if (!result)
        result = kiln_build_request_plan(&request, &inputs, &plan);
    if (!result)
        result = check_output(&inputs, path, &desc->reporter);
    if (!result) {
        result = kiln_compile_plan(&request.compile, &plan, &jobs, &(kiln_build_stats){0});
        kiln_report_jobs(&plan, jobs);
        kiln_builder_flush(builder, &desc->reporter);
    }
    *data = result ? NULL : measure(&plan, jobs);
    if (*data && path)
        result = write_page(*data, path, &desc->reporter);
    kiln_release_jobs(&plan, jobs);
    kiln_plan_free(&plan);
    kiln_inputs_free(&inputs);
    kiln_build_request_free(&request);
    return result;
}
