#include "fuzz.h"

#include "pipeline/plan/chunk_settings.h"
#include "pipeline/plan/planner.h"

#include <kiln/material.h>

/* NOLINTBEGIN(bugprone-reserved-identifier) */
kiln_result __wrap_kiln_toolbox_find(kiln_toolbox *toolbox, const kiln_external_request *request, kiln_inputs *inputs,
                                     const kiln_reporter *reporter, const kiln_external **out);
/* NOLINTEND(bugprone-reserved-identifier) */

/* Whatever program an input names is found, and none is run. */
kiln_result __wrap_kiln_toolbox_find(kiln_toolbox *toolbox, const kiln_external_request *request, kiln_inputs *inputs,
                                     const kiln_reporter *reporter, const kiln_external **out) {
    (void)toolbox, (void)request, (void)inputs, (void)reporter;
    static const kiln_external external = {
        .path = "compiler", .version = "1.8", .library = "", .host = "", .own_folder = ""};
    *out = &external;
    return KILN_OK;
}

static void check_material_data(kiln_span data) {
    const kiln_material *material;
    FUZZ_CHECK(!kiln_material_read(KILN_DESC(kiln_material_desc, .data = data.data, .size = data.size), &material));
    kiln_material_release(material);
}

bool fuzz_plan(void) {
    kiln_tool worker = {.version = "2023.2"};
    kiln_toolbox *toolbox = kiln_toolbox_create(NULL, &worker);
    kiln_project_place place = {.shown_folder = ".", .root = FUZZ_ROOT, .file = KILN_PROJECT_FILE};
    kiln_inputs inputs = {0};
    kiln_plan_desc desc = {&place, .toolbox = toolbox, .inputs = &inputs, .reporter = &fuzz_reporter};
    kiln_plan plan;
    kiln_chunk_settings chunks = {0};
    bool planned = fuzz_verdict(!kiln_plan_create(&desc, &(kiln_selection){0}, &plan) &&
                                !kiln_chunk_settings_read(&plan, &chunks));
    for (size_t i = 0; planned && i < plan.names.count; i++)
        if (plan.names.items[i].data.size)
            check_material_data(plan.names.items[i].data);
    kiln_chunk_settings_free(&chunks);
    kiln_plan_free(&plan);
    kiln_inputs_free(&inputs);
    kiln_toolbox_destroy(toolbox);
    return planned;
}
