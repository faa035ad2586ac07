/* A Merkle graph of assets. An asset's name is a hash of its kind, its content and the names of what it needs, and
 * never of where it is. Add assets and links, finish, then ask. One thread at a time. */
#ifndef KILN_ASSET_GRAPH_H
#define KILN_ASSET_GRAPH_H

#include "core/report.h"
#include "core/table.h"
#include "system/digest.h"

/* Content is hashed, stored and moved in pieces of this size. Names depend on it. */
#define KILN_ASSET_PIECE_SIZE ((size_t)4 << 20)

/* The numbers of both are stored. */
typedef enum kiln_asset_kind {
    KILN_ASSET_SCENE,
    KILN_ASSET_BUFFER,
    KILN_ASSET_MESH,
    KILN_ASSET_TEXTURE,
    KILN_ASSET_MATERIAL,
    KILN_ASSET_FUNCTION,
    KILN_ASSET_SHADER,
    KILN_ASSET_INCLUDE,
    KILN_ASSET_PROJECT,
    KILN_ASSET_FOLDER,  /* One that a path steps into and out of again, so it must be there. */
    KILN_ASSET_PROGRAM, /* An executable file of a compiler that the project brings. */
    KILN_ASSET_KIND_COUNT
} kiln_asset_kind;

typedef enum kiln_asset_home {
    KILN_ASSET_IN_FILE,    /* It is a whole file. */
    KILN_ASSET_IN_ANOTHER, /* Part of a model's files. */
    KILN_ASSET_NOWHERE,    /* A file that is not there, or a folder. */
    KILN_ASSET_HOME_COUNT
} kiln_asset_home;

extern const char *const kiln_asset_kind_names[KILN_ASSET_KIND_COUNT];

typedef KILN_ARRAY(struct kiln_asset *) kiln_asset_list;

typedef struct kiln_asset {
    kiln_asset_kind kind;
    kiln_asset_home home;
    const char *path; /* Absolute at first, then from the graph's folder. A part's starts with its model's. */
    kiln_digest content, name;
    uint64_t size;         /* Of a file. */
    kiln_digest *pieces;   /* Of a file. */
    kiln_asset_list needs; /* In the order of their first use, which the name covers. */
    kiln_asset_list users; /* By path, once finished. */
    uint32_t number;       /* Its place in `all`. */
} kiln_asset;

/* All zero is empty. */
typedef struct kiln_assets {
    kiln_asset_list all;         /* Sorted by path, once finished. */
    kiln_asset *scene, *project; /* Where a renderer starts. Either may be null. */
    const char *folder;          /* The nearest that holds every path. Null for a graph that came from a manifest. */
    const char *unportable;      /* The first path that would lead elsewhere in a copy of the folder. May be null. */
    kiln_table by_path, links;
    kiln_arena arena;
} kiln_assets;

static inline uint64_t kiln_asset_piece_count(uint64_t size) {
    return size ? (size - 1) / KILN_ASSET_PIECE_SIZE + 1 : 1;
}

kiln_span kiln_asset_piece(kiln_span bytes, uint64_t index);
kiln_digest kiln_asset_content(kiln_span bytes);
kiln_digest kiln_asset_content_of_pieces(const kiln_digest *pieces, uint64_t count);
/* The name of an asset that needs nothing. */
kiln_digest kiln_asset_leaf_name(kiln_asset_kind kind, const kiln_digest *content);

/* Each gives the asset that has the path already, if there is one. */
kiln_asset *kiln_assets_add(kiln_assets *assets, kiln_asset_kind kind, kiln_asset_home home, const char *path);
kiln_asset *kiln_assets_add_part(kiln_assets *assets, kiln_asset_kind kind, const char *path, kiln_digest content);
/* `written` starts from `folder`, which is absolute and normal. Null data in `bytes` means that it is missing. */
kiln_asset *kiln_assets_add_file(kiln_assets *assets, kiln_asset_kind kind, const char *folder, const char *written,
                                 kiln_span bytes);
/* Ignores null, repeats, and an asset that needs itself. */
void kiln_assets_link(kiln_assets *assets, kiln_asset *user, kiln_asset *needed);

/* Makes paths relative, sorts, and names. */
void kiln_assets_finish(kiln_assets *assets);
/* Only the last step. Assets that need each other, as headers may, are renamed together. */
void kiln_assets_name(kiln_assets *assets);
void kiln_assets_free(kiln_assets *assets);

kiln_asset *kiln_assets_find(const kiln_assets *assets, const char *path);
/* These append to a list, by path. Release it with free(list.items). */
/* All that `from` needs, or all that needs it, at any remove. */
void kiln_assets_reach(const kiln_assets *assets, const kiln_asset *from, bool upwards, kiln_asset_list *found);
/* Those of `after` that `before` lacks, or has under another name. */
void kiln_assets_renamed(const kiln_assets *before, const kiln_assets *after, kiln_asset_list *found);

#endif
