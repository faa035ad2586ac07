#include "cli/output.h"
#include "core/text.h"

static json_t *entry_json(const kiln_library_entry *entry) {
    json_t *object = json_object(), *axes = json_array();
    kiln_json_set_text(object, "name", entry->name);
    kiln_json_set_text(object, "target", entry->target);
    kiln_json_set_number(object, "permutations", entry->permutation_count);
    for (const kiln_axis_info *axis = entry->axes; axis < entry->axes + entry->axis_count; axis++)
        json_array_append_new(axes, json_pack("{s:o, s:o, s:b}", "name", kiln_json_text(axis->name), "values",
                                              kiln_json_texts(axis->values, axis->value_count), "flag", axis->is_flag));
    json_object_set_new(object, "axes", axes);
    return object;
}

static void add_json(json_t *object, const kiln_library *library) {
    const kiln_library_info *info = kiln_library_get_info(library);
    kiln_json_set_text(object, "identity", info->identity);
    json_object_set_new(object, "targets", kiln_json_texts(info->targets, info->target_count));
    kiln_json_set_number(object, "permutations", info->permutation_count);
    kiln_json_set_number(object, "shaders", info->shader_count);
    kiln_json_set_number(object, "library_bytes", info->file_bytes);
    json_t *entries = json_array();
    for (uint32_t i = 0; i < info->entry_count; i++)
        json_array_append_new(entries, entry_json(kiln_library_get_entry(library, i)));
    json_object_set_new(object, "entries", entries);
}

static void print_entry(const kiln_library_entry *entry) {
    printf("%s (%s): %llu permutation%s\n", entry->name, entry->target, (unsigned long long)entry->permutation_count,
           kiln_plural(entry->permutation_count));
    for (const kiln_axis_info *axis = entry->axes; axis < entry->axes + entry->axis_count; axis++) {
        printf("    %s:", axis->name);
        for (uint32_t i = 0; i < axis->value_count; i++)
            printf("%s %s", i ? "," : "", *axis->values[i] ? axis->values[i] : "(none)");
        puts(axis->is_flag ? " (flag)" : "");
    }
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_library *library;
    kiln_result result = kiln_library_open(
        &(kiln_library_desc){.path = arguments->operands.items[0], .reporter = results.reporter}, &library);
    if (!result && results.object) {
        add_json(results.object, library);
    } else if (!result) {
        const kiln_library_info *info = kiln_library_get_info(library);
        for (uint32_t i = 0; i < info->entry_count; i++)
            print_entry(kiln_library_get_entry(library, i));
        printf("%llu permutation%s, %u shader%s, %s\n", (unsigned long long)info->permutation_count,
               kiln_plural(info->permutation_count), (unsigned)info->shader_count, kiln_plural(info->shader_count),
               kiln_size_text(&arguments->arena, info->file_bytes));
    }
    kiln_library_close(library);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_ls_command = {
    .name = "ls",
    .operands = "LIB",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "List a library's shaders and their axes",
    .examples = "  kiln ls build/shaders\n",
    .options = {kiln_json_option},
    .run = run,
};
