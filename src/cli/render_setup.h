/* What `kiln render` and `kiln view` share. It joins the pipeline and the renderer: from the options to a scene's
 * description, with the sources of its materials. */
#ifndef KILN_CLI_RENDER_SETUP_H
#define KILN_CLI_RENDER_SETUP_H

#include "cli/asset_source.h"
#include "cli/output.h"
#include "core/table.h"
#include "render/scene/devices.h"
#include "render/scene/scene.h"
#include "system/thread.h"

#include <kiln/build.h>
#include <stdatomic.h>

extern const kiln_option kiln_scene_options[];

/* It must stay where it is. */
typedef struct kiln_render_setup {
    kiln_arguments *arguments;
    const char *const *outputs;
    kiln_table named_files; /* By the scene. Under `reporting`. */
    kiln_results results;
    kiln_reporter reporter; /* For any thread. */
    kiln_mutex *reporting;
    atomic_bool has_errors, has_findings; /* The second are the validation layers', which fail no call. */

    kiln_scene_desc scene; /* Less its devices. */
    kiln_devices_desc devices;
    kiln_graph_desc graph; /* Likewise. */
    kiln_scene_view view;  /* Not framed yet. */

    kiln_asset_source asset;
    kiln_builder_desc builder_desc;
    kiln_build_desc selection;
    kiln_builder *builder;
    kiln_live_source library;
} kiln_render_setup;

/* False after a usage error. `outputs` names the options that write a file, ends with a null, and must outlive
 * `it`. */
bool kiln_render_read_options(kiln_render_setup *it, kiln_arguments *arguments, const char *const *outputs);
/* With `follows`, the sources watch their files, and a project in the working folder is used unless told otherwise. */
kiln_result kiln_render_begin(kiln_render_setup *it, bool follows);
/* Fails if an output would replace a file that has been read so far. Call it again just before writing. */
kiln_result kiln_render_check_outputs(kiln_render_setup *it);
/* After the scene and the devices are gone, and also after a failure to begin. Leaves `results` to be ended. */
kiln_result kiln_render_end(kiln_render_setup *it, kiln_result result);

#endif
