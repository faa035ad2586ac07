/* ShaderMake's .cfg file, with its braces expanded, and the options on its lines and on the command line. */
#ifndef KILN_SHADERMAKE_CONFIG_H
#define KILN_SHADERMAKE_CONFIG_H

#include "core/buffer.h"
#include "core/options.h"
#include "core/table.h"

typedef struct kiln_config_line {
    kiln_location where;
    const char *written; /* The whole line, with its braces. */
    const char *source, *profile, *entry;
    const char *folder, *suffix, *model; /* These may be null. */
    const char *condition; /* When no defines were given: the #ifdefs around it, as a rule. May be null. */
    long optimization;     /* KILN_GLOBAL_LEVEL unless the line sets it. */
    kiln_text_list defines, dxil_options, spirv_options;
} kiln_config_line;

enum {
    KILN_GLOBAL_LEVEL = 255
};

/* All zero is empty. */
typedef struct kiln_config {
    KILN_ARRAY(kiln_config_line) lines;
    kiln_table conditions; /* The names in those rules. */
    kiln_arena arena;
} kiln_config;

/* `defines` are the words that satisfy an #ifdef; null keeps both sides of each. Release the config even after a
 * failure. */
kiln_result kiln_config_read(const char *path, const kiln_text_list *defines, const kiln_reporter *reporter,
                             kiln_config *config);
void kiln_config_free(kiln_config *config);

/* What a line's outputs are called, less the hash and the extension. */
const char *kiln_config_base_name(const kiln_config_line *line, bool flatten, kiln_arena *arena);

/* options.c: the options, which are written alike on the command line and in the lines of a config. */

/* An option, and the one variable that it sets. */
typedef struct kiln_shadermake_option {
    kiln_option option;
    bool *flag;
    long *number;
    const char **text;
    kiln_text_list *list;
} kiln_shadermake_option;

/* The caller sets where errors go, and frees it. */
kiln_option_parser kiln_shadermake_parser(const kiln_shadermake_option *options, size_t count);
/* Sets the options' variables. */
kiln_result kiln_shadermake_parse(kiln_option_parser *parser, const char *const *words, size_t count,
                                  kiln_text_list *operands);

/* "6_5". */
bool kiln_is_shader_model(const char *text);

/* convert.c: a ShaderMake config as a Kiln project. */

/* Appends the text of a kiln.yaml for `folder`, which need not exist yet. */
kiln_result kiln_shadermake_convert(const char *config_path, const char *folder, const kiln_reporter *reporter,
                                    kiln_buffer *yaml);

#endif
