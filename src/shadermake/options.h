/* ShaderMake's options, which are written alike on its command line and in the lines of a config. */
#ifndef KILN_SHADERMAKE_OPTIONS_H
#define KILN_SHADERMAKE_OPTIONS_H

#include "core/options.h"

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

#endif
