/* Finds a relative path in many folders at once and in any letter case, from their listings. The cost follows the
 * matches and not the number of folders. */
#ifndef KILN_SOURCE_FOLDERS_H
#define KILN_SOURCE_FOLDERS_H

#include "content/store/inputs.h"

typedef struct kiln_match {
    size_t place;     /* Which of the folders that the search began with led here. */
    const char *path; /* In the disk's letter case, and from the root unless that folder is absolute. */
} kiln_match;

/* Files or folders, by their places and then by name. It lives as long as its index. */
typedef struct kiln_matches {
    const kiln_match *items;
    size_t count;
} kiln_matches;

typedef struct kiln_folder_index kiln_folder_index;

/* `inputs` is told all that an answer depends on. */
kiln_folder_index *kiln_folder_index_create(const char *root, kiln_inputs *inputs);
void kiln_folder_index_destroy(kiln_folder_index *index);

/* The start of a search. A folder that is missing stands for those that differ from it only in letter case. */
const kiln_matches *kiln_folders_begin(kiln_folder_index *index, const char *const *folders, size_t count);
/* What `path` could name in those folders. A match may still be a broken link, or in a folder that hides its names. */
const kiln_matches *kiln_folders_find(kiln_folder_index *index, const kiln_matches *folders, const char *path);

#endif
