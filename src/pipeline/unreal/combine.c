#include "pipeline/unreal/combine.h"

#include "content/store/claims.h"
#include "core/text.h"
#include "pipeline/unreal/files.h"
#include "system/path.h"

#define WARN(id, path, ...) kiln_report(reporter, KILN_SEVERITY_WARNING, id, KILN_IN_FILE(path), __VA_ARGS__)

/* The first file that showed a format or a codec. All others must agree with it. */
typedef struct first_value {
    const char *what, *id, *value, *path;
} first_value;

static kiln_result agree(first_value *first, const char *value, const char *path, const kiln_reporter *reporter) {
    if (!first->value) {
        first->value = value;
        first->path = path;
    }
    if (!value || kiln_text_equal_any_case(value, first->value))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, first->id, KILN_IN_FILE(path),
                     "its %s is %s, but that of %s is %s; one archive cannot hold both", first->what, value,
                     first->path, first->value);
}

/* Only an archive's name tells its shader format. */
static kiln_result check_formats(const kiln_unreal_combine_desc *desc, kiln_arena *arena,
                                 const kiln_reporter *reporter) {
    first_value format = {.what = "shader format", .id = "unreal.format"};
    for (size_t i = 0; i <= desc->count; i++) {
        const char *path = i < desc->count ? desc->archives[i] : desc->output;
        const char *stated = kiln_unreal_name_of(arena, path).format;
        if (!stated && i < desc->count && desc->count > 1)
            WARN("unreal.name", path, "its name gives no shader format, so that cannot be compared with the others'");
        KILN_TRY(agree(&format, stated, path, reporter));
    }
    return KILN_OK;
}

static kiln_result check_codecs(first_value *codec, const kiln_unreal_cook *cook, const kiln_reporter *reporter) {
    for (size_t i = 0; i < cook->archive_count; i++)
        KILN_TRY(agree(codec, kiln_unreal_codec(&cook->archives[i]), cook->archives[i].path, reporter));
    return KILN_OK;
}

static kiln_result check_patch_name(const kiln_unreal_combine_desc *desc, const char *library, kiln_arena *arena,
                                    const kiln_reporter *reporter) {
    bool clashes = false;
    for (size_t i = 0; i < desc->count; i++) {
        if (kiln_file_is_same(desc->archives[i], desc->output))
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "unreal.overwrite", KILN_IN_FILE(desc->output),
                             "the patch would replace an archive that it is made from; give -o another name");
        const char *other = kiln_unreal_name_of(arena, desc->archives[i]).library;
        clashes |= library && other && kiln_text_equal_any_case(library, other);
    }
    if (clashes)
        WARN("unreal.name", desc->output,
             "the patch has the name of the library %s, and would hide it in a game; give it a name of its own",
             library);
    return KILN_OK;
}

/* Names of several shapes lead to one asset info, so the output's may be that of a cook which is only being read. */
static kiln_result check_side_files(const kiln_unreal_combine_desc *desc, kiln_arena *arena,
                                    const kiln_reporter *reporter) {
    const char *own =
        kiln_path_join(arena, kiln_path_folder(arena, desc->output), kiln_unreal_assetinfo_name(arena, desc->output));
    bool is_in_place = false;
    for (size_t i = 0; i < desc->count; i++)
        is_in_place |= kiln_file_is_same(desc->archives[i], desc->output);
    for (size_t i = 0; i <= desc->count; i++) {
        const char *input = i < desc->count ? kiln_unreal_find_assetinfo(arena, desc->archives[i]) : desc->assetinfo;
        if (input && (kiln_file_is_same(input, desc->output) || (!is_in_place && kiln_file_is_same(input, own))))
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "unreal.overwrite", KILN_IN_FILE(input),
                             "the output or its asset info would replace this file; give -o another name or folder");
    }
    kiln_claims claims = {0};
    for (size_t i = 0; i < desc->count; i++)
        if (!kiln_file_is_same(desc->archives[i], desc->output))
            kiln_claims_add(&claims, desc->archives[i], false);
    kiln_result result = kiln_claim_named_output(&claims, desc->output, KILN_OUTPUT_DATA, reporter);
    if (!result)
        result = kiln_claim_output(&claims, own, reporter);
    kiln_claims_free(&claims);
    return result;
}

/* A wildcard over a cook's folder takes in Global unasked. */
static void warn_about_global(const kiln_unreal_combine_desc *desc, const char *library, kiln_arena *arena,
                              const kiln_reporter *reporter) {
    for (size_t i = desc->is_patch ? desc->count - 1 : 0; library && i < desc->count; i++) {
        const char *own = kiln_unreal_name_of(arena, desc->archives[i]).library;
        if (own && kiln_text_equal_any_case(own, "Global") && !kiln_text_equal_any_case(library, "Global"))
            WARN("unreal.global", desc->archives[i],
                 "the engine needs these shaders at start-up, and will not find them in %s; ship Global whole",
                 library);
    }
}

/* Reads the old archives one at a time: only their maps' hashes are needed. */
static kiln_result gather_old_maps(const kiln_unreal_combine_desc *desc, first_value *codec, kiln_table *hashes,
                                   const kiln_reporter *reporter) {
    kiln_result result = KILN_OK;
    for (size_t i = 0; i + 1 < desc->count && !result; i++) {
        kiln_unreal_cook old = {0};
        result = kiln_unreal_cook_open(&old, &desc->archives[i], 1, reporter);
        if (!result && old.archives[0].kind == KILN_UNREAL_VERSION_1)
            result = kiln_unreal_cook_require_code(&old, "patch", reporter);
        if (!result)
            result = check_codecs(codec, &old, reporter);
        for (uint32_t map = 0; map < old.pool.maps.count; map++)
            kiln_table_add(hashes, kiln_unreal_pool_map_hash(&old.pool, map));
        kiln_unreal_cook_close(&old);
    }
    return result;
}

typedef struct stored_map {
    uint64_t place;
    uint32_t map;
} stored_map;

static int by_place(const void *a, const void *b) {
    uint64_t left = ((const stored_map *)a)->place, right = ((const stored_map *)b)->place;
    return (left > right) - (left < right);
}

static kiln_unreal_ids choose_maps(const kiln_unreal_pool *pool, const kiln_table *excluded, bool keep_order) {
    stored_map *order = KILN_NEW(stored_map, pool->maps.count);
    for (uint32_t map = 0; map < pool->maps.count; map++)
        order[map] = (stored_map){(uint64_t)pool->maps.items[map].archive << 32 | pool->maps.items[map].index, map};
    if (keep_order)
        kiln_sort(order, pool->maps.count, sizeof *order, by_place);
    kiln_unreal_ids maps = {0};
    for (size_t i = 0; i < pool->maps.count; i++)
        if (!kiln_table_find(excluded, kiln_unreal_pool_map_hash(pool, order[i].map)))
            KILN_PUSH(maps, order[i].map);
    free(order);
    return maps;
}

static kiln_result write_output(const char *path, kiln_unreal_combination *made, const kiln_reporter *reporter) {
    kiln_staging *staging;
    int error = kiln_staging_begin(kiln_path_folder(&made->cook.arena, path), &staging);
    kiln_result result = KILN_OK;
    if (!error &&
        !(result = kiln_unreal_write(&made->cook.pool, &made->cook.side.info, &made->output, 1, staging, reporter)))
        error = kiln_staging_commit(staging);
    kiln_staging_end(staging);
    return error ? kiln_unreal_write_failed(path, error, reporter) : result;
}

static void warn_about_output(const kiln_unreal_combine_desc *desc, kiln_unreal_combination *made,
                              const kiln_reporter *reporter) {
    kiln_unreal_cook *cook = &made->cook;
    if (made->output.maps.count)
        warn_about_global(desc, made->output.library, &cook->arena, reporter);
    else
        WARN("unreal.empty", desc->output, "it holds no map, so there is nothing to ship");
    for (size_t i = 0; i < cook->archive_count && cook->side.info.version && !desc->assetinfo; i++)
        if (!kiln_unreal_find_assetinfo(&cook->arena, cook->archives[i].path))
            WARN("unreal.no-assetinfo", cook->archives[i].path,
                 "it has no asset info, so that of the output may lack its maps");
    const char *older = cook->side.info.version ? NULL : kiln_unreal_find_assetinfo(&cook->arena, desc->output);
    if (older)
        WARN("unreal.no-assetinfo", older, "it was not updated, because the inputs have no asset info");
}

kiln_result kiln_unreal_combine(const kiln_unreal_combine_desc *desc, const kiln_reporter *reporter,
                                kiln_unreal_combination *made) {
    *made = (kiln_unreal_combination){0};
    kiln_unreal_cook *cook = &made->cook;
    size_t first = desc->is_patch ? desc->count - 1 : 0;
    first_value codec = {.what = "compression", .id = "unreal.codec"};
    kiln_table excluded = {0};
    kiln_result result = kiln_unreal_cook_open(cook, desc->archives + first, desc->count - first, reporter);
    made->output = (kiln_unreal_output){.name = kiln_path_name(desc->output),
                                        .library = kiln_unreal_name_of(&cook->arena, desc->output).library};
    if (!result)
        result = kiln_unreal_cook_require_code(cook, desc->is_patch ? "make a patch from" : "merge", reporter);
    if (!result)
        result = check_formats(desc, &cook->arena, reporter);
    if (!result)
        result = check_codecs(&codec, cook, reporter);
    if (!result && desc->is_patch && !(result = check_patch_name(desc, made->output.library, &cook->arena, reporter)))
        result = gather_old_maps(desc, &codec, &excluded, reporter);
    if (!result)
        result = check_side_files(desc, &cook->arena, reporter);
    if (!result)
        result = kiln_unreal_read_assetinfo(&cook->side, desc->assetinfo, desc->archives + first, desc->count - first,
                                            reporter);
    if (!result) {
        made->output.maps = choose_maps(&cook->pool, &excluded, desc->keep_order);
        result = write_output(desc->output, made, reporter);
    }
    if (!result)
        warn_about_output(desc, made, reporter);
    kiln_table_free(&excluded);
    return result;
}

void kiln_unreal_combination_free(kiln_unreal_combination *made) {
    free(made->output.maps.items);
    kiln_unreal_cook_close(&made->cook);
}
