/* Every command of `kiln`. */
#ifndef KILN_CLI_COMMANDS_H
#define KILN_CLI_COMMANDS_H

#include "cli/command.h"

extern const kiln_command kiln_init_command, kiln_build_command, kiln_explain_command, kiln_report_command,
    kiln_templates_command, kiln_render_command, kiln_ls_command, kiln_get_command, kiln_verify_command,
    kiln_diff_command, kiln_patch_command, kiln_apply_command, kiln_merge_command, kiln_recording_command,
    kiln_cache_command, kiln_worker_command, kiln_farm_command, kiln_unreal_command, kiln_manual_command,
    kiln_watch_command, kiln_view_command, kiln_serve_command, kiln_asset_command;

/* In the order of --help. Ends with a null. */
extern const kiln_command *const kiln_commands[];

#endif
