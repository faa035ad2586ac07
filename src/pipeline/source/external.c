/* Gathers a unit for a compiler that looks files up itself, in a frozen copy of them. Its order of search is its own,
 * so every file that a path could mean is taken. */
#include "pipeline/source/gather.h"

#include "core/text.h"
#include "system/path.h"

enum {
    LONGEST_MODULE_NAME = 1024,
    LENGTH_SIZE = 4,
};

typedef struct include_gatherer {
    kiln_gatherer *shared;
    kiln_arena *arena;
    const char *source_folder;
    kiln_table spellings;                           /* Of all quoted includes -> whether a file was found for it. */
    kiln_table strings;                             /* All that a macro could turn into a path. */
    size_t strings_read;                            /* From so many files. */
    KILN_ARRAY(const kiln_source_file *) computing; /* The files that take a path from a macro. */
} include_gatherer;

static kiln_source_file *file_at(const include_gatherer *g, size_t position) {
    return g->shared->order.entries[position].pointer;
}

static kiln_source_file *from_disk(include_gatherer *g, const char *folder, const char *path) {
    return kiln_source_from_disk(g->shared->files, kiln_path_join(g->arena, folder, path));
}

static void take(include_gatherer *g, kiln_source_file *file) {
    kiln_table *order = &g->shared->order;
    if (order->count < KILN_MOST_FILES_IN_A_UNIT && !kiln_table_find(order, kiln_span_of(file->name)))
        kiln_table_insert(order, kiln_span_of(file->name), NULL)->pointer = kiln_gather_keep_inside(g->shared, file);
}

static kiln_source_file *create_forwarder(kiln_source_files *files, const char *name, kiln_source_file *target,
                                          const char *fault) {
    if (!target)
        return kiln_source_create_error(files, name, 1, fault);
    if (kiln_is_precompiled_module(kiln_span_of(name)))
        return kiln_source_create(files, name, kiln_blob_span(target->text));
    return kiln_source_create_link(files, name, target);
}

/* Puts a file where the compiler will look for `path`, which leads it to `target`, or else fails with `fault`. */
static void forward(include_gatherer *g, const char *folder, const char *path, kiln_source_file *target,
                    const char *fault) {
    kiln_source_files *files = g->shared->files;
    const kiln_source_file *missing =
        from_disk(g, ".", kiln_path_normal(g->arena, kiln_path_join(g->arena, folder, path)));
    if (!missing->error || missing->is_folder)
        return;
    uint32_t at = kiln_gather_derivation(g->shared, target, kiln_arena_format(g->arena, "at %s", missing->name));
    kiln_table_entry *known = &g->shared->derived->entries[at];
    if (!known->pointer)
        known->pointer = create_forwarder(files, missing->name, target, fault);
    take(g, known->pointer);
}

static bool take_if_there(include_gatherer *g, const char *folder, const char *spelling) {
    /* Where ".." follows a link, some compilers cancel it against the name before it, and others ask the disk. */
    const char *path = kiln_path_join(g->arena, folder, spelling), *ways[] = {path, kiln_path_normal(g->arena, path)};
    bool found = false;
    for (size_t i = 0; i < KILN_COUNT(ways) && g->shared->order.count < KILN_MOST_FILES_IN_A_UNIT; i++) {
        kiln_source_file *file = kiln_source_from_disk(g->shared->files, ways[i]);
        if (!file->error)
            take(g, file);
        found |= !file->error;
    }
    return found;
}

static bool take_as_written(include_gatherer *g, const char *folder, const char *spelling) {
    bool found = take_if_there(g, folder, spelling);
    /* Slang would read its own folder next, so the way to the copy has to start beside the includer. */
    const char *own = g->shared->desc->own_folder;
    kiln_source_file *installed = own && !found ? from_disk(g, own, spelling) : NULL;
    if (installed && !installed->error) {
        forward(g, folder, spelling, installed, NULL);
        found = true;
    }
    found |= take_if_there(g, g->source_folder, spelling);
    size_t count;
    const char **folders = kiln_gather_folders_to_try(g->shared, spelling, &count);
    for (size_t i = 0; i < count; i++)
        found |= take_if_there(g, folders[i], spelling);
    return found;
}

static bool forward_to_matches(include_gatherer *g, const char *const *folders, const kiln_matches *matches,
                               const char *spelling) {
    bool found = false;
    for (size_t at = 0; at < matches->count;) {
        const char *folder = folders[matches->items[at].place], *ambiguity = NULL;
        kiln_source_file *target = kiln_gather_sole_match(g->shared, matches, &at, &ambiguity);
        if (!target && !ambiguity)
            continue;
        forward(g, folder, spelling, target, ambiguity);
        found = true;
    }
    return found;
}

static bool take_in_other_case(include_gatherer *g, const char *folder, const char *spelling) {
    kiln_gatherer *shared = g->shared;
    bool found = forward_to_matches(g, &folder, kiln_gather_find_beside(shared, folder, spelling), spelling);
    found |=
        forward_to_matches(g, &g->source_folder, kiln_gather_find_beside(shared, g->source_folder, spelling), spelling);
    found |=
        forward_to_matches(g, shared->desc->include_folders, kiln_gather_find_in_folders(shared, spelling), spelling);
    return found;
}

/* Another letter case counts only if none of the names is found as it is written. */
static bool take_named(include_gatherer *g, const kiln_source_file *from, const char *const *names, size_t count) {
    if (kiln_is_absolute_anywhere(names[0]) || kiln_starts_with(names[0], KILN_NO_SUCH_FILE) ||
        strstr(names[0], "../" KILN_LEVEL_NAME "/"))
        return false;
    const char *folder = kiln_path_folder(g->arena, from->name);
    bool found = false;
    for (size_t i = 0; i < count; i++)
        found |= take_as_written(g, folder, names[i]);
    for (size_t i = 0, others = found ? 0 : count; i < others; i++)
        found |= take_in_other_case(g, folder, names[i]);
    return found;
}

static void take_import(include_gatherer *g, const kiln_source_file *importer, const char *module) {
    const char *names[KILN_MOST_NAMES_OF_A_MODULE];
    take_named(g, importer, names, kiln_gather_name_module(g->shared, module, names));
}

static bool could_exist(include_gatherer *g, const kiln_source_file *from, const char *path) {
    const char *folders[] = {kiln_path_folder(g->arena, from->name), g->source_folder, g->shared->desc->own_folder};
    for (size_t i = 0; i < KILN_COUNT(folders); i++)
        if (folders[i] && kiln_gather_find_beside(g->shared, folders[i], path)->count)
            return true;
    return kiln_gather_find_in_folders(g->shared, path)->count;
}

/* Its format is Slang's own, and changes. Every text that follows its length is taken for a module's name. */
static void take_imports_of_module(include_gatherer *g, const kiln_source_file *module) {
    kiln_span bytes = kiln_blob_span(module->text);
    for (size_t at = LENGTH_SIZE; at < bytes.size; at++) {
        kiln_cursor before = kiln_cursor_over((kiln_span){bytes.data + at - LENGTH_SIZE, LENGTH_SIZE});
        uint32_t length = kiln_take_u32(&before);
        const char *name = bytes.data + at, *names[KILN_MOST_NAMES_OF_A_MODULE];
        if (!length || length > LONGEST_MODULE_NAME || length >= bytes.size - at || *name <= ' ' ||
            memchr(name, '\0', length + 1) != name + length || kiln_is_absolute_anywhere(name))
            continue;
        /* The last name would be the source that the module was made from. */
        size_t count = kiln_gather_name_module(g->shared, name, names) - 1;
        for (size_t i = 0; i < count; i++)
            if (could_exist(g, module, names[i]))
                take_named(g, module, &names[i], 1);
    }
}

/* Kiln wrote the path to `target`, so that path needs no search. */
static void take_known(include_gatherer *g, const kiln_source_file *from, kiln_source_file *target, kiln_table *paths) {
    take(g, target);
    const char *path = kiln_bundle_path(g->arena, kiln_path_folder(g->arena, from->name), target->name);
    kiln_table_add(paths, kiln_span_of(path));
}

static void follow(include_gatherer *g, kiln_source_file *file) {
    kiln_table known = {0};
    if (file->wrapped)
        take_known(g, file, file->wrapped, &known);
    for (size_t i = 0; i < file->named.count; i++)
        take_known(g, file, file->named.items[i], &known);
    for (size_t i = 0; i < file->scan.includes.count; i++) {
        const kiln_scanned_include *include = &file->scan.includes.items[i];
        if (!include->angled && kiln_table_find(&known, kiln_span_of(include->spelling)))
            continue;
        kiln_source_file *given = kiln_source_from_callback(g->shared->files, file, include);
        if (given)
            take(g, given);
        bool found = given || take_named(g, file, &include->spelling, 1);
        if (!include->angled)
            kiln_table_insert(&g->spellings, kiln_span_of(include->spelling), NULL)->number |= found;
    }
    kiln_table_free(&known);
    for (size_t i = 0; i < file->scan.imports.count; i++)
        take_import(g, file, file->scan.imports.items[i]);
    if (kiln_is_precompiled_module(kiln_span_of(file->name)))
        take_imports_of_module(g, file);
    if (file->scan.includes_computed)
        KILN_PUSH(g->computing, file);
}

static void add_strings(include_gatherer *g, const kiln_scan *scan) {
    for (size_t i = 0; i < scan->paths.count; i++)
        if (!kiln_is_absolute_anywhere(scan->paths.entries[i].key.data))
            kiln_table_add(&g->strings, scan->paths.entries[i].key);
}

/* A macro could give any string of the unit. A path that is put together from pieces is not found in the copy. */
static void take_computed(include_gatherer *g) {
    add_strings(g, &g->shared->values);
    for (; g->strings_read < g->shared->order.count; g->strings_read++)
        add_strings(g, &file_at(g, g->strings_read)->scan);
    for (size_t i = 0; i < g->strings.count; i++) {
        const char *string = g->strings.entries[i].key.data, *own = g->shared->desc->own_folder;
        /* take_from_every_folder looks beside the others, but each needs its own way to an installed file. */
        size_t count = own && kiln_gather_find_beside(g->shared, own, string)->count ? g->computing.count : 1;
        bool found = false;
        for (size_t j = 0; j < count; j++)
            found |= could_exist(g, g->computing.items[j], string) && take_named(g, g->computing.items[j], &string, 1);
        kiln_table_insert(&g->spellings, kiln_span_of(string), NULL)->number |= found;
    }
}

/* dxc and fxc also look beside each file that led to the includer, and a macro can test for a file from anywhere. */
static void take_from_every_folder(include_gatherer *g) {
    const char **folders = KILN_ARENA_NEW(g->arena, const char *, g->shared->order.count);
    size_t count = 0;
    kiln_table seen = {0};
    kiln_table_add(&seen, kiln_span_of(g->source_folder));
    for (size_t i = 0; i < g->shared->order.count; i++) {
        const kiln_source_file *file = file_at(g, i);
        const char *folder = kiln_path_folder(g->arena, file->name);
        if ((file->scan.includes.count || g->computing.count) && kiln_table_add(&seen, kiln_span_of(folder)))
            folders[count++] = folder;
    }
    const kiln_matches *start = kiln_folders_begin(g->shared->index, folders, count);
    for (const kiln_table_entry *e = g->spellings.entries; e < g->spellings.entries + g->spellings.count; e++) {
        const char *spelling = e->key.data;
        if (kiln_is_absolute_anywhere(spelling))
            continue;
        const kiln_matches *matches = kiln_folders_find(g->shared->index, start, spelling);
        bool found = e->number;
        for (size_t i = 0; i < matches->count; i++)
            found |= take_if_there(g, folders[matches->items[i].place], spelling);
        if (!found)
            forward_to_matches(g, folders, matches, spelling);
    }
    kiln_table_free(&seen);
}

/* dxc tells files apart by how their paths are spelled, so a path that Kiln wrote would defeat `#pragma once`. */
static void guard_if_renamed(include_gatherer *g) {
    kiln_table *order = &g->shared->order;
    bool is_renamed = false;
    for (size_t i = 0; i < order->count; i++)
        is_renamed |= file_at(g, i)->named.count != 0;
    for (size_t i = 1; i < order->count && is_renamed; i++) {
        uint32_t at = kiln_gather_derivation(g->shared, file_at(g, i), "guarded");
        kiln_table_entry *known = &g->shared->derived->entries[at];
        if (!known->pointer)
            known->pointer = kiln_source_with_guard(g->shared->files, file_at(g, i));
        order->entries[i].pointer = known->pointer;
    }
}

void kiln_gather_for_external(kiln_gatherer *shared, kiln_source_file *source) {
    include_gatherer g = {.shared = shared, .arena = &shared->arena};
    g.source_folder = kiln_path_folder(g.arena, source->name);
    take(&g, source);
    if (shared->values.tests_computed)
        KILN_PUSH(g.computing, source);
    for (size_t done = 0; done < shared->order.count;) {
        while (done < shared->order.count)
            follow(&g, file_at(&g, done++));
        if (g.computing.count)
            take_computed(&g);
        if (g.computing.count || shared->desc->searches_includers)
            take_from_every_folder(&g);
    }
    if (shared->desc->searches_includers)
        guard_if_renamed(&g);
    kiln_table_free(&g.spellings);
    kiln_table_free(&g.strings);
    free(g.computing.items);
}
