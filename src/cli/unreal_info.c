/* `kiln unreal info`. The facts are gathered as JSON, and the text is printed from that. */
#include "cli/unreal.h"

#include "core/text.h"
#include "pipeline/unreal/cook.h"
#include "pipeline/unreal/files.h"

#include <stdio.h>

enum {
    ROWS_SHOWN = 15
};

static void describe_archive(json_t *object, const kiln_unreal_archive *archive, kiln_arena *arena) {
    kiln_unreal_name name = kiln_unreal_name_of(arena, archive->path);
    uint64_t raw_bytes = 0, code_bytes = archive->file.state.size - archive->code_start;
    for (uint32_t i = 0; i < archive->shaders.count; i++)
        raw_bytes += kiln_unreal_shader_at(archive, i).raw_size;
    for (uint32_t i = 0; i < archive->groups.count; i++)
        code_bytes += kiln_load_u32(kiln_unreal_record(&archive->groups, i) + 12);
    kiln_json_set_text(object, "file", archive->path);
    kiln_json_set_text(object, "kind", kiln_unreal_kind_name(archive->kind));
    kiln_json_set_number(object, "version", archive->kind == KILN_UNREAL_VERSION_2 ? 2 : 1);
    kiln_json_set_text(object, "library", name.library);
    kiln_json_set_text(object, "format", name.format);
    kiln_json_set_text(object, "codec", kiln_unreal_codec(archive));
    kiln_json_set_number(object, "bytes", archive->file.state.size);
    kiln_json_set_number(object, "table_bytes", archive->code_start);
    kiln_json_set_number(object, "code_bytes", code_bytes);
    kiln_json_set_number(object, "raw_bytes", raw_bytes);
    kiln_json_set_number(object, "maps", archive->maps.count);
    kiln_json_set_number(object, "shaders", archive->shaders.count);
    kiln_json_set_number(object, "preloads", archive->preloads.count);
    kiln_json_set_number(object, "groups", archive->groups.count);
}

static void describe_sharing(json_t *object, const kiln_unreal_archive *archive) {
    uint8_t *uses = KILN_NEW(uint8_t, archive->shaders.count);
    uint64_t references = 0, shared = 0, saved = 0;
    for (uint32_t map = 0; map < archive->maps.count; map++) {
        for (uint32_t i = 0, size = kiln_unreal_map_size(archive, map); i < size; i++, references++) {
            uint32_t shader = kiln_unreal_map_shader(archive, map, i);
            shared += uses[shader] == 1;
            saved += uses[shader] ? kiln_unreal_shader_at(archive, shader).size : 0;
            uses[shader] = uses[shader] ? 2 : 1;
        }
    }
    kiln_json_set_number(object, "references", references);
    kiln_json_set_number(object, "shared_shaders", shared);
    kiln_json_set_number(object, "saved_bytes", saved);
    free(uses);
}

static uint64_t number(const json_t *object, const char *key) {
    return (uint64_t)json_integer_value(json_object_get(object, key));
}

static const char *text(const json_t *object, const char *key, const char *otherwise) {
    const char *value = json_string_value(json_object_get(object, key));
    return value ? value : otherwise;
}

static int largest_first(const void *a, const void *b) {
    const json_t *left = *(json_t *const *)a, *right = *(json_t *const *)b;
    if (number(left, "bytes") != number(right, "bytes"))
        return number(left, "bytes") > number(right, "bytes") ? -1 : 1;
    return strcmp(text(left, "name", ""), text(right, "name", ""));
}

static json_t *describe_sets(const kiln_unreal_pool *pool, const kiln_unreal_families *found,
                             const kiln_unreal_sets *sets) {
    size_t count = sets->maps.count;
    kiln_unreal_weight *weights = kiln_unreal_weigh(pool, sets->maps.items, count);
    json_t **rows = KILN_NEW(json_t *, count), *list = json_array();
    for (size_t i = 0; i < count; i++) {
        rows[i] = json_object();
        kiln_json_set_text(rows[i], "name", kiln_unreal_set_name(sets, i));
        if (sets == &found->assets)
            kiln_json_set_text(rows[i], "family", kiln_unreal_set_name(&found->families, found->family_of.items[i]));
        kiln_json_set_number(rows[i], "maps", weights[i].maps);
        kiln_json_set_number(rows[i], "shaders", weights[i].shaders);
        kiln_json_set_number(rows[i], "bytes", weights[i].bytes);
        kiln_json_set_number(rows[i], "own_bytes", weights[i].own_bytes);
    }
    kiln_sort(rows, count, sizeof *rows, largest_first);
    for (size_t i = 0; i < count; i++)
        json_array_append_new(list, rows[i]);
    free(rows);
    free(weights);
    return list;
}

static void describe_families(json_t *object, kiln_unreal_cook *cook) {
    kiln_unreal_families found = kiln_unreal_families_make(cook);
    kiln_json_set_text(object, "assetinfo", cook->side.assetinfo_path);
    kiln_json_set_text(object, "registry", cook->side.parents_path);
    kiln_json_set_number(object, "unlisted_maps", found.unlisted.count);
    json_object_set_new(object, "families", describe_sets(&cook->pool, &found, &found.families));
    json_object_set_new(object, "assets", describe_sets(&cook->pool, &found, &found.assets));
    kiln_unreal_families_free(&found);
}

static void print_rows(const json_t *rows, const char *heading, size_t most, kiln_arena *arena) {
    size_t count = json_array_size(rows);
    if (count)
        kiln_print("\n%10s %10s %6s %8s  %s\n", "size", "unshared", "maps", "shaders", heading);
    for (size_t i = 0; i < count && i < most; i++) {
        const json_t *row = json_array_get(rows, i);
        kiln_print("%10s %10s %6u %8u  %s\n", kiln_size_text(arena, number(row, "bytes")),
                   kiln_size_text(arena, number(row, "own_bytes")), (unsigned)number(row, "maps"),
                   (unsigned)number(row, "shaders"), text(row, "name", ""));
    }
    if (count > most)
        kiln_print("%39s... and %zu more; --all lists them\n", "", count - most);
}

static void print(const json_t *facts, const kiln_unreal_archive *archive, size_t most_rows, kiln_arena *arena) {
    bool is_index = archive->kind == KILN_UNREAL_IOSTORE;
    kiln_print("kind:       %s\nlibrary:    %s\nformat:     %s\n", text(facts, "kind", ""),
               text(facts, "library", "not in the file's name"), text(facts, "format", "not in the file's name"));
    kiln_print("size:       %s, of which tables %s\n", kiln_size_text(arena, number(facts, "bytes")),
               kiln_size_text(arena, number(facts, "table_bytes")));
    kiln_print("code:       %s stored, %s raw", kiln_size_text(arena, number(facts, "code_bytes")),
               kiln_size_text(arena, number(facts, "raw_bytes")));
    if (is_index)
        kiln_print(", in %u groups of a .ucas container; sizes below are raw", (unsigned)archive->groups.count);
    else if (text(facts, "codec", NULL))
        kiln_print("; looks like %s", text(facts, "codec", ""));
    kiln_print("\nshaders:    %u\n", (unsigned)archive->shaders.count);
    if (archive->kind == KILN_UNREAL_VERSION_1)
        return;
    kiln_print("maps:       %u", (unsigned)archive->maps.count);
    if (number(facts, "unlisted_maps") && text(facts, "assetinfo", NULL))
        kiln_print(", %u of them listed for no asset", (unsigned)number(facts, "unlisted_maps"));
    kiln_print("\nsharing:    %u shader%s in two or more maps, which saves %s\n",
               (unsigned)number(facts, "shared_shaders"), kiln_plural(number(facts, "shared_shaders")),
               kiln_size_text(arena, number(facts, "saved_bytes")));
    kiln_print("asset info: %s\n", text(facts, "assetinfo", "none found; --assetinfo gives sizes by asset"));
    if (json_array_size(json_object_get(facts, "assets")))
        kiln_print("parents:    %s\n", text(facts, "registry", "none read; --registry gives sizes by family"));
    if (text(facts, "registry", NULL))
        print_rows(json_object_get(facts, "families"), "family", most_rows, arena);
    print_rows(json_object_get(facts, "assets"), "asset", most_rows, arena);
}

static void report_as_warning(void *user, const kiln_diagnostic *diagnostic) {
    const kiln_reporter *reporter = user;
    kiln_diagnostic softened = *diagnostic;
    softened.severity = KILN_SEVERITY_WARNING;
    reporter->report(reporter->user, &softened);
}

/* A registry that nobody asked for should not keep the rest from being shown. */
static kiln_result read_parents(kiln_unreal_cook *cook, const char *given, kiln_reporter *reporter) {
    if (given)
        return kiln_unreal_read_parents(&cook->side, given, cook->archives->path, reporter);
    if (kiln_unreal_read_parents(&cook->side, NULL, cook->archives->path,
                                 &(kiln_reporter){report_as_warning, reporter})) {
        kiln_unreal_parents_free(&cook->side.parents);
        cook->side.parents = (kiln_unreal_parents){0};
    }
    return KILN_OK;
}

kiln_exit kiln_unreal_info_verb(kiln_arguments *arguments) {
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_unreal_cook cook = {0};
    kiln_result result = kiln_unreal_cook_open(&cook, arguments->operands.items, 1, &results.reporter);
    if (!result)
        result = kiln_unreal_read_assetinfo(&cook.side, kiln_option_value(arguments, "--assetinfo"),
                                            arguments->operands.items, 1, &results.reporter);
    if (!result)
        result = read_parents(&cook, kiln_option_value(arguments, "--registry"), &results.reporter);
    if (!result) {
        json_t *facts = results.object ? json_incref(results.object) : json_object();
        describe_archive(facts, cook.archives, &arguments->arena);
        describe_sharing(facts, cook.archives);
        describe_families(facts, &cook);
        if (!results.object)
            print(facts, cook.archives, kiln_option_value(arguments, "--all") ? SIZE_MAX : ROWS_SHOWN,
                  &arguments->arena);
        json_decref(facts);
    }
    kiln_unreal_cook_close(&cook);
    return kiln_results_end(&results, result);
}
