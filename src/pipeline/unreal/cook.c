#include "pipeline/unreal/cook.h"

#include "core/text.h"
#include "pipeline/unreal/files.h"

kiln_result kiln_unreal_cook_open(kiln_unreal_cook *cook, const char *const *paths, size_t count,
                                  const kiln_reporter *reporter) {
    cook->archives = KILN_NEW(kiln_unreal_archive, count);
    cook->archive_count = count;
    kiln_result result = KILN_OK;
    uint64_t shaders = 0;
    for (size_t i = 0; i < count; i++) {
        kiln_result opened = kiln_unreal_archive_open(paths[i], reporter, &cook->archives[i]);
        if (!result)
            result = opened;
        shaders += cook->archives[i].shaders.count;
    }
    if (!result && shaders > INT32_MAX)
        result = KILN_FAIL(reporter, KILN_ERROR_LIMIT, "unreal.limit", KILN_NOWHERE,
                           "the archives hold more shaders than the format can count");
    if (!result)
        cook->pool = kiln_unreal_pool_make(cook->archives, count);
    return result;
}

void kiln_unreal_cook_close(kiln_unreal_cook *cook) {
    kiln_unreal_pool_free(&cook->pool);
    for (size_t i = 0; i < cook->archive_count; i++)
        kiln_unreal_archive_close(&cook->archives[i]);
    free(cook->archives);
    kiln_unreal_assetinfo_free(&cook->side.info);
    kiln_unreal_parents_free(&cook->side.parents);
    kiln_arena_free(&cook->side.arena);
    kiln_arena_free(&cook->arena);
    *cook = (kiln_unreal_cook){0};
}

kiln_result kiln_unreal_cook_require_code(const kiln_unreal_cook *cook, const char *verb,
                                          const kiln_reporter *reporter) {
    for (size_t i = 0; i < cook->archive_count; i++) {
        const kiln_unreal_archive *archive = &cook->archives[i];
        if (archive->kind == KILN_UNREAL_IOSTORE)
            return KILN_FAIL(reporter, KILN_ERROR_UNSUPPORTED, "unreal.iostore", KILN_IN_FILE(archive->path),
                             "cannot %s an IoStore index: its code is in a .ucas container. Use the archive that the "
                             "cook leaves in Saved/Cooked, before staging",
                             verb);
        if (archive->kind == KILN_UNREAL_VERSION_1)
            return KILN_FAIL(reporter, KILN_ERROR_UNSUPPORTED, "unreal.version-1", KILN_IN_FILE(archive->path),
                             "cannot %s a version 1 archive: it has no shader maps", verb);
    }
    return KILN_OK;
}

kiln_result kiln_unreal_read_assetinfo(kiln_unreal_side_files *side, const char *given, const char *const *archives,
                                       size_t count, const kiln_reporter *reporter) {
    for (size_t i = 0; i < (given ? 1 : count); i++) {
        const char *path = given ? given : kiln_unreal_find_assetinfo(&side->arena, archives[i]);
        if (path)
            KILN_TRY(kiln_unreal_assetinfo_read(&side->info, side->assetinfo_path = path, reporter));
    }
    return KILN_OK;
}

kiln_result kiln_unreal_read_parents(kiln_unreal_side_files *side, const char *given, const char *archive,
                                     const kiln_reporter *reporter) {
    /* Without asset info a registry is of no use, and so must not get in the way. */
    if (!given && side->info.maps.count)
        given = kiln_unreal_find_registry(&side->arena, archive);
    kiln_result result = given ? kiln_unreal_parents_read(&side->parents, given, reporter) : KILN_OK;
    side->parents_path = result ? NULL : given;
    return result;
}

void kiln_unreal_cook_find_missing(const kiln_unreal_cook *cook, kiln_unreal_ids *missing) {
    const kiln_table *listed = &cook->side.info.maps;
    bool *present = KILN_NEW(bool, listed->count);
    for (uint32_t map = 0; map < cook->pool.maps.count; map++) {
        const kiln_table_entry *entry = kiln_table_find(listed, kiln_unreal_pool_map_hash(&cook->pool, map));
        if (entry)
            present[entry - listed->entries] = true;
    }
    for (uint32_t i = 0; i < listed->count; i++)
        if (!present[i])
            KILN_PUSH(*missing, i);
    free(present);
}

uint32_t kiln_unreal_sets_add(kiln_unreal_sets *sets, const char *name, uint32_t map) {
    uint32_t set = kiln_table_intern(&sets->names, kiln_span_of(name));
    if (set >= sets->maps.count)
        KILN_PUSH(sets->maps, (kiln_unreal_ids){0});
    kiln_unreal_ids *maps = &sets->maps.items[set];
    if (!maps->count || maps->items[maps->count - 1] != map)
        KILN_PUSH(*maps, map);
    return set;
}

kiln_unreal_families kiln_unreal_families_make(kiln_unreal_cook *cook) {
    kiln_unreal_families made = {0};
    for (uint32_t map = 0; map < cook->pool.maps.count; map++) {
        const kiln_text_list *assets =
            kiln_unreal_assets_of(&cook->side.info, kiln_unreal_pool_map_hash(&cook->pool, map));
        bool is_claimed = false;
        for (size_t i = 0; assets && i < assets->count; i++) {
            if (kiln_text_equal(assets->items[i], "None"))
                continue;
            is_claimed = true;
            kiln_unreal_ancestry ancestry = kiln_unreal_ancestry_of(&cook->side.parents, assets->items[i]);
            uint32_t family = kiln_unreal_sets_add(&made.families, ancestry.root, map);
            if (kiln_unreal_sets_add(&made.assets, ancestry.package, map) == made.family_of.count) {
                KILN_PUSH(made.family_of, family);
                made.known_assets += ancestry.is_known;
            }
        }
        if (!is_claimed)
            KILN_PUSH(made.unlisted, map);
    }
    return made;
}

static void free_sets(kiln_unreal_sets *sets) {
    for (size_t i = 0; i < sets->maps.count; i++)
        free(sets->maps.items[i].items);
    free(sets->maps.items);
    kiln_table_free(&sets->names);
}

void kiln_unreal_families_free(kiln_unreal_families *families) {
    free_sets(&families->families);
    free_sets(&families->assets);
    free(families->family_of.items);
    free(families->unlisted.items);
    *families = (kiln_unreal_families){0};
}
