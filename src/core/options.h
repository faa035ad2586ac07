/* Command lines: "--name", "--name VALUE", "--name=VALUE", "-n", "-n VALUE", "-nVALUE", letters run together, and "--".
 */
#ifndef KILN_CORE_OPTIONS_H
#define KILN_CORE_OPTIONS_H

#include "core/memory.h"
#include "core/report.h"

typedef struct kiln_option {
    const char *name;  /* With its dashes. Null ends a table. */
    const char *alias; /* A dash and a letter, or null. */
    const char *value; /* What to call its value; null if it takes none. */
    const char *help;  /* Null for one that only Kiln itself passes. These come last. */
} kiln_option;

typedef struct kiln_given_option {
    const kiln_option *option;
    const char *value; /* "" for an option that takes none, and null for its "--no-" form. */
} kiln_given_option;

/* Set all but the last, which parsing fills. */
typedef struct kiln_option_parser {
    KILN_ARRAY(const kiln_option *) known;
    bool is_lenient; /* As ShaderMake is: a value may be empty, and a switch ignores one and has a "--no-" form. */
    const kiln_reporter *reporter;
    const char *error_id;
    kiln_location where;
    KILN_ARRAY(kiln_given_option) given;
} kiln_option_parser;

kiln_result kiln_option_parser_read(kiln_option_parser *parser, const char *const *words, size_t count,
                                    kiln_text_list *operands);
/* Prints a line for each known option, with its help from `column` on. */
void kiln_option_parser_print_help(const kiln_option_parser *parser, int column);
void kiln_option_parser_free(kiln_option_parser *parser);

#endif
