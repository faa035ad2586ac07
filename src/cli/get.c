#include "cli/library_options.h"
#include "core/report.h"
#include "core/text.h"

static json_t *reflected_json(const kiln_reflected *item) {
    json_t *object = json_object();
    kiln_json_set_text(object, "kind", kiln_reflected_kind_name(item->kind));
    kiln_json_set_text(object, "name", item->name);
    kiln_json_set_text(object, "type", item->type);
    kiln_json_set_number(object, "set", item->set);
    kiln_json_set_number(object, "binding", item->binding);
    kiln_json_set_number(object, "count", item->count);
    kiln_json_set_number(object, "offset", item->offset);
    kiln_json_set_number(object, "size", item->size);
    return object;
}

static void add_json(json_t *object, const kiln_shader *shader) {
    kiln_json_set_text(object, "entry", shader->entry);
    kiln_json_set_text(object, "stage", kiln_stage_name(shader->stage));
    kiln_json_set_text(object, "env", kiln_environment_name(shader->environment));
    kiln_json_set_text(object, "format", kiln_code_format_name(shader->format));
    kiln_json_set_number(object, "bytes", shader->code_size);
    json_t *constants = json_array();
    for (uint32_t i = 0; i < shader->specialization_count; i++)
        json_array_append_new(constants, json_pack("{s:I, s:I}", "id", (json_int_t)shader->specializations[i].id,
                                                   "value", (json_int_t)shader->specializations[i].value));
    json_object_set_new(object, "specializations", constants);
    if (!shader->has_reflection)
        return;
    json_t *items = json_array();
    for (uint32_t i = 0; i < shader->reflected_count; i++)
        json_array_append_new(items, reflected_json(&shader->reflected[i]));
    json_object_set_new(object, "reflection", items);
    const uint32_t *size = shader->group_size;
    json_object_set_new(object, "group_size",
                        json_pack("[I, I, I]", (json_int_t)size[0], (json_int_t)size[1], (json_int_t)size[2]));
}

static kiln_result check_output(kiln_arguments *arguments, const kiln_shader *shader, const char *path,
                                const kiln_reporter *reporter) {
    kiln_claims claims = {0};
    kiln_claim_library(&claims, arguments->operands.items[0]);
    size_t count;
    const char **patches = kiln_option_values(arguments, "--patch", &count);
    for (size_t i = 0; i < count; i++)
        kiln_claims_add(&claims, patches[i], false);
    bool is_binary =
        shader->format == KILN_CODE_SPIRV || shader->format == KILN_CODE_DXIL || shader->format == KILN_CODE_DXBC;
    kiln_output_kind kind =
        is_binary || kiln_option_value(arguments, "--debug") ? KILN_OUTPUT_DATA : KILN_OUTPUT_SOURCE;
    kiln_result result = kiln_claim_named_output(&claims, path, kind, reporter);
    kiln_claims_free(&claims);
    return result;
}

static kiln_result write_code(const kiln_shader *shader, const char *path, const kiln_reporter *reporter) {
    if (kiln_text_equal(path, "-")) {
        fwrite(shader->code, 1, shader->code_size, stdout);
        return KILN_OK;
    }
    int error = kiln_file_write(path, (kiln_span){shader->code, shader->code_size}, KILN_SURVIVE_KILL);
    return error ? KILN_FAIL(reporter, KILN_ERROR_IO, "get.write", KILN_IN_FILE(path), "cannot write it: %s",
                             kiln_os_error_text(error))
                 : KILN_OK;
}

static void ignore_diagnostic(void *user, const kiln_diagnostic *diagnostic) {
    (void)user;
    (void)diagnostic;
}

static bool has_entry(const kiln_library *library, const kiln_library_entry *like) {
    const kiln_library_entry *found;
    kiln_shader_query query = {.name = like->name, .target = like->target, .reporter.report = ignore_diagnostic};
    return kiln_library_find_entry(library, &query, &found) != KILN_ERROR_NOT_FOUND;
}

static kiln_result fetch_debug_data(const kiln_library *library, const kiln_shader_query *query,
                                    const kiln_shader **out) {
    const kiln_library_entry *entry;
    kiln_library *debug = NULL;
    kiln_result result = kiln_library_find_entry(library, query, &entry);
    if (!result)
        result = kiln_library_open_debug(library, true, &debug);
    /* Merged debug data lacks the names of a library that brought none. */
    bool is_absent = !result && !has_entry(debug, entry);
    if (!result && !is_absent)
        result = kiln_library_fetch(debug, query, out);
    kiln_library_close(debug);
    if (is_absent || (!result && !(*out)->code_size))
        return KILN_FAIL(&query->reporter, KILN_ERROR_NOT_FOUND, "library.no-debug", KILN_NOWHERE,
                         "this permutation of '%s' was built without debug data", query->name);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char **operands = arguments->operands.items, *output = kiln_option_value(arguments, "--output");
    kiln_shader_query query = {.name = operands[1],
                               .target = kiln_option_value(arguments, "--target"),
                               .value_count = arguments->operands.count - 2};
    query.values = kiln_split_pairs(arguments, operands + 2, query.value_count);
    if (!query.values)
        return KILN_EXIT_USAGE;
    bool wants_json = kiln_option_value(arguments, "--json");
    if (!output && !wants_json)
        return kiln_usage_error(arguments, "say where the shader goes, with -o FILE");
    if (output && wants_json && kiln_text_equal(output, "-"))
        return kiln_usage_error(arguments, "the shader and the JSON cannot both go to standard output");

    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_library *library;
    const kiln_shader *shader = NULL;
    query.reporter = results.reporter;
    kiln_result result = kiln_open_library_operand(arguments, &results.reporter, &library);
    if (!result)
        result = kiln_option_value(arguments, "--debug") ? fetch_debug_data(library, &query, &shader)
                                                         : kiln_library_fetch(library, &query, &shader);
    if (!result && output && !kiln_text_equal(output, "-"))
        result = check_output(arguments, shader, output, &results.reporter);
    if (!result && output)
        result = write_code(shader, output, &results.reporter);
    if (!result && results.object)
        add_json(results.object, shader);
    kiln_shader_release(shader);
    kiln_library_close(library);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE", "Where the code goes; - for standard output"},
    {"--target", NULL, "NAME", "Needed when the library has several"},
    {"--debug", NULL, NULL, "Its debug data instead: a PDB, or the module with names and lines"},
    {0},
};

const kiln_command kiln_get_command = {
    .name = "get",
    .operands = "LIB NAME [AXIS=VALUE ...] -o FILE",
    .fewest_operands = 2,
    .most_operands = SIZE_MAX,
    .summary = "Take one permutation out of a library",
    .examples = "  kiln get build/shaders blur RADIUS=4 HDR=1 -o blur.spv     axes left out take their first value\n"
                "  kiln get build/shaders blur --json                         entry point, stage and reflection\n",
    .options = {options, kiln_patch_option, kiln_json_option},
    .run = run,
};
