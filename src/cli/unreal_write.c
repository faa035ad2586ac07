/* The verbs of `kiln unreal` that write archives. */
#include "cli/unreal.h"

#include "core/text.h"
#include "pipeline/unreal/combine.h"
#include "pipeline/unreal/split.h"
#include "system/path.h"

#include <stdio.h>

static void describe_output(json_t *object, const kiln_unreal_output *output, const char *path) {
    kiln_json_set_text(object, "file", path);
    kiln_json_set_text(object, "library", output->library);
    kiln_json_set_number(object, "bytes", output->bytes);
    kiln_json_set_number(object, "maps", output->maps.count);
    kiln_json_set_number(object, "shaders", output->shaders);
}

static void describe_split(json_t *object, const kiln_unreal_split *split, const char *folder, kiln_arena *arena) {
    json_t *parts = json_array();
    for (size_t i = 0; i < split->part_count; i++) {
        json_t *part = json_object();
        describe_output(part, &split->parts[i], kiln_path_join(arena, folder, split->parts[i].name));
        kiln_json_set_number(part, "families", split->family_counts[i]);
        json_array_append_new(parts, part);
    }
    json_object_set_new(object, "parts", parts);
    kiln_json_set_text(object, "grouped_by", split->grouping);
    kiln_json_set_text(object, "assetinfo", split->cook.side.assetinfo_path);
    kiln_json_set_text(object, "registry", split->cook.side.parents_path);
    kiln_json_set_text(object, "layout", split->layout);
    kiln_json_set_number(object, "archive_bytes", split->cook.archives[0].file.state.size);
    kiln_json_set_number(object, "duplicated_shaders", split->duplicated_shaders);
    kiln_json_set_number(object, "duplicated_bytes", split->duplicated_bytes);
    kiln_json_set_number(object, "duplicated_maps", split->duplicated_maps);
}

static void print_split(const kiln_unreal_split *split, kiln_arena *arena) {
    printf("%10s %8s %7s %8s  %s\n", "size", "families", "maps", "shaders", "part");
    uint64_t total = 0, whole = split->cook.archives[0].file.state.size;
    for (size_t i = 0; i < split->part_count; i++) {
        const kiln_unreal_output *part = &split->parts[i];
        printf("%10s %8u %7zu %8u  %s\n", kiln_size_text(arena, part->bytes), (unsigned)split->family_counts[i],
               part->maps.count, (unsigned)part->shaders, part->name);
        total += part->bytes;
    }
    printf("\ntotal:      %s in %zu part%s, grouped by %s\n", kiln_size_text(arena, total), split->part_count,
           kiln_plural(split->part_count), split->grouping);
    printf("duplicated: %llu shader%s, %s, %.1f%% of the archive", (unsigned long long)split->duplicated_shaders,
           kiln_plural(split->duplicated_shaders), kiln_size_text(arena, split->duplicated_bytes),
           100.0 * (double)split->duplicated_bytes / (double)whole);
    if (split->duplicated_maps)
        printf("; that includes %llu whole map%s", (unsigned long long)split->duplicated_maps,
               kiln_plural(split->duplicated_maps));
    printf("\nlayout:     %s (keep it for the next cook)\n", split->layout);
}

static kiln_exit read_rules(kiln_arguments *arguments, kiln_unreal_split_desc *desc) {
    const char **words = kiln_option_values(arguments, "--rule", &desc->rule_count);
    kiln_layout_rule *rules = KILN_ARENA_NEW(&arguments->arena, kiln_layout_rule, desc->rule_count);
    desc->rules = rules;
    for (size_t i = 0; i < desc->rule_count; i++) {
        const char *equals = strrchr(words[i], '=');
        if (!equals || equals == words[i] || !kiln_is_chunk_name(equals + 1))
            return kiln_usage_error(arguments, "--rule must be GLOB=PART, with letters, digits and _ in PART, not '%s'",
                                    words[i]);
        rules[i] =
            (kiln_layout_rule){kiln_arena_copy(&arguments->arena, words[i], (size_t)(equals - words[i])), equals + 1};
    }
    return KILN_EXIT_DONE;
}

kiln_exit kiln_unreal_split_verb(kiln_arguments *arguments) {
    kiln_unreal_split_desc desc = {
        .archive = arguments->operands.items[0],
        .folder = kiln_option_value(arguments, "--output"),
        .assetinfo = kiln_option_value(arguments, "--assetinfo"),
        .registry = kiln_option_value(arguments, "--registry"),
        .layout = kiln_option_value(arguments, "--layout"),
        .allows_hashes = kiln_option_value(arguments, "--by-hash") != NULL,
        .rebalance = kiln_option_value(arguments, "--rebalance") != NULL,
    };
    if (!kiln_option_number(arguments, "--parts", KILN_MOST_CHUNKS, &desc.parts) || read_rules(arguments, &desc))
        return KILN_EXIT_USAGE;
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_unreal_split split;
    kiln_result result = kiln_unreal_split_run(&desc, &results.reporter, &split);
    if (!result && results.object)
        describe_split(results.object, &split, desc.folder, &arguments->arena);
    else if (!result)
        print_split(&split, &arguments->arena);
    kiln_unreal_split_free(&split);
    return kiln_results_end(&results, result);
}

static kiln_exit combine(kiln_arguments *arguments, bool is_patch) {
    kiln_unreal_combine_desc desc = {
        .archives = arguments->operands.items,
        .count = arguments->operands.count,
        .output = kiln_option_value(arguments, "--output"),
        .assetinfo = kiln_option_value(arguments, "--assetinfo"),
        .is_patch = is_patch,
        .keep_order = kiln_option_value(arguments, "--keep-order") != NULL,
    };
    if (kiln_ends_with(desc.output, "/") || kiln_file_stat(desc.output).kind == KILN_FILE_FOLDER)
        return kiln_usage_error(arguments, "-o must name the archive to write, and '%s' is a folder", desc.output);
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_unreal_combination made;
    kiln_result result = kiln_unreal_combine(&desc, &results.reporter, &made);
    const kiln_unreal_output *output = &made.output;
    if (!result && results.object)
        describe_output(results.object, output, desc.output);
    else if (!result)
        printf("%s: %zu map%s, %u shader%s, %s\n", desc.output, output->maps.count, kiln_plural(output->maps.count),
               (unsigned)output->shaders, kiln_plural(output->shaders),
               kiln_size_text(&arguments->arena, output->bytes));
    kiln_unreal_combination_free(&made);
    return kiln_results_end(&results, result);
}

kiln_exit kiln_unreal_merge_verb(kiln_arguments *arguments) {
    return combine(arguments, false);
}

kiln_exit kiln_unreal_patch_verb(kiln_arguments *arguments) {
    return combine(arguments, true);
}
