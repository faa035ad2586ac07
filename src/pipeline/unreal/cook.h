/* Archives together with their side files, and the families that their maps fall into. */
#ifndef KILN_UNREAL_COOK_H
#define KILN_UNREAL_COOK_H

#include "pipeline/unreal/assetinfo.h"
#include "pipeline/unreal/parents.h"
#include "pipeline/unreal/pool.h"

/* All zero is empty. Paths are borrowed. */
typedef struct kiln_unreal_side_files {
    kiln_unreal_assetinfo info;
    kiln_unreal_parents parents;
    const char *assetinfo_path, *parents_path; /* The last that were read; null if none was. */
    kiln_arena arena;
} kiln_unreal_side_files;

typedef struct kiln_unreal_cook {
    kiln_unreal_archive *archives;
    size_t archive_count;
    kiln_unreal_pool pool;
    kiln_unreal_side_files side;
    kiln_arena arena; /* For the caller. */
} kiln_unreal_cook;

/* Tries every archive, so that one run names all the bad ones. The cook starts as all zero, and its side
 * files are left alone, so another thread may read those meanwhile. Close it whatever the result. */
kiln_result kiln_unreal_cook_open(kiln_unreal_cook *cook, const char *const *paths, size_t count,
                                  const kiln_reporter *reporter);
void kiln_unreal_cook_close(kiln_unreal_cook *cook);
/* Refuses whatever is not a version 2 archive, in a sentence about `verb`. */
kiln_result kiln_unreal_cook_require_code(const kiln_unreal_cook *cook, const char *verb,
                                          const kiln_reporter *reporter);

/* These read `given`, or if that is null whatever a cook leaves for the archives. Finding nothing is no error. */
kiln_result kiln_unreal_read_assetinfo(kiln_unreal_side_files *side, const char *given, const char *const *archives,
                                       size_t count, const kiln_reporter *reporter);
kiln_result kiln_unreal_read_parents(kiln_unreal_side_files *side, const char *given, const char *archive,
                                     const kiln_reporter *reporter);

/* Appends the places in `info.maps` of the listed maps that no archive holds. */
void kiln_unreal_cook_find_missing(const kiln_unreal_cook *cook, kiln_unreal_ids *missing);

/* Named sets of the pool's maps. */
typedef struct kiln_unreal_sets {
    kiln_table names; /* An entry's position is its set's. */
    KILN_ARRAY(kiln_unreal_ids) maps;
} kiln_unreal_sets;

typedef struct kiln_unreal_families {
    kiln_unreal_sets families, assets; /* A family is named after its root. */
    kiln_unreal_ids family_of;         /* By asset. */
    kiln_unreal_ids unlisted;          /* Maps that no asset claims. */
    size_t known_assets;               /* Those that the parent data mentions. */
} kiln_unreal_families;

kiln_unreal_families kiln_unreal_families_make(kiln_unreal_cook *cook);
void kiln_unreal_families_free(kiln_unreal_families *families);
/* Makes the set if it is new, and returns its position. Maps must be added in ascending order. */
uint32_t kiln_unreal_sets_add(kiln_unreal_sets *sets, const char *name, uint32_t map);

static inline const char *kiln_unreal_set_name(const kiln_unreal_sets *sets, size_t set) {
    return sets->names.entries[set].key.data;
}

#endif
