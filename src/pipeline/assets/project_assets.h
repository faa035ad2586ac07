/* The asset graph of a project: its  files, materials, functions, shaders and includes. */
#ifndef KILN_ASSETS_PROJECT_ASSETS_H
#define KILN_ASSETS_PROJECT_ASSETS_H

#include "content/asset/graph.h"
#include "content/store/inputs.h"

#include <kiln/build.h>

/* Adds all that a build of `project` would read, and its materials' textures. It plans, and compiles nothing. The
 * graph's scene, if it has one already, then needs the materials that its own are named after. */
kiln_result kiln_project_assets(const char *project, const kiln_builder_desc *builder, kiln_inputs *inputs,
                                const kiln_reporter *reporter, kiln_assets *assets);

#endif
