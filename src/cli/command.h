/* A command of `kiln`: its options as a table, from which parsing and --help both come. */
#ifndef KILN_CLI_COMMAND_H
#define KILN_CLI_COMMAND_H

#include "core/options.h"
#include "system/file.h"

#include <kiln/library.h>

typedef enum kiln_exit {
    KILN_EXIT_DONE,
    KILN_EXIT_FAILED,
    KILN_EXIT_USAGE,
} kiln_exit;

typedef struct kiln_arguments {
    const struct kiln_command *command;
    kiln_text_list operands;
    kiln_option_parser parser;
    kiln_arena arena; /* For the command's own use too. */
} kiln_arguments;

enum {
    KILN_OPTION_TABLES = 6
};

typedef struct kiln_command {
    const char *name;
    const char *operands; /* As --help shows them. */
    size_t fewest_operands, most_operands;
    const char *summary;
    const char *examples;
    const kiln_option *options[KILN_OPTION_TABLES];
    kiln_exit (*run)(kiln_arguments *arguments);
} kiln_command;

/* Parses what follows the command's name, and runs it or shows its help. */
kiln_exit kiln_command_run(const kiln_command *command, int count, char **words);
void kiln_command_help(const kiln_command *command);

/* Prints the message and where to find help. Returns KILN_EXIT_USAGE. */
kiln_exit kiln_usage_error(const kiln_arguments *arguments, const char *format, ...) KILN_PRINTF(2, 3);

/* For code that several commands share. The calls below take only options that the command has. */
bool kiln_has_option(const kiln_arguments *arguments, const char *name);
/* The last value given, "" for an option that takes none, or null if it was not given. */
const char *kiln_option_value(const kiln_arguments *arguments, const char *name);
/* Every value given. The list lives in the arguments' arena. */
const char **kiln_option_values(kiln_arguments *arguments, const char *name, size_t *count);
/* These leave `*value` alone if the option was not given, and return false after a usage error. */
bool kiln_option_number(const kiln_arguments *arguments, const char *name, uint32_t most, uint32_t *value);
bool kiln_option_size(const kiln_arguments *arguments, const char *name, uint64_t *value);

/* Splits NAME=VALUE words. Null after a usage error. */
kiln_axis_value *kiln_split_pairs(kiln_arguments *arguments, const char *const *words, size_t count);

/* Every command of `kiln`. */

extern const kiln_command kiln_init_command, kiln_build_command, kiln_explain_command, kiln_report_command,
    kiln_templates_command, kiln_render_command, kiln_ls_command, kiln_get_command, kiln_verify_command,
    kiln_diff_command, kiln_patch_command, kiln_apply_command, kiln_merge_command, kiln_recording_command,
    kiln_cache_command, kiln_worker_command, kiln_farm_command, kiln_unreal_command, kiln_manual_command,
    kiln_watch_command, kiln_view_command, kiln_serve_command, kiln_asset_command;

/* In the order of --help. Ends with a null. */
extern const kiln_command *const kiln_commands[];

#endif
