#include "cli/library_options.h"
#include "core/text.h"

static json_t *entry_json(const kiln_library_entry *entry) {
    json_t *object = json_object(), *axes = json_array();
    kiln_json_set_text(object, "name", entry->name);
    kiln_json_set_text(object, "target", entry->target);
    kiln_json_set_text(object, "family", entry->family);
    kiln_json_set_text(object, "chunk", entry->chunk);
    json_object_set_new(object, "missing", json_boolean(entry->is_missing));
    kiln_json_set_number(object, "data_bytes", entry->data_size);
    kiln_json_set_number(object, "permutations", entry->permutation_count);
    for (const kiln_axis_info *axis = entry->axes; axis < entry->axes + entry->axis_count; axis++)
        json_array_append_new(axes, json_pack("{s:o, s:o, s:b}", "name", kiln_json_text(axis->name), "values",
                                              kiln_json_texts(axis->values, axis->value_count), "flag", axis->is_flag));
    json_object_set_new(object, "axes", axes);
    return object;
}

static void print_entry(const kiln_library_entry *entry) {
    if (entry->is_missing) {
        kiln_print("%s (%s): in chunk %s, which is missing\n", entry->name, entry->target, entry->chunk);
        return;
    }
    kiln_print("%s (%s): %llu permutation%s\n", entry->name, entry->target,
               (unsigned long long)entry->permutation_count, kiln_plural(entry->permutation_count));
    for (const kiln_axis_info *axis = entry->axes; axis < entry->axes + entry->axis_count; axis++) {
        kiln_print("    %s:", axis->name);
        for (uint32_t i = 0; i < axis->value_count; i++)
            kiln_print("%s %s", i ? "," : "", *axis->values[i] ? axis->values[i] : "(none)");
        puts(axis->is_flag ? " (flag)" : "");
    }
}

static void add_summary(json_t *object, const kiln_library *library) {
    const kiln_library_info *info = kiln_library_get_info(library);
    kiln_json_set_text(object, "identity", info->identity);
    json_object_set_new(object, "targets", kiln_json_texts(info->targets, info->target_count));
    kiln_json_set_number(object, "permutations", info->permutation_count);
    kiln_json_set_number(object, "shaders", info->shader_count);
    kiln_json_set_number(object, "library_bytes", info->file_bytes);
    json_t *chunks = json_array();
    const kiln_chunk_info *chunk;
    for (uint32_t i = 0; (chunk = kiln_library_get_chunk(library, i)); i++)
        json_array_append_new(chunks, json_pack("{s:s, s:s, s:I, s:b}", "name", chunk->name, "file", chunk->file,
                                                "bytes", (json_int_t)chunk->size, "missing", chunk->is_missing));
    json_object_set_new(object, "chunks", chunks);
}

static void print_summary(const kiln_library *library, kiln_arena *arena) {
    const kiln_library_info *info = kiln_library_get_info(library);
    const kiln_chunk_info *chunk;
    for (uint32_t i = 0; info->chunk_count > 1 && (chunk = kiln_library_get_chunk(library, i)); i++)
        kiln_print("chunk %s: %s, %s%s\n", chunk->name, chunk->file, kiln_size_text(arena, chunk->size),
                   chunk->is_missing ? ", missing" : "");
    kiln_print("%llu permutation%s, %u shader%s, %s\n", (unsigned long long)info->permutation_count,
               kiln_plural(info->permutation_count), (unsigned)info->shader_count, kiln_plural(info->shader_count),
               kiln_size_text(arena, info->file_bytes));
}

static bool chunk_is_missing(const kiln_library *library, const char *name) {
    const kiln_chunk_info *chunk;
    for (uint32_t i = 0; (chunk = kiln_library_get_chunk(library, i)); i++)
        if (chunk->is_missing && kiln_text_equal(chunk->name, name))
            return true;
    return false;
}

static kiln_result list_entries(const kiln_library *library, json_t *object) {
    json_t *entries = object ? json_array() : NULL;
    if (object)
        json_object_set_new(object, "entries", entries);
    for (uint32_t i = 0; i < kiln_library_get_info(library)->entry_count; i++) {
        const kiln_library_entry *entry = kiln_library_get_entry(library, i);
        if (!entry || (entry->is_missing && !chunk_is_missing(library, entry->chunk)))
            return KILN_ERROR_CORRUPT;
        if (object)
            json_array_append_new(entries, entry_json(entry));
        else
            print_entry(entry);
    }
    return KILN_OK;
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_library *library;
    kiln_result result = kiln_open_library_operand(arguments, &results.reporter, &library);
    if (!result && results.object)
        add_summary(results.object, library);
    if (!result)
        result = list_entries(library, results.object);
    if (!result && !results.object)
        print_summary(library, &arguments->arena);
    kiln_library_close(library);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_ls_command = {
    .name = "ls",
    .operands = "LIB",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "List a library's shaders, their axes and its chunks",
    .examples = "  kiln ls build/shaders\n",
    .options = {kiln_patch_option, kiln_json_option},
    .run = run,
};
