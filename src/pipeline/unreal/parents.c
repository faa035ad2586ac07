#include "pipeline/unreal/parents.h"

#include "core/text.h"
#include "system/path.h"

typedef struct package {
    const char *name;
    struct package *parent;
    struct package *ancestor; /* A short cut towards the root. */
} package;

static kiln_span key_of(kiln_unreal_parents *parents, const char *name) {
    kiln_buffer_truncate(&parents->key, 0);
    for (; *name; name++)
        kiln_buffer_add_char(&parents->key, kiln_to_lower(*name));
    return kiln_buffer_span(&parents->key);
}

/* "/Maps/M" for "/Plugin/Maps/M". Null for the game's and the engine's own packages. */
static const char *path_in_plugin(const char *name) {
    bool is_plugin = *name == '/' && !kiln_starts_with(name, "/Game/") && !kiln_starts_with(name, "/Engine/");
    return is_plugin ? strchr(name + 1, '/') : NULL;
}

/* A file's mount point follows from the folder that holds its Content folder. */
static const char *package_of_file(kiln_arena *arena, char *path, char *content) {
    char *extension = strrchr(content, '.');
    if (extension)
        *extension = '\0';
    *content = '\0';
    const char *owner = kiln_path_name(path);
    bool names_mount = kiln_text_equal(owner, "Engine") || strstr(path, "/Plugins/");
    return kiln_arena_format(arena, "/%s/%s", names_mount ? owner : "Game", content + strlen("/Content/"));
}

/* Takes /Game/M, /Game/M.M, Material'/Game/M.M' and ../../Project/Content/M.uasset to /Game/M. */
static const char *package_name(kiln_arena *arena, const char *text, bool *is_file) {
    char *name = kiln_path_with_slashes(arena, text), *content = strstr(name, "/Content/");
    *is_file = content && (kiln_ends_with(name, ".uasset") || kiln_ends_with(name, ".umap"));
    if (*is_file)
        return package_of_file(arena, name, content);
    char *quote = strchr(name, '\'');
    if (quote && kiln_ends_with(quote + 1, "'"))
        name = quote + strspn(quote, "'\"");
    if (*name == '/')
        name[strcspn(name, ".'\"")] = '\0';
    return name;
}

static package *intern(kiln_unreal_parents *parents, const char *text) {
    bool added, is_file;
    const char *name = package_name(&parents->arena, text, &is_file);
    kiln_table_entry *entry = kiln_table_insert(&parents->packages, key_of(parents, name), &added);
    if (!added)
        return entry->pointer;
    package *made = entry->pointer = KILN_ARENA_NEW(&parents->arena, package, 1);
    made->name = name;
    const char *tail = path_in_plugin(name);
    if (tail) {
        entry = kiln_table_insert(&parents->plugin_assets, key_of(parents, tail), &added);
        entry->pointer = added ? made : NULL;
    }
    return made;
}

static package *root_of(package *at) {
    for (; at->ancestor; at = at->ancestor)
        if (at->ancestor->ancestor)
            at->ancestor = at->ancestor->ancestor;
    return at;
}

kiln_result kiln_unreal_parents_add(kiln_unreal_parents *parents, const char *child, const char *parent,
                                    kiln_location where, const kiln_reporter *reporter) {
    package *below = intern(parents, child);
    if (!*parent || kiln_text_equal(parent, "None"))
        return KILN_OK;
    package *above = intern(parents, parent);
    if (above == below || above == below->parent)
        return KILN_OK;
    if (below->parent)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.two-parents", where, "%s has two parents: %s and %s",
                         below->name, below->parent->name, above->name);
    if (root_of(above) == below)
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.parent-cycle", where,
                         "the parents form a cycle: %s and %s derive from each other", below->name, above->name);
    below->parent = below->ancestor = above;
    return KILN_OK;
}

static package *find(kiln_unreal_parents *parents, const char *name, bool is_file) {
    const kiln_table_entry *entry = kiln_table_find(&parents->packages, key_of(parents, name));
    /* A plug-in's folder need not be called what the plug-in is. */
    if (!entry && is_file && path_in_plugin(name))
        entry = kiln_table_find(&parents->plugin_assets, key_of(parents, path_in_plugin(name)));
    return entry ? entry->pointer : NULL;
}

kiln_unreal_ancestry kiln_unreal_ancestry_of(kiln_unreal_parents *parents, const char *asset) {
    bool is_file;
    const char *name = package_name(&parents->arena, asset, &is_file);
    package *found = find(parents, name, is_file);
    /* The project may itself lie below a folder called Content. */
    for (const char *rest = name;
         is_file && !found && !kiln_starts_with(name, "/Engine/") && (rest = strstr(rest + 1, "/Content/"));) {
        char *path = kiln_arena_format(&parents->arena, "%s.uasset", name);
        found = find(parents, package_of_file(&parents->arena, path, path + (rest - name)), true);
    }
    return found ? (kiln_unreal_ancestry){found->name, root_of(found)->name, true}
                 : (kiln_unreal_ancestry){name, name, false};
}

void kiln_unreal_parents_free(kiln_unreal_parents *parents) {
    kiln_table_free(&parents->packages);
    kiln_table_free(&parents->plugin_assets);
    kiln_buffer_free(&parents->key);
    kiln_arena_free(&parents->arena);
}
