/* The state of gathering one unit, which sources.c shares with external.c and confine.c. */
#ifndef KILN_SOURCE_GATHER_H
#define KILN_SOURCE_GATHER_H

#include "pipeline/source/files.h"
#include "pipeline/source/folders.h"

/* Makes a relative path that names nothing, and reads well in a compiler's message. */
#define KILN_NO_SUCH_FILE "(no such file) "

enum {
    KILN_MOST_NAMES_OF_A_MODULE = 5,
    /* Links to folders can give one header endless names. */
    KILN_MOST_FILES_IN_A_UNIT = 100000,
    /* So many include folders are tried one by one, which is cheaper than listing them. */
    KILN_FOLDERS_TRIED = 8,
};

typedef struct kiln_gatherer {
    const kiln_unit_desc *desc;
    kiln_source_files *files;
    kiln_folder_index *index;
    kiln_table *derived;                 /* What has been made of files for external compilers, for all units. */
    kiln_table order;                    /* The unit's files, as pointers. */
    const kiln_matches *include_folders; /* Null until it is needed. */
    kiln_scan values;                    /* Of the defines that could lead an external compiler to a file. */
    kiln_arena arena;
} kiln_gatherer;

/* What a relative `path` matches in the include folders, in any letter case. */
const kiln_matches *kiln_gather_find_in_folders(kiln_gatherer *g, const char *path);
/* The same in one folder. Here the path may be absolute. */
const kiln_matches *kiln_gather_find_beside(kiln_gatherer *g, const char *folder, const char *path);
/* The include folders that could hold `path` as it is written, in their order. They live in the arena. */
const char **kiln_gather_folders_to_try(kiln_gatherer *g, const char *path, size_t *count);

/* The file that Windows would find among the matches that share the place of the one at `*at`, which then moves past
 * them. Null if there is none, or if there are several, which sets `*ambiguity` to a message. */
kiln_source_file *kiln_gather_sole_match(kiln_gatherer *g, const kiln_matches *matches, size_t *at,
                                         const char **ambiguity);
/* The same for the first place that has any file. */
kiln_source_file *kiln_gather_first_match(kiln_gatherer *g, const kiln_matches *matches, const char **ambiguity);

/* The names under which Slang looks for a module. Returns their number. */
size_t kiln_gather_name_module(kiln_gatherer *g, const char *module, const char *names[KILN_MOST_NAMES_OF_A_MODULE]);
/* The position in `derived` of what is made of `file` for `purpose`. */
uint32_t kiln_gather_derivation(kiln_gatherer *g, const kiln_source_file *file, const char *purpose);

/* confine.c: `file`, or a copy of it whose plain paths all stay inside the unit. */
kiln_source_file *kiln_gather_keep_inside(kiln_gatherer *g, kiln_source_file *file);
/* confine.c: fails if a macro could lead to a file that is not in `order`. `where` is for a fault in a define. */
kiln_result kiln_gather_refuse_ways_out(kiln_gatherer *g, kiln_location where, const kiln_reporter *reporter);

/* external.c: fills `order` with `source` and every file that an external compiler could reach from it. */
void kiln_gather_for_external(kiln_gatherer *shared, kiln_source_file *source);

#endif
