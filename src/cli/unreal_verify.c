#include "cli/unreal.h"

#include "core/text.h"
#include "pipeline/unreal/cook.h"
#include "pipeline/unreal/files.h"

#include <stdio.h>

enum {
    MOST_NAMED = 50
};

static kiln_result report_missing(const kiln_unreal_cook *cook, const char *assetinfo, kiln_results *results) {
    kiln_unreal_ids missing = {0};
    kiln_unreal_cook_find_missing(cook, &missing);
    json_t *list = json_array();
    for (size_t i = 0; i < missing.count; i++) {
        const kiln_table_entry *entry = &cook->side.info.maps.entries[missing.items[i]];
        const kiln_text_list *assets = entry->pointer;
        kiln_unreal_hex hash = kiln_unreal_hex_of(entry->key.data);
        json_array_append_new(
            list, json_pack("{s:s, s:o}", "map", hash.text, "assets", kiln_json_texts(assets->items, assets->count)));
        kiln_buffer names = {0};
        for (size_t k = 0; k < assets->count; k++)
            kiln_buffer_format(&names, "%s%s", k ? ", " : "; it is needed by ", assets->items[k]);
        if (i < MOST_NAMED)
            kiln_report(&results->reporter, KILN_SEVERITY_ERROR, "unreal.missing-map", KILN_IN_FILE(assetinfo),
                        "map %s is missing from the archives%s", hash.text, kiln_buffer_text(&names));
        kiln_buffer_free(&names);
    }
    if (missing.count > MOST_NAMED)
        kiln_report(&results->reporter, KILN_SEVERITY_NOTE, "unreal.missing-map", KILN_IN_FILE(assetinfo),
                    "%zu maps are missing in all; --json lists them", missing.count);
    if (results->object)
        json_object_set(results->object, "missing", list);
    json_decref(list);
    free(missing.items);
    return missing.count ? KILN_ERROR_NOT_FOUND : KILN_OK;
}

static void show_archives(const kiln_unreal_cook *cook, json_t *object) {
    json_t *list = json_array();
    for (size_t i = 0; i < cook->archive_count; i++) {
        const kiln_unreal_archive *archive = &cook->archives[i];
        json_t *item = json_object();
        kiln_json_set_text(item, "file", archive->path);
        kiln_json_set_text(item, "kind", kiln_unreal_kind_name(archive->kind));
        kiln_json_set_number(item, "maps", archive->maps.count);
        kiln_json_set_number(item, "shaders", archive->shaders.count);
        json_array_append_new(list, item);
        if (!object)
            kiln_print("%s: ok: %s, %u map%s, %u shader%s\n", archive->path, kiln_unreal_kind_name(archive->kind),
                       (unsigned)archive->maps.count, kiln_plural(archive->maps.count),
                       (unsigned)archive->shaders.count, kiln_plural(archive->shaders.count));
    }
    if (object) {
        json_object_set(object, "archives", list);
        kiln_json_set_number(object, "listed_maps", cook->side.info.maps.count);
    }
    json_decref(list);
}

/* A map that is present on disk is still missing in the game if its archive cannot be open with the others. */
static void warn_about_names(kiln_unreal_cook *cook, const kiln_reporter *reporter) {
    kiln_unreal_name *names = KILN_ARENA_NEW(&cook->arena, kiln_unreal_name, cook->archive_count);
    for (size_t i = 0; i < cook->archive_count; i++) {
        const char *path = cook->archives[i].path;
        names[i] = kiln_unreal_name_of(&cook->arena, path);
        for (size_t k = 0; names[i].library && k < i; k++) {
            if (!names[k].library || !kiln_text_equal_any_case(names[i].library, names[k].library) ||
                !kiln_text_equal_any_case(names[i].format, names[k].format) ||
                kiln_file_is_same(path, cook->archives[k].path))
                continue;
            kiln_report(reporter, KILN_SEVERITY_WARNING, "unreal.name", KILN_IN_FILE(path),
                        "it has the same name as %s; the maps of both are counted, but in a game one hides the other",
                        cook->archives[k].path);
            break;
        }
    }
}

static void print_coverage(const kiln_unreal_cook *cook, const char *given) {
    if (!cook->side.info.maps.count)
        puts("no asset info lists any map, so assets were not checked");
    else if (given)
        kiln_print("every map that %s lists is present (%zu)\n", given, cook->side.info.maps.count);
    else
        kiln_print(
            "every map that their own asset info lists is present (%zu); --assetinfo checks against a whole cook\n",
            cook->side.info.maps.count);
}

kiln_exit kiln_unreal_verify_verb(kiln_arguments *arguments) {
    const char *given = kiln_option_value(arguments, "--assetinfo");
    kiln_results results;
    kiln_results_begin(&results, arguments);
    kiln_unreal_cook cook = {0};
    kiln_result result =
        kiln_unreal_cook_open(&cook, arguments->operands.items, arguments->operands.count, &results.reporter);
    if (!result)
        result = kiln_unreal_read_assetinfo(&cook.side, given, arguments->operands.items, arguments->operands.count,
                                            &results.reporter);
    if (!result) {
        show_archives(&cook, results.object);
        if (given)
            warn_about_names(&cook, &results.reporter);
        result = report_missing(&cook, cook.archive_count == 1 ? cook.side.assetinfo_path : given, &results);
    }
    if (!result && !results.object)
        print_coverage(&cook, given);
    kiln_unreal_cook_close(&cook);
    return kiln_results_end(&results, result);
}
