/* Showing an asset graph, or part of it. */
#ifndef KILN_CLI_ASSET_TREE_H
#define KILN_CLI_ASSET_TREE_H

#include "content/asset/graph.h"

#include <jansson.h>

/* The whole graph if `from` is null; otherwise it and all that it needs, or with `upwards` all that needs it. */
void kiln_asset_tree_print(const kiln_assets *assets, const kiln_asset *from, bool upwards);
void kiln_asset_list_print(const kiln_asset_list *list, const char *mark);
json_t *kiln_asset_list_json(const kiln_asset_list *list);
json_t *kiln_asset_paths_json(const kiln_asset_list *list);

#endif
