/* Reading the files of materials, functions, passes and factories, from the project or from those built in. */
#ifndef KILN_MATERIAL_FILES_H
#define KILN_MATERIAL_FILES_H

#include "content/store/inputs.h"
#include "pipeline/project/fields.h"

/* Set the first three; the rest starts as zero. */
typedef struct kiln_material_files {
    const char *root;
    kiln_inputs *inputs;
    const kiln_reporter *reporter;
    kiln_arena arena;
    kiln_table texts; /* By path from the root. */
} kiln_material_files;

void kiln_material_files_free(kiln_material_files *files);

/* A path as a user wrote it in a file of `folder`, as a name from the root. */
const char *kiln_material_path(kiln_material_files *files, const char *folder, const char *written);
/* A built-in file, or the project's own if it has one at that path. Null if nothing built in has that name. */
const char *kiln_material_builtin(kiln_material_files *files, const char *path);
/* The answer is remembered among the inputs. */
bool kiln_material_exists(kiln_material_files *files, const char *path);
/* Null after an error, which is located at `from` if the file cannot be read. */
const kiln_node *kiln_material_load(kiln_material_files *files, const char *path, kiln_location from);
/* Where a byte of a node's text is, as nearly as YAML's folding allows. */
kiln_location kiln_material_place(const kiln_material_files *files, const kiln_node *node, size_t offset);

/* Fills one of `values` for each of `keys`, null where it is absent. Any other key but `$schema` is an error. */
bool kiln_node_fields(const kiln_node *map, const char *const *keys, size_t count, const char *what,
                      const kiln_reporter *reporter, const kiln_node **values);
/* The position of `key` in a map, which may be null; SIZE_MAX if it is absent. */
size_t kiln_node_find(const kiln_node *map, const char *key);

/* glob.c: appends the files that match, as names from the root. `**` stands for any folders. */
kiln_result kiln_material_glob(kiln_material_files *files, const char *folder, const kiln_node *pattern,
                               kiln_text_list *paths);

#endif
