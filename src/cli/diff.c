#include "cli/library_options.h"
#include "core/text.h"
#include "pipeline/pack/patch.h"

static const char *kind_of(const kiln_entry_change *change) {
    if (!change->old)
        return "added";
    return change->now ? "changed" : "removed";
}

static const kiln_pack_entry *entry_of(const kiln_entry_change *change) {
    return change->now ? change->now : change->old;
}

static uint64_t data_bytes(const kiln_entry_change *change) {
    return change->data_differs ? entry_of(change)->data.size : 0;
}

static void set_shaders(json_t *object, const kiln_shader_changes *shaders) {
    kiln_json_set_number(object, "shaders_added", shaders->added);
    kiln_json_set_number(object, "shaders_removed", shaders->removed);
    kiln_json_set_number(object, "bytes_added", shaders->added_bytes);
    kiln_json_set_number(object, "bytes_removed", shaders->removed_bytes);
}

static void add_json(json_t *object, const kiln_diff *diff) {
    json_object_update_new(object, json_pack("{s:[], s:[], s:[]}", "added", "changed", "removed"));
    for (size_t i = 0; i < diff->entries.count; i++) {
        const kiln_entry_change *change = &diff->entries.items[i];
        json_t *item = json_object();
        kiln_json_set_text(item, "name", entry_of(change)->name);
        kiln_json_set_text(item, "target", entry_of(change)->map->shape->target);
        kiln_json_set_text(item, "family", entry_of(change)->family);
        set_shaders(item, &change->shaders);
        kiln_json_set_number(item, "data_bytes", data_bytes(change));
        json_array_append_new(json_object_get(object, kind_of(change)), item);
    }
    set_shaders(object, &diff->shaders);
}

static void print_shaders(const kiln_shader_changes *shaders, kiln_arena *arena) {
    if (shaders->added)
        kiln_print(" +%llu shader%s (%s)", (unsigned long long)shaders->added, kiln_plural(shaders->added),
                   kiln_size_text(arena, shaders->added_bytes));
    if (shaders->removed)
        kiln_print(" -%llu shader%s (%s)", (unsigned long long)shaders->removed, kiln_plural(shaders->removed),
                   kiln_size_text(arena, shaders->removed_bytes));
}

static void print_diff(const kiln_diff *diff, kiln_arena *arena) {
    for (size_t i = 0; i < diff->entries.count; i++) {
        const kiln_entry_change *change = &diff->entries.items[i];
        kiln_print("%-8s%s (%s):", kind_of(change), entry_of(change)->name, entry_of(change)->map->shape->target);
        print_shaders(&change->shaders, arena);
        if (data_bytes(change))
            kiln_print(" material data (%s)", kiln_size_text(arena, data_bytes(change)));
        puts(change->shaders.added || change->shaders.removed || data_bytes(change) ? "" : " its index only");
    }
    if (!diff->entries.count) {
        puts("The content is the same");
        return;
    }
    kiln_print("%zu name%s differ%s", diff->entries.count, kiln_plural(diff->entries.count),
               diff->entries.count == 1 ? "s" : "");
    kiln_print("%s", diff->shaders.added || diff->shaders.removed ? ":" : "");
    print_shaders(&diff->shaders, arena);
    putchar('\n');
}

/* What an update by whole files would send. */
static void show_new_chunks(const kiln_library *old, const kiln_library *now, json_t *object, kiln_arena *arena) {
    kiln_table old_files = {0};
    kiln_text_list names = {0};
    uint64_t bytes = 0;
    const kiln_chunk_info *chunk;
    for (uint32_t i = 0; (chunk = kiln_library_get_chunk(old, i)); i++)
        kiln_table_add(&old_files, kiln_span_of(chunk->file));
    for (uint32_t i = 0; (chunk = kiln_library_get_chunk(now, i)); i++) {
        if (kiln_table_find(&old_files, kiln_span_of(chunk->file)))
            continue;
        KILN_PUSH(names, chunk->name);
        bytes += chunk->size;
    }
    if (object) {
        json_object_set_new(object, "new_chunks", kiln_json_texts(names.items, names.count));
        kiln_json_set_number(object, "new_chunk_bytes", bytes);
    } else if (names.count) {
        kiln_print("%zu of %u chunk files new (%s)\n", names.count, (unsigned)kiln_library_get_info(now)->chunk_count,
                   kiln_size_text(arena, bytes));
    }
    free(names.items);
    kiln_table_free(&old_files);
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_loaded_library old = {0}, now = {0};
    kiln_result result = kiln_load_library(arguments->operands.items[0], NULL, 0, &results.reporter, &old);
    if (!result)
        result = kiln_load_library(arguments->operands.items[1], NULL, 0, &results.reporter, &now);
    if (!result) {
        kiln_diff diff = kiln_diff_contents(&old.content, &now.content);
        if (results.object)
            add_json(results.object, &diff);
        else
            print_diff(&diff, &arguments->arena);
        show_new_chunks(old.library, now.library, results.object, &arguments->arena);
        free(diff.entries.items);
    }
    kiln_loaded_library_free(&old);
    kiln_loaded_library_free(&now);
    return kiln_results_end(&results, result);
}

const kiln_command kiln_diff_command = {
    .name = "diff",
    .operands = "OLD NEW",
    .fewest_operands = 2,
    .most_operands = 2,
    .summary = "List what was added, changed and removed between two libraries",
    .examples = "  kiln diff shipped/shaders build/shaders\n",
    .options = {kiln_json_option},
    .run = run,
};
