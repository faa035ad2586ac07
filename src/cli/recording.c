#include "cli/command.h"
#include "cli/output.h"
#include "content/store/claims.h"
#include "core/report.h"
#include "core/text.h"
#include "core/words.h"

#include <kiln/recording.h>

static json_t *stage_as_json(const kiln_pipeline_stage *stage) {
    json_t *object = json_object(), *values = json_object();
    for (uint32_t i = 0; i < stage->value_count; i++) {
        json_t *axis = kiln_json_text(stage->values[i].axis);
        kiln_json_set_text(values, json_string_value(axis), stage->values[i].value);
        json_decref(axis);
    }
    kiln_json_set_text(object, "name", stage->name);
    json_object_set_new(object, "values", values);
    json_object_set_new(object, "optional", json_boolean(stage->optional));
    return object;
}

static json_t *item_as_json(const kiln_recorded *item) {
    const kiln_pipeline_state *state = item->state;
    json_t *object = json_object(), *stages = json_array();
    for (uint32_t i = 0; i < state->stage_count; i++)
        json_array_append_new(stages, stage_as_json(&state->stages[i]));
    char *digits = KILN_NEW(char, 2 * state->description_size + 1);
    kiln_to_hex(digits, state->description, state->description_size);
    json_object_set_new(object, "stages", stages);
    kiln_json_set_number(object, "runs", item->runs);
    kiln_json_set_number(object, "first_tick", item->runs ? item->first_tick : 0);
    json_object_set_new(object, "shader_only", json_boolean(item->shader_only));
    kiln_json_set_number(object, "description_format", state->description_format);
    kiln_json_set_text(object, "description", digits);
    free(digits);
    return object;
}

/* As `kiln get` takes it. Recordings come from players' machines, so none of their bytes may steer a terminal. */
static void print_stage(const kiln_pipeline_stage *stage, kiln_arena *arena) {
    kiln_buffer line = {0};
    kiln_add_shell_word(&line, stage->name);
    for (uint32_t i = 0; i < stage->value_count; i++)
        kiln_add_shell_word(&line, kiln_arena_format(arena, "%s=%s", stage->values[i].axis, stage->values[i].value));
    for (size_t i = 0; i < line.size; i++)
        putchar((unsigned char)line.data[i] < ' ' || line.data[i] == 127 ? '?' : line.data[i]);
    puts(stage->optional ? "  (optional)" : "");
    kiln_buffer_free(&line);
}

static void print_items(kiln_recording *recording, kiln_arena *arena) {
    const kiln_recorded *item;
    printf("%10s %6s  %s\n", "FIRST TICK", "RUNS", "STAGES");
    for (size_t i = 0; (item = kiln_recording_get(recording, i)); i++) {
        if (item->runs)
            printf("%10llu %6lu  ", (unsigned long long)item->first_tick, (unsigned long)item->runs);
        else
            printf("%17s  ", "predicted");
        for (uint32_t stage = 0; stage < item->state->stage_count; stage++) {
            printf("%*s", stage ? 19 : 0, "");
            print_stage(&item->state->stages[stage], arena);
        }
    }
}

static void print_result(kiln_arguments *arguments, kiln_recording *recording, json_t *object) {
    const char *output = kiln_option_value(arguments, "--output");
    size_t count = kiln_recording_count(recording);
    if (object)
        kiln_json_set_number(object, "count", count);
    if (object && !output) {
        json_t *items = json_array();
        for (size_t i = 0; i < count; i++)
            json_array_append_new(items, item_as_json(kiln_recording_get(recording, i)));
        json_object_set_new(object, "items", items);
    } else if (!output) {
        print_items(recording, &arguments->arena);
    } else if (!object) {
        printf("Wrote %s with %zu item%s\n", output, count, kiln_plural(count));
    }
}

/* As every command writes: with its folder, and through a link. */
static kiln_result write_file(void *user, const char *path, const void *bytes, size_t size) {
    int *error = user;
    *error = kiln_file_write(path, (kiln_span){bytes, size}, KILN_SURVIVE_POWER_LOSS);
    return *error ? KILN_ERROR_IO : KILN_OK;
}

/* It may be one of the recordings, since it keeps all that they have. */
static kiln_result check_output(const char *output, const kiln_reporter *reporter) {
    kiln_claims claims = {0};
    kiln_result result = kiln_claim_named_output(&claims, output, KILN_OUTPUT_DATA, reporter);
    kiln_claims_free(&claims);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *verb = arguments->operands.items[0], *output = kiln_option_value(arguments, "--output");
    bool merges = kiln_text_equal(verb, "merge");
    if (!merges && !kiln_text_equal(verb, "ls"))
        return kiln_usage_error(arguments, "'%s' is neither ls nor merge", verb);
    if (arguments->operands.count < 2)
        return kiln_usage_error(arguments, "%s takes at least one FILE", verb);
    if (merges != (output != NULL))
        return kiln_usage_error(arguments, "%s",
                                merges ? "say where the joined recording goes, with -o FILE"
                                       : "ls does not take --output");
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_recording *recording = NULL;
    int error = 0;
    kiln_result result = kiln_recording_create(
        KILN_DESC(kiln_recording_desc, .reporter = results.reporter, .writer = {write_file, &error}), &recording);
    for (size_t i = 1; i < arguments->operands.count && !result; i++)
        result = kiln_recording_load(recording, arguments->operands.items[i]);
    if (!result && merges)
        result = check_output(output, &results.reporter);
    if (!result && merges)
        result = kiln_recording_save(recording, output);
    if (error)
        kiln_report(&results.reporter, KILN_SEVERITY_NOTE, "recording.write", KILN_IN_FILE(output), "%s",
                    kiln_os_error_text(error));
    if (!result)
        print_result(arguments, recording, results.object);
    kiln_recording_destroy(recording);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE", "merge: where the joined recording goes; it may be one of them"},
    {0},
};

const kiln_command kiln_recording_command = {
    .name = "recording",
    .operands = "ls|merge FILE...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "List and join the pipelines that runs of a game recorded",
    .examples = "  kiln recording ls level1.rec\n"
                "  kiln recording merge testers/*.rec -o game.rec\n"
                "  kiln build --order-by game.rec --strip-to game.rec\n",
    .options = {options, kiln_json_option},
    .run = run,
};
