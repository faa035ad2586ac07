#include "cli/asset_tree.h"

#include "cli/output.h"
#include "core/text.h"

enum {
    SHOWN_BYTES = 6,
    DEEPEST_INDENT = 32
};

typedef struct branch {
    const kiln_asset *asset;
    size_t next;
} branch;

static bool is_missing(const kiln_asset *asset) {
    return asset->home == KILN_ASSET_NOWHERE && asset->kind != KILN_ASSET_FOLDER;
}

static void print_line(const kiln_asset *asset, size_t depth, const char *mark) {
    char name[2 * SHOWN_BYTES + 1];
    kiln_arena arena = {0};
    kiln_to_hex(name, asset->name.bytes, SHOWN_BYTES);
    kiln_print("%s  %-8s  %*s", name, kiln_asset_kind_names[asset->kind], 2 * (int)KILN_MIN(depth, DEEPEST_INDENT), "");
    for (const char *c = asset->path; *c; c++)
        putchar((unsigned char)*c < ' ' ? '?' : *c);
    if (*mark || is_missing(asset))
        kiln_print("  (%s)", *mark ? mark : "missing");
    else if (asset->home == KILN_ASSET_IN_FILE)
        kiln_print("  %s", kiln_size_text(&arena, asset->size));
    putchar('\n');
    kiln_arena_free(&arena);
}

/* Each asset is opened once, so the output is no longer than the graph. */
static void print_from(const kiln_asset *top, bool upwards, bool *opened) {
    if (!top || opened[top->number])
        return;
    KILN_ARRAY(branch) path = {0};
    KILN_PUSH(path, (branch){top, 0});
    opened[top->number] = true;
    print_line(top, 0, "");
    while (path.count) {
        branch *last = &path.items[path.count - 1];
        const kiln_asset_list *others = upwards ? &last->asset->users : &last->asset->needs;
        if (last->next == others->count) {
            path.count--;
            continue;
        }
        const kiln_asset *asset = others->items[last->next++];
        print_line(asset, path.count, opened[asset->number] ? "see above" : "");
        if (!opened[asset->number])
            KILN_PUSH(path, (branch){asset, 0});
        opened[asset->number] = true;
    }
    free(path.items);
}

void kiln_asset_tree_print(const kiln_assets *assets, const kiln_asset *from, bool upwards) {
    bool *opened = KILN_NEW(bool, assets->all.count);
    print_from(from ? from : assets->scene, upwards, opened);
    print_from(from ? NULL : assets->project, false, opened);
    for (size_t i = 0; !from && i < assets->all.count; i++)
        print_from(assets->all.items[i], false, opened);
    free(opened);
}

void kiln_asset_list_print(const kiln_asset_list *list, const char *mark) {
    for (size_t i = 0; i < list->count; i++)
        print_line(list->items[i], 0, mark);
}

json_t *kiln_asset_paths_json(const kiln_asset_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++)
        json_array_append_new(array, kiln_json_text(list->items[i]->path));
    return array;
}

json_t *kiln_asset_list_json(const kiln_asset_list *list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list->count; i++) {
        const kiln_asset *asset = list->items[i];
        char name[2 * KILN_DIGEST_SIZE + 1];
        kiln_to_hex(name, asset->name.bytes, KILN_DIGEST_SIZE);
        json_t *object = json_object();
        kiln_json_set_text(object, "path", asset->path);
        kiln_json_set_text(object, "kind", kiln_asset_kind_names[asset->kind]);
        kiln_json_set_text(object, "name", name);
        json_object_set_new(object, "bytes",
                            asset->home == KILN_ASSET_IN_FILE ? json_integer((json_int_t)asset->size) : json_null());
        json_object_set_new(object, "missing", json_boolean(is_missing(asset)));
        json_object_set_new(object, "needs", kiln_asset_paths_json(&asset->needs));
        json_object_set_new(object, "users", kiln_asset_paths_json(&asset->users));
        json_array_append_new(array, object);
    }
    return array;
}
