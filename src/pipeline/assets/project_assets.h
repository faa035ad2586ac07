/* The asset graph of a project: its files, materials, functions, shaders and includes. */
#ifndef KILN_ASSETS_PROJECT_ASSETS_H
#define KILN_ASSETS_PROJECT_ASSETS_H

#include "content/asset/graph.h"

#include <kiln/build.h>

/* Fills and finishes the graph with a model, with all that a build of `project` would read and its materials' textures,
 * or with both. Either may be null. Diagnostics go to the builder's reporter. */
kiln_result kiln_assets_scan(const char *model_path, const char *project, const kiln_builder_desc *builder,
                             kiln_assets *assets);

#endif
