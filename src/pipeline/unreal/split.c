#include "pipeline/unreal/split.h"

#include "content/store/claims.h"
#include "core/log.h"
#include "core/text.h"
#include "pipeline/layout/layout.h"
#include "pipeline/unreal/files.h"
#include "system/path.h"
#include "system/thread.h"

#define WARN(id, path, ...) kiln_report(s->reporter, KILN_SEVERITY_WARNING, id, KILN_IN_FILE(path), __VA_ARGS__)

typedef struct splitter {
    const kiln_unreal_split_desc *desc;
    const kiln_reporter *reporter;
    kiln_unreal_split *split;
    kiln_unreal_cook *cook;
    kiln_arena *arena;
    kiln_unreal_name name;
    kiln_unreal_families found;
    bool *pinned;
    bool is_by_hash;
    kiln_buffer old_layout;
    kiln_layout layout;
    kiln_claims claims;
    kiln_result side_result;
    kiln_buffer side_log;
} splitter;

static void read_side_files(void *argument) {
    splitter *s = argument;
    kiln_reporter reporter = kiln_log_reporter(&s->side_log);
    s->side_result = kiln_unreal_read_assetinfo(&s->cook->side, s->desc->assetinfo, &s->desc->archive, 1, &reporter);
    if (!s->side_result)
        s->side_result = kiln_unreal_read_parents(&s->cook->side, s->desc->registry, s->desc->archive, &reporter);
}

/* The side files take as long as the archive's tables do. What is wrong with them is reported later. */
static kiln_result open_cook(splitter *s) {
    kiln_thread *thread = kiln_thread_start(read_side_files, s);
    kiln_result result = kiln_unreal_cook_open(s->cook, &s->desc->archive, 1, s->reporter);
    if (thread)
        kiln_thread_join(thread);
    else
        read_side_files(s);
    return result;
}

static kiln_result check_archive(splitter *s) {
    const char *path = s->desc->archive;
    KILN_TRY(kiln_unreal_cook_require_code(s->cook, "split", s->reporter));
    s->name = kiln_unreal_name_of(s->arena, path);
    if (!s->name.library)
        return KILN_FAIL(s->reporter, KILN_ERROR_INPUT, "unreal.name", KILN_IN_FILE(path),
                         "the parts are named after the archive, so it must keep the cooker's kind of name: "
                         "ShaderArchive-<Project>-<Format>.ushaderbytecode");
    if (kiln_text_equal_any_case(s->name.library, "Global"))
        return KILN_FAIL(s->reporter, KILN_ERROR_UNSUPPORTED, "unreal.global", KILN_IN_FILE(path),
                         "Global cannot be split: the engine needs all of its shaders at start-up, before the game "
                         "can open another library, and they belong to no material");
    const char *base = kiln_path_join(s->arena, s->desc->folder, kiln_unreal_archive_name(s->arena, s->name));
    if (kiln_file_is_same(path, base))
        return KILN_FAIL(s->reporter, KILN_ERROR_ARGUMENT, "unreal.overwrite", KILN_IN_FILE(path),
                         "the first part would replace the archive itself; give -o another folder");
    return KILN_OK;
}

static void group_by_hash(splitter *s) {
    s->split->grouping = "map hash";
    s->is_by_hash = true;
    WARN("unreal.no-assetinfo", s->desc->archive,
         "no asset info %s, so it is split by map hash. Families are scattered, and the engine's default materials "
         "may be in any part; give --assetinfo",
         s->cook->side.assetinfo_path ? "lists any of its maps" : "was found");
    for (uint32_t map = 0; map < s->cook->pool.maps.count; map++) {
        kiln_unreal_hex hash = kiln_unreal_hex_of(kiln_unreal_pool_map_hash(&s->cook->pool, map).data);
        kiln_unreal_sets_add(&s->found.families, hash.text, map);
    }
    s->pinned = KILN_ARENA_NEW(s->arena, bool, s->found.families.maps.count);
}

static void group_by_family(splitter *s) {
    kiln_unreal_families *found = &s->found;
    s->split->grouping = found->known_assets ? "family" : "asset";
    if (!s->cook->side.parents_path)
        WARN("unreal.no-parents", s->desc->archive,
             "no parent data was found, so maps are grouped by asset, and an instance may be parted from its "
             "material; give --registry an AssetRegistry.bin or a file of `child,parent` lines");
    else if (!found->known_assets)
        WARN("unreal.no-parents", s->cook->side.parents_path,
             "it has no parent data for any asset of the archive, so maps are grouped by asset");

    s->pinned = KILN_ARENA_NEW(s->arena, bool, found->families.maps.count + 1);
    for (size_t asset = 0; asset < found->family_of.count; asset++) {
        uint32_t family = found->family_of.items[asset];
        s->pinned[family] |= kiln_starts_with(kiln_unreal_set_name(&found->assets, asset), "/Engine/") ||
                             kiln_starts_with(kiln_unreal_set_name(&found->families, family), "/Engine/");
    }
    /* Any of them may be the engine's. */
    for (size_t i = 0; i < found->unlisted.count; i++)
        s->pinned[kiln_unreal_sets_add(&found->families, "(unlisted maps)", found->unlisted.items[i])] = true;
    if (found->unlisted.count)
        WARN("unreal.unlisted", s->cook->side.assetinfo_path,
             "it names no asset for %zu map%s; unlisted maps stay in %s", found->unlisted.count,
             kiln_plural(found->unlisted.count), s->name.library);
}

static kiln_result find_families(splitter *s) {
    kiln_log_replay(kiln_buffer_span(&s->side_log), s->reporter);
    if (s->side_result)
        return s->side_result;
    kiln_unreal_ids missing = {0};
    kiln_unreal_cook_find_missing(s->cook, &missing);
    if (missing.count)
        WARN("unreal.missing-map", s->cook->side.assetinfo_path,
             "it lists %zu map%s that the archive lacks; is it from another cook?", missing.count,
             kiln_plural(missing.count));
    free(missing.items);
    s->found = kiln_unreal_families_make(s->cook);
    if (!s->found.families.maps.count && !s->desc->allows_hashes)
        return KILN_FAIL(s->reporter, KILN_ERROR_INPUT, "unreal.no-assetinfo", KILN_IN_FILE(s->desc->archive),
                         "no asset info %s, so the engine's default materials cannot be kept in the first part; give "
                         "--assetinfo, or --by-hash to split all the same",
                         s->cook->side.assetinfo_path ? "lists any of its maps" : "was found");
    if (s->found.families.maps.count)
        group_by_family(s);
    else
        group_by_hash(s);
    for (const kiln_layout_rule *rule = s->desc->rules; rule < s->desc->rules + s->desc->rule_count; rule++) {
        bool is_used = false;
        for (size_t i = 0; i < s->found.families.maps.count && !is_used; i++)
            is_used = !s->pinned[i] && kiln_layout_rule_matches(rule, kiln_unreal_set_name(&s->found.families, i));
        if (!is_used)
            WARN("unreal.unused-rule", NULL,
                 "the rule '%s' moves nothing: rules match root materials, other than the engine's", rule->pattern);
    }
    return KILN_OK;
}

static kiln_result place(splitter *s) {
    const char *path = s->desc->layout;
    if (!path)
        path = kiln_path_join(s->arena, s->desc->folder,
                              kiln_arena_format(s->arena, "%s-%s.layout", s->name.library, s->name.format));
    s->split->layout = path;
    kiln_buffer *text = &s->old_layout;
    if (kiln_file_stat(path).kind != KILN_FILE_MISSING)
        KILN_TRY(kiln_unreal_read_file(path, s->reporter, text));
    kiln_layout_desc request = {.count = s->desc->parts,
                                .rules = s->desc->rules,
                                .rule_count = s->desc->rule_count,
                                .file = path,
                                .text = kiln_buffer_span(text),
                                .partial = s->is_by_hash,
                                .rebalance = s->desc->rebalance};
    return kiln_unreal_place(&s->cook->pool, &s->found.families, s->pinned, &request, s->reporter, &s->layout);
}

static bool is_number(const char *text) {
    return *text && !text[strspn(text, "0123456789")];
}

/* Not _Chunk<N>, which the engine ties to pak files. Other tools cut names at hyphens. */
static char *library_of(const splitter *s, const char *part) {
    char *name =
        kiln_arena_format(s->arena, "%s_Part%s%s", s->name.library, *part && !is_number(part) ? "_" : "", part);
    for (char *at = name; (at = strchr(at, '-'));)
        *at = '_';
    return name;
}

static kiln_result make_parts(splitter *s) {
    kiln_unreal_split *split = s->split;
    const kiln_layout *layout = &s->layout;
    /* The engine looks for the base part, so it is written even if it is empty. */
    uint32_t shift = !layout->chunk_count || !kiln_text_equal(layout->chunks[0], KILN_UNREAL_BASE_PART), numbered = 1;
    split->part_count = layout->chunk_count + shift;
    split->parts = KILN_ARENA_NEW(s->arena, kiln_unreal_output, split->part_count);
    split->family_counts = KILN_ARENA_NEW(s->arena, uint32_t, split->part_count);
    for (size_t family = 0; family < s->found.families.maps.count; family++) {
        const kiln_unreal_ids *maps = &s->found.families.maps.items[family];
        uint32_t part = layout->chunk_of[family] + shift;
        split->family_counts[part]++;
        for (size_t i = 0; i < maps->count; i++)
            KILN_PUSH(split->parts[part].maps, maps->items[i]);
    }
    for (size_t i = 0; i < split->part_count; i++) {
        kiln_unreal_output *part = &split->parts[i];
        numbered += i && is_number(layout->chunks[i - shift]);
        part->library = i ? library_of(s, layout->chunks[i - shift]) : s->name.library;
        part->name = kiln_unreal_archive_name(s->arena, (kiln_unreal_name){part->library, s->name.format});
        kiln_unreal_ids_sort(&part->maps);
        for (size_t k = 1; k < i; k++)
            if (kiln_text_equal_any_case(part->library, split->parts[k].library))
                return KILN_FAIL(s->reporter, KILN_ERROR_INPUT, "unreal.name", KILN_NOWHERE,
                                 "the parts '%s' and '%s' would both be called %s", layout->chunks[k - shift],
                                 layout->chunks[i - shift], part->library);
    }
    if (numbered < s->desc->parts)
        WARN("unreal.fewer-parts", s->desc->archive,
             "only %u of the %u parts are written, the rest being empty: families stay whole, and move only with "
             "--rebalance",
             (unsigned)numbered, (unsigned)s->desc->parts);
    if (!split->parts[0].maps.count)
        WARN("unreal.empty", s->desc->archive, "%s is left with no map; whether the engine loads that is unknown",
             s->name.library);
    return KILN_OK;
}

static bool was_in_layout(const splitter *s, const char *library) {
    kiln_table lines = {0};
    kiln_layout_file_read(kiln_buffer_span(&s->old_layout), NULL, s->arena, NULL, &lines);
    bool found = false;
    for (size_t i = 0; i < lines.count && !found; i++)
        found = kiln_text_equal(library, library_of(s, lines.entries[i].pointer));
    kiln_table_free(&lines);
    return found;
}

/* A name alone does not show that a split wrote Game_Part_dlc_Patch1. */
static bool is_earlier_part(const splitter *s, const char *file) {
    kiln_unreal_name name = kiln_unreal_name_of(s->arena, file);
    const char *prefix = library_of(s, "");
    if (!name.library || !kiln_starts_with(name.library, prefix) ||
        !kiln_text_equal(file, kiln_unreal_archive_name(s->arena, (kiln_unreal_name){name.library, s->name.format})))
        return false;
    const char *rest = name.library + strlen(prefix);
    if (*rest != '_' || was_in_layout(s, name.library))
        return *rest == '_' || is_number(rest);
    WARN("unreal.leftover", kiln_path_join(s->arena, s->desc->folder, file),
         "it is named like a part, but the layout file has no such part; remove it if an earlier split left it");
    return false;
}

static kiln_result remove_leftover(const splitter *s, const char *name) {
    const char *path = kiln_path_join(s->arena, s->desc->folder, name);
    if (kiln_claims_has(&s->claims, path))
        return KILN_OK;
    int error = kiln_file_remove(path);
    if (!error)
        kiln_report(s->reporter, KILN_SEVERITY_NOTE, "unreal.leftover", KILN_IN_FILE(path),
                    "removed, being left over from an earlier split");
    if (!error || kiln_os_error_is_missing(error))
        return KILN_OK;
    return KILN_FAIL(s->reporter, KILN_ERROR_IO, "unreal.write", KILN_IN_FILE(path),
                     "it is left over from an earlier split, and cannot be removed: %s", kiln_os_error_text(error));
}

/* A game that opens every part in the folder would otherwise ship and load them. */
static kiln_result remove_leftovers(const splitter *s) {
    kiln_text_list files = {0};
    kiln_folder_list(s->desc->folder, s->arena, &files);
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < files.count && !result; i++) {
        const char *file = files.items[i];
        bool is_current = false;
        for (size_t k = 0; k < s->split->part_count; k++)
            is_current |= kiln_text_equal_any_case(file, s->split->parts[k].name);
        bool is_stale = !is_current && is_earlier_part(s, file);
        if (is_stale)
            result = remove_leftover(s, file);
        if (!result && (is_stale || (is_current && !s->cook->side.info.version)))
            result = remove_leftover(s, kiln_unreal_assetinfo_name(s->arena, file));
    }
    free(files.items);
    return result;
}

static kiln_result claim_files(splitter *s) {
    const kiln_unreal_split *split = s->split;
    const char *folder = s->desc->folder, *source = s->cook->side.assetinfo_path;
    const char *first = kiln_path_join(s->arena, folder, kiln_unreal_assetinfo_name(s->arena, split->parts[0].name));
    if (source && kiln_file_is_same(source, first))
        return KILN_FAIL(s->reporter, KILN_ERROR_ARGUMENT, "unreal.overwrite", KILN_IN_FILE(source),
                         "the first part's asset info would replace this file; give -o another folder");
    const char *inputs[] = {s->desc->archive, source, s->cook->side.parents_path};
    for (size_t i = 0; i < KILN_COUNT(inputs); i++)
        kiln_claim_input(&s->claims, inputs[i], s->reporter);
    KILN_TRY(kiln_claim_output(&s->claims, split->layout, s->reporter));
    for (size_t i = 0; i < split->part_count; i++) {
        const char *name = split->parts[i].name, *info = kiln_unreal_assetinfo_name(s->arena, name);
        KILN_TRY(kiln_claim_output(&s->claims, kiln_path_join(s->arena, folder, name), s->reporter));
        if (s->cook->side.info.version)
            KILN_TRY(kiln_claim_output(&s->claims, kiln_path_join(s->arena, folder, info), s->reporter));
    }
    return KILN_OK;
}

static kiln_result write_parts(splitter *s) {
    kiln_unreal_split *split = s->split;
    const char *folder = s->desc->folder;
    kiln_staging *staging;
    int error = kiln_staging_begin(folder, &staging);
    kiln_result result = error ? kiln_unreal_write_failed(folder, error, s->reporter)
                               : kiln_unreal_write(&s->cook->pool, &s->cook->side.info, split->parts, split->part_count,
                                                   staging, s->reporter);
    if (!result && s->layout.changed &&
        (error = kiln_file_write(split->layout, kiln_buffer_span(&s->layout.text), KILN_SURVIVE_KILL)))
        result = kiln_unreal_write_failed(split->layout, error, s->reporter);
    if (!result && (error = kiln_staging_commit(staging)))
        result = kiln_unreal_write_failed(folder, error, s->reporter);
    if (!result)
        result = remove_leftovers(s);
    kiln_staging_end(staging);
    return result;
}

static void count_duplicates(kiln_unreal_split *split) {
    const kiln_unreal_pool *pool = &split->cook.pool;
    for (size_t i = 0; i < split->part_count; i++) {
        split->duplicated_maps += split->parts[i].maps.count;
        split->duplicated_shaders += split->parts[i].shaders;
        split->duplicated_bytes += split->parts[i].code_bytes;
    }
    split->duplicated_maps -= pool->maps.count;
    bool *is_counted = KILN_NEW(bool, pool->id_count);
    /* In the order of the file, which is several times faster than that of the hashes. */
    const kiln_unreal_archive *archive = pool->archives;
    for (uint32_t map = 0; map < archive->maps.count; map++) {
        for (uint32_t i = 0, size = kiln_unreal_map_size(archive, map); i < size; i++) {
            uint32_t id = kiln_unreal_pool_id(pool, 0, kiln_unreal_map_shader(archive, map, i));
            if (is_counted[id])
                continue;
            is_counted[id] = true;
            split->duplicated_shaders--;
            split->duplicated_bytes -= kiln_unreal_pool_shader(pool, id).size;
        }
    }
    free(is_counted);
}

kiln_result kiln_unreal_split_run(const kiln_unreal_split_desc *desc, const kiln_reporter *reporter,
                                  kiln_unreal_split *split) {
    static kiln_result (*const steps[])(splitter *) = {open_cook,  check_archive, find_families, place,
                                                       make_parts, claim_files,   write_parts};
    *split = (kiln_unreal_split){0};
    splitter s = {
        .desc = desc, .reporter = reporter, .split = split, .cook = &split->cook, .arena = &split->cook.arena};
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < KILN_COUNT(steps) && !result; i++)
        result = steps[i](&s);
    if (!result)
        count_duplicates(split);
    kiln_claims_free(&s.claims);
    kiln_buffer_free(&s.side_log);
    kiln_buffer_free(&s.old_layout);
    kiln_layout_free(&s.layout);
    kiln_unreal_families_free(&s.found);
    return result;
}

void kiln_unreal_split_free(kiln_unreal_split *split) {
    for (size_t i = 0; i < split->part_count; i++)
        free(split->parts[i].maps.items);
    kiln_unreal_cook_close(&split->cook);
    *split = (kiln_unreal_split){0};
}
