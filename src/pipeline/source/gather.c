#include "pipeline/source/gather.h"

#include "core/text.h"
#include "system/path.h"

const kiln_matches *kiln_gather_find_in_folders(kiln_gatherer *g, const char *path) {
    if (!g->include_folders)
        g->include_folders = kiln_folders_begin(g->index, g->desc->include_folders, g->desc->include_folder_count);
    return kiln_folders_find(g->index, g->include_folders, path);
}

const kiln_matches *kiln_gather_find_beside(kiln_gatherer *g, const char *folder, const char *path) {
    if (kiln_path_is_absolute(path)) {
        folder = kiln_path_folder(&g->arena, path);
        path = kiln_path_name(path);
    }
    return kiln_folders_find(g->index, kiln_folders_begin(g->index, &folder, 1), path);
}

const char **kiln_gather_folders_to_try(kiln_gatherer *g, const char *path, size_t *count) {
    const kiln_unit_desc *desc = g->desc;
    *count = KILN_MIN(desc->include_folder_count, KILN_FOLDERS_TRIED);
    if (*count == desc->include_folder_count)
        return (const char **)desc->include_folders;
    const kiln_matches *matches = kiln_gather_find_in_folders(g, path);
    const char **folders = KILN_ARENA_NEW(&g->arena, const char *, *count + matches->count);
    memcpy(folders, desc->include_folders, *count * sizeof *folders);
    for (size_t i = 0; i < matches->count; i++)
        if (matches->items[i].place >= KILN_FOLDERS_TRIED)
            folders[(*count)++] = desc->include_folders[matches->items[i].place];
    return folders;
}

kiln_source_file *kiln_gather_sole_match(kiln_gatherer *g, const kiln_matches *matches, size_t *at,
                                         const char **ambiguity) {
    kiln_source_file *found = NULL, *other = NULL;
    for (size_t place = matches->items[*at].place; *at < matches->count && matches->items[*at].place == place; ++*at) {
        kiln_source_file *file = kiln_source_from_disk(g->files, matches->items[*at].path);
        if (file->error || file == found)
            continue;
        if (found)
            other = file;
        else
            found = file;
    }
    if (!other)
        return found;
    *ambiguity = kiln_arena_format(&g->arena, "it could be '%s' or '%s'; write it in the letter case of one",
                                   found->name, other->name);
    return NULL;
}

kiln_source_file *kiln_gather_first_match(kiln_gatherer *g, const kiln_matches *matches, const char **ambiguity) {
    kiln_source_file *found = NULL;
    for (size_t at = 0; at < matches->count && !found && !*ambiguity;)
        found = kiln_gather_sole_match(g, matches, &at, ambiguity);
    return found;
}

size_t kiln_gather_name_module(kiln_gatherer *g, const char *module, const char *names[KILN_MOST_NAMES_OF_A_MODULE]) {
    size_t length = strlen(module) - (kiln_ends_with(module, ".slang") ? strlen(".slang") : 0), count = 0;
    char *stem = kiln_arena_copy(&g->arena, module, length);
    for (bool is_dashed = false;; is_dashed = true) {
        names[count++] = kiln_arena_format(&g->arena, "%s.slang", stem);
        names[count++] = kiln_arena_format(&g->arena, "%s.slang-module", stem);
        if (is_dashed || !strchr(stem, '_'))
            break;
        for (char *c = stem; (c = strchr(c, '_'));)
            *c = '-';
    }
    names[count++] = module;
    return count;
}

uint32_t kiln_gather_derivation(kiln_gatherer *g, const kiln_source_file *file, const char *purpose) {
    const char *key = kiln_arena_format(&g->arena, "%p %s", (const void *)file, purpose);
    return kiln_table_intern(g->derived, kiln_span_of(key));
}
