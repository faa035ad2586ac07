#include "pipeline/build/explain.h"
#include "cli/output.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "core/words.h"
#include "runtime/library/query.h"
#include "system/path.h"

typedef struct explainer {
    kiln_build_request request;
    kiln_plan plan;
    kiln_changes changes;
    json_t *items; /* Null without --json. */
    const kiln_planned_shader *shader;
    bool prints_hlsl;
    bool *listed; /* For each job, with --distinct. */
} explainer;

/* Null without --json. */
static json_t *add_item(explainer *e) {
    if (!e->items)
        return NULL;
    json_t *item = json_object();
    kiln_json_set_text(item, "name", e->shader->space.entry.name);
    kiln_json_set_text(item, "target", e->shader->space.entry.target);
    json_array_append_new(e->items, item);
    return item;
}

/* Under `key` of the item, or else as lines. Frees them. */
static void show_reasons(kiln_table *reasons, json_t *item, const char *key, const char *prefix) {
    if (item)
        json_object_set_new(item, key, json_array());
    for (size_t i = 0; i < reasons->count; i++) {
        if (item)
            json_array_append_new(json_object_get(item, key), kiln_json_text(reasons->entries[i].key.data));
        else
            printf("    %s%s\n", prefix, reasons->entries[i].key.data);
    }
    kiln_table_free(reasons);
}

static void explain_merging(explainer *e, const uint32_t *jobs, size_t count, json_t *item) {
    kiln_table reasons = {0};
    for (size_t i = 0; i < count; i++) {
        const char *reason = kiln_explain_unmerged(&e->plan.jobs.items[jobs[i]]);
        if (reason)
            kiln_table_add(&reasons, kiln_span_of(reason));
    }
    show_reasons(&reasons, item, "unmerged", "Merging is off: ");
}

/* Returns the JSON item, if there is one. */
static json_t *explain_jobs(explainer *e, const uint32_t *jobs, size_t count, const char *which) {
    const kiln_library_entry *entry = &e->shader->space.entry;
    kiln_table reasons = {0};
    size_t missing = 0;
    for (size_t i = 0; i < count; i++)
        missing += !kiln_explain_job(e->request.builder->scheduler, &e->plan, &e->changes, jobs[i], &reasons);
    json_t *item = add_item(e);
    if (item) {
        kiln_json_set_number(item, "jobs", count);
        kiln_json_set_number(item, "uncached", missing);
    } else if (!missing) {
        printf("%s (%s)%s: nothing to compile\n", entry->name, entry->target, which);
    } else if (*which) {
        printf("%s (%s)%s will be rebuilt, because\n", entry->name, entry->target, which);
    } else {
        printf("%s (%s): %zu of %zu job%s will be rebuilt, because\n", entry->name, entry->target, missing, count,
               kiln_plural(count));
    }
    show_reasons(&reasons, item, "reasons", "");
    explain_merging(e, jobs, count, item);
    return item;
}

static void print_command(const explainer *e, const kiln_plain_command *command, const char *output) {
    kiln_buffer line = {0};
    if (!kiln_text_equal(e->request.place.shown_folder, ".")) {
        kiln_buffer_add_text(&line, "(cd");
        kiln_add_shell_word(&line, e->request.place.root);
        kiln_buffer_add_text(&line, " &&");
    }
    if (command->input) {
        kiln_buffer_add_text(&line, line.size ? " printf %s" : "printf %s");
        kiln_add_shell_word(&line, command->input);
        kiln_buffer_add_text(&line, " |");
    }
    for (size_t i = 0; i < command->arguments.count; i++)
        kiln_add_shell_word(&line, command->arguments.items[i]);
    if (!command->has_output) {
        kiln_add_shell_word(&line, "-o");
        kiln_add_shell_word(&line, output);
    }
    printf("%s%s\n", line.data, *kiln_buffer_text(&line) == '(' ? ")" : "");
    kiln_buffer_free(&line);
}

static void show_command(explainer *e, const uint32_t *chosen, json_t *item, const char *output) {
    kiln_arena arena = {0};
    output = kiln_path_absolute(&arena, output);
    kiln_plain_command command = kiln_explain_command_for(e->shader, chosen, output, &arena);
    if (command.caveat)
        kiln_report(e->plan.reporter, KILN_SEVERITY_WARNING, "explain.caveat", KILN_NOWHERE, "%s", command.caveat);
    if (item) {
        const kiln_library_entry *entry = &e->shader->space.entry;
        json_t *values = json_object();
        for (uint32_t i = 0; i < entry->axis_count; i++)
            kiln_json_set_text(values, entry->axes[i].name, entry->axes[i].values[chosen[i]]);
        json_object_set_new(item, "values", values);
        json_object_set_new(item, "command", kiln_json_texts(command.arguments.items, command.arguments.count));
        kiln_json_set_text(item, "stdin", command.input);
    } else {
        print_command(e, &command, output);
    }
    free(command.arguments.items);
    kiln_arena_free(&arena);
}

static bool list_command(void *user, const uint32_t *chosen, uint32_t job) {
    explainer *e = user;
    if (e->listed && e->listed[job])
        return true;
    if (e->listed)
        e->listed[job] = true;
    show_command(e, chosen, add_item(e), "/dev/null");
    return true;
}

static void show_hlsl(explainer *e, const uint32_t *chosen, json_t *item) {
    const char *text = kiln_explain_hlsl(e->shader, chosen, &e->plan.arena);
    if (item)
        kiln_json_set_text(item, "hlsl", text);
    else
        fputs(text, stdout);
}

static kiln_result explain_permutation(explainer *e, const kiln_axis_value *values, size_t value_count) {
    const kiln_space *space = &e->shader->space;
    uint32_t chosen[KILN_MAX_AXES];
    KILN_TRY(kiln_choose_values(&space->entry, space->value_indexes, values, value_count, e->plan.reporter,
                                e->request.place.file, chosen));
    kiln_word_list choice = {0};
    const char *which = kiln_describe_choice(&choice, &space->entry, chosen);
    kiln_link link = kiln_diagram_find(&e->shader->diagram, chosen);
    uint32_t index = kiln_link_index(link);
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED)
        return KILN_FAIL(e->plan.reporter, KILN_ERROR_PRUNED, "library.pruned",
                         index < space->rules.count && space->rules.items[index] ? space->rules.items[index]->where
                                                                                 : space->where,
                         "'%s' with %s is pruned for %s by the rule: %s", space->entry.name, which, space->entry.target,
                         space->rule_texts.items[index]);
    if (e->prints_hlsl) {
        show_hlsl(e, chosen, add_item(e));
        return KILN_OK;
    }
    json_t *item = explain_jobs(e, &index, 1, kiln_arena_format(&e->plan.arena, " with %s", which));
    if (!item)
        puts("This compiles it by hand:");
    show_command(e, chosen, item, "out.spv");
    return KILN_OK;
}

static bool show_first_command(void *user, const uint32_t *chosen, uint32_t job) {
    (void)job;
    explainer *e = user;
    json_t *item = e->items ? json_array_get(e->items, json_array_size(e->items) - 1) : NULL;
    if (!item)
        printf("This compiles it by hand, with %s:\n",
               kiln_describe_choice(&(kiln_word_list){0}, &e->shader->space.entry, chosen));
    show_command(e, chosen, item, "out.spv");
    return false;
}

static kiln_result explain(explainer *e, const kiln_axis_value *values, size_t value_count, bool is_named,
                           bool lists_commands) {
    e->changes = kiln_explain_changes(&e->request, &e->plan);
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < e->plan.shaders.count; i++) {
        e->shader = e->plan.shaders.items[i];
        if (e->prints_hlsl && !e->shader->map) {
            result = KILN_FAIL(e->plan.reporter, KILN_ERROR_ARGUMENT, "explain.hlsl", e->shader->space.where,
                               "'%s' is no material, so it has no generated HLSL", e->shader->space.entry.name);
        } else if (value_count) {
            kiln_result own = explain_permutation(e, values, value_count);
            result = result ? result : own;
        } else if (lists_commands) {
            kiln_diagram_each(&e->shader->diagram, NULL, list_command, e);
        } else if (e->prints_hlsl) {
            show_hlsl(e, NULL, add_item(e));
        } else {
            json_t *item = explain_jobs(e, e->shader->jobs.items, e->shader->jobs.count, "");
            if (is_named && e->shader->map)
                show_hlsl(e, NULL, item);
            else if (is_named)
                kiln_diagram_each(&e->shader->diagram, NULL, show_first_command, e);
        }
    }
    free(e->changes.files.items);
    return result;
}

/* A shader may be named after its source or a folder, so only a project's file, or a folder with one, is a project. */
static bool starts_with_project(const kiln_text_list *operands, kiln_arena *arena) {
    if (!operands->count)
        return false;
    const char *first = operands->items[0];
    return (operands->count > 1 && !strchr(operands->items[1], '=')) || kiln_ends_with(first, ".yaml") ||
           kiln_ends_with(first, ".yml") || kiln_ends_with(first, ".json") ||
           kiln_file_stat(kiln_path_join(arena, first, KILN_PROJECT_FILE)).kind == KILN_FILE_REGULAR;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char **operands = arguments->operands.items;
    size_t count = arguments->operands.count;
    kiln_build_desc desc = {0};
    kiln_builder_desc builder_desc = {.worker_count = 1};
    if (!kiln_read_selection_options(arguments, &desc) || !kiln_read_cache_options(arguments, &builder_desc))
        return KILN_EXIT_USAGE;
    if (starts_with_project(&arguments->operands, &arguments->arena)) {
        desc.project = *operands++;
        count--;
    }
    size_t value_count = count ? count - 1 : 0;
    const kiln_axis_value *values = kiln_split_pairs(arguments, count ? operands + 1 : NULL, value_count);
    if (!values)
        return KILN_EXIT_USAGE;
    bool prints_hlsl = kiln_option_value(arguments, "--hlsl");
    if (prints_hlsl && !count)
        return kiln_usage_error(arguments, "--hlsl needs a material's name");
    if (count) {
        desc.only = operands;
        desc.only_count = 1;
    }

    kiln_results results;
    kiln_results_begin(&results, arguments);
    builder_desc.reporter = desc.reporter = results.reporter;
    explainer e = {.items = results.object ? json_array() : NULL, .prints_hlsl = prints_hlsl};
    kiln_inputs inputs = {0};
    kiln_builder *builder;
    kiln_result result = kiln_builder_create(&builder_desc, &builder);
    if (!result)
        result = kiln_build_request_read(builder, &desc, &e.request);
    if (!result)
        result = kiln_build_request_plan(&e.request, &inputs, &e.plan);
    if (kiln_option_value(arguments, "--distinct"))
        e.listed = KILN_ARENA_NEW(&arguments->arena, bool, e.plan.jobs.count);
    if (!result)
        result = explain(&e, values, value_count, count > 0, kiln_option_value(arguments, "--commands"));
    if (results.object) {
        kiln_json_set_text(results.object, "folder", e.request.place.root);
        json_object_set_new(results.object, "entries", e.items);
    }
    kiln_plan_free(&e.plan);
    kiln_inputs_free(&inputs);
    kiln_build_request_free(&e.request);
    kiln_builder_destroy(builder);
    return kiln_results_end(&results, result);
}

static const kiln_option options[] = {
    {"--commands", NULL, NULL, "Print only a plain compile command for each permutation"},
    {"--distinct", NULL, NULL, "With --commands: only for the first permutation of each job"},
    {"--hlsl", NULL, NULL, "Print only a material's HLSL; with axis values, that shader's whole source"},
    {0},
};

const kiln_command kiln_explain_command = {
    .name = "explain",
    .operands = "[PROJECT] [NAME [AXIS=VALUE ...]]",
    .most_operands = SIZE_MAX,
    .summary = "Say what the next build will compile and why",
    .examples = "  kiln explain\n"
                "  kiln explain blur RADIUS=4 HDR=1     also prints a command that compiles this permutation\n"
                "  kiln explain materials/rock --hlsl pass=base stage=pixel\n",
    .options = {options, kiln_selection_options, kiln_cache_options, kiln_json_option},
    .run = run,
};
