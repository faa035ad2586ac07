#include "pipeline/source/folders.h"

#include "core/text.h"
#include "system/path.h"

typedef struct folder_listing {
    const char *path;
    int error;
} folder_listing;

/* One name in one listing. */
typedef struct entry {
    const folder_listing *folder;
    const char *name;
    const struct entry *next_in_folder, *next_anywhere; /* Of those that differ at most in letter case. */
    size_t count_anywhere;                              /* From this one on. */
} entry;

/* The matches of the first parts of a path. */
typedef struct path_step {
    kiln_matches matches;            /* First, so that its address is the step's. */
    const folder_listing **listings; /* One for each match. Null until the next part is looked for. */
    bool has_hidden_names;
} path_step;

struct kiln_folder_index {
    const char *root;
    kiln_inputs *inputs;
    kiln_arena arena;
    kiln_buffer key;
    kiln_table listings; /* Path -> listing. */
    kiln_table entries;  /* A listing, or null for all, and a name in lower case -> entry. */
    kiln_table starts;   /* Folders -> step. */
    kiln_table steps;    /* A step and a name in lower case -> step. */
    kiln_table members;  /* A step and a folder's path -> its position among the matches. */
};

typedef KILN_ARRAY(kiln_match) match_list;

static const kiln_matches no_matches;

kiln_folder_index *kiln_folder_index_create(const char *root, kiln_inputs *inputs) {
    kiln_folder_index *index = KILN_NEW(kiln_folder_index, 1);
    index->root = root;
    index->inputs = inputs;
    return index;
}

void kiln_folder_index_destroy(kiln_folder_index *index) {
    kiln_table *tables[] = {&index->listings, &index->entries, &index->starts, &index->steps, &index->members};
    for (size_t i = 0; i < KILN_COUNT(tables); i++)
        kiln_table_free(tables[i]);
    kiln_buffer_free(&index->key);
    kiln_arena_free(&index->arena);
    free(index);
}

/* It lasts until the next call. */
static kiln_span key_of(kiln_folder_index *index, const void *owner, const char *text) {
    kiln_buffer_truncate(&index->key, 0);
    kiln_buffer_add(&index->key, &owner, sizeof owner);
    kiln_buffer_add_text(&index->key, text);
    return kiln_buffer_span(&index->key);
}

static const entry *find_entry(kiln_folder_index *index, const folder_listing *folder, const char *lower_name) {
    const kiln_table_entry *found = kiln_table_find(&index->entries, key_of(index, folder, lower_name));
    return found ? found->pointer : NULL;
}

static void add_entry(kiln_folder_index *index, const folder_listing *folder, const char *name) {
    const char *lower = kiln_in_lower_case(&index->arena, name);
    const entry *anywhere = find_entry(index, NULL, lower);
    entry *added = KILN_ARENA_NEW(&index->arena, entry, 1);
    *added =
        (entry){folder, name, find_entry(index, folder, lower), anywhere, anywhere ? anywhere->count_anywhere + 1 : 1};
    kiln_table_insert(&index->entries, key_of(index, folder, lower), NULL)->pointer = added;
    kiln_table_insert(&index->entries, key_of(index, NULL, lower), NULL)->pointer = added;
}

static const folder_listing *list(kiln_folder_index *index, const char *path) {
    kiln_table_entry *known = kiln_table_insert(&index->listings, kiln_span_of(path), NULL);
    if (known->pointer)
        return known->pointer;
    folder_listing *folder = known->pointer = KILN_ARENA_NEW(&index->arena, folder_listing, 1);
    folder->path = known->key.data;
    const char *disk_path = kiln_text_equal(path, ".") ? index->root : kiln_path_join(&index->arena, index->root, path);
    kiln_span names;
    folder->error = kiln_inputs_search_folder(index->inputs, disk_path, &names);
    for (size_t at = 0; at < names.size; at += strlen(names.data + at) + 1)
        add_entry(index, folder, names.data + at);
    return folder;
}

static bool hides_names(const folder_listing *folder) {
    return folder->error && !kiln_os_error_is_missing(folder->error);
}

static int by_place(const void *a, const void *b) {
    const kiln_match *left = a, *right = b;
    if (left->place != right->place)
        return left->place < right->place ? -1 : 1;
    return strcmp(left->path, right->path);
}

/* Frees `found`. Of the matches with one path, the first stays. */
static path_step *create_step(kiln_folder_index *index, match_list *found) {
    path_step *created = KILN_ARENA_NEW(&index->arena, path_step, 1);
    kiln_sort(found->items, found->count, sizeof *found->items, by_place);
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        bool is_new;
        kiln_table_entry *member =
            kiln_table_insert(&index->members, key_of(index, created, found->items[i].path), &is_new);
        if (!is_new)
            continue;
        member->number = count;
        found->items[count++] = found->items[i];
    }
    if (count)
        created->matches =
            (kiln_matches){kiln_arena_copy(&index->arena, found->items, count * sizeof(kiln_match)), count};
    free(found->items);
    return created;
}

static void list_all(kiln_folder_index *index, path_step *from) {
    from->listings = KILN_ARENA_NEW(&index->arena, const folder_listing *, from->matches.count);
    for (size_t i = 0; i < from->matches.count; i++) {
        from->listings[i] = list(index, from->matches.items[i].path);
        from->has_hidden_names |= hides_names(from->listings[i]);
    }
}

static void add_match(kiln_folder_index *index, const kiln_match *folder, const char *name, match_list *found) {
    KILN_PUSH(*found, (kiln_match){folder->place, kiln_path_join(&index->arena, folder->path, name)});
}

/* Where ".." follows a link, some compilers cancel it against the name before it, and others ask the disk. */
static void find_parents(kiln_folder_index *index, const path_step *from, match_list *found) {
    for (const kiln_match *m = from->matches.items; m < from->matches.items + from->matches.count; m++) {
        const char *parent = kiln_path_join(&index->arena, m->path, "..");
        KILN_PUSH(*found, (kiln_match){m->place, kiln_path_normal(&index->arena, parent)});
        KILN_PUSH(*found, (kiln_match){m->place, kiln_path_from_root(&index->arena, index->root, parent)});
    }
}

/* Goes through the folders that have the name or through those of the step, whichever are fewer. */
static void find_name(kiln_folder_index *index, const path_step *from, const char *name, const char *lower,
                      match_list *found) {
    kiln_inputs_seek(index->inputs, lower);
    const entry *anywhere = find_entry(index, NULL, lower);
    if (!from->has_hidden_names && (!anywhere || anywhere->count_anywhere < from->matches.count)) {
        for (const entry *e = anywhere; e; e = e->next_anywhere) {
            const kiln_table_entry *member = kiln_table_find(&index->members, key_of(index, from, e->folder->path));
            if (member)
                add_match(index, &from->matches.items[member->number], e->name, found);
        }
        return;
    }
    for (size_t i = 0; i < from->matches.count; i++) {
        if (hides_names(from->listings[i]))
            add_match(index, &from->matches.items[i], name, found);
        for (const entry *e = find_entry(index, from->listings[i], lower); e; e = e->next_in_folder)
            add_match(index, &from->matches.items[i], e->name, found);
    }
}

static const kiln_matches *next_step(kiln_folder_index *index, path_step *from, const char *name, kiln_arena *scratch) {
    if (!from->listings)
        list_all(index, from);
    const char *lower = kiln_in_lower_case(scratch, name), *key = from->has_hidden_names ? name : lower;
    const kiln_table_entry *known = kiln_table_find(&index->steps, key_of(index, from, key));
    if (known)
        return known->pointer;
    match_list found = {0};
    if (kiln_text_equal(name, ".."))
        find_parents(index, from, &found);
    else
        find_name(index, from, name, lower, &found);
    if (!found.count)
        return &no_matches;
    path_step *next = create_step(index, &found);
    kiln_table_insert(&index->steps, key_of(index, from, key), NULL)->pointer = next;
    return &next->matches;
}

const kiln_matches *kiln_folders_find(kiln_folder_index *index, const kiln_matches *folders, const char *path) {
    kiln_arena scratch = {0};
    const kiln_matches *found = folders;
    while (*(path += strspn(path, "/")) && found->count) {
        const char *name = kiln_arena_copy(&scratch, path, strcspn(path, "/"));
        if (!kiln_text_equal(name, "."))
            found = next_step(index, (path_step *)found, name, &scratch);
        path += strlen(name);
    }
    kiln_arena_free(&scratch);
    return found;
}

static void add_start(kiln_folder_index *index, const char *folder, size_t place, match_list *found) {
    const char *parent = folder;
    for (int error; (error = list(index, parent)->error) && kiln_os_error_is_missing(error);) {
        const char *above = kiln_path_folder(&index->arena, parent);
        if (kiln_text_equal(above, parent))
            return;
        parent = above;
    }
    if (parent == folder) {
        KILN_PUSH(*found, (kiln_match){place, list(index, folder)->path});
        return;
    }
    const char *rest =
        folder + (kiln_starts_with(folder, parent) && !kiln_text_equal(parent, ".") ? strlen(parent) : 0);
    const kiln_matches *others = kiln_folders_find(index, kiln_folders_begin(index, &parent, 1), rest);
    for (size_t i = 0; i < others->count; i++)
        KILN_PUSH(*found, (kiln_match){place, others->items[i].path});
}

const kiln_matches *kiln_folders_begin(kiln_folder_index *index, const char *const *folders, size_t count) {
    kiln_buffer_truncate(&index->key, 0);
    kiln_put_number(&index->key, count);
    for (size_t i = 0; i < count; i++)
        kiln_put_text(&index->key, folders[i]);
    uint32_t position = kiln_table_intern(&index->starts, kiln_buffer_span(&index->key));
    if (!index->starts.entries[position].pointer) {
        match_list found = {0};
        for (size_t i = 0; i < count; i++)
            add_start(index, folders[i], i, &found);
        index->starts.entries[position].pointer = create_step(index, &found);
    }
    return index->starts.entries[position].pointer;
}
