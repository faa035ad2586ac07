/* ShaderMake's options, which are written alike on its command line and in the lines of a config. */
#ifndef KILN_SHADERMAKE_OPTIONS_H
#define KILN_SHADERMAKE_OPTIONS_H

#include "core/report.h"
#include "system/file.h"

typedef enum kiln_shadermake_kind {
    KILN_SHADERMAKE_SWITCH, /* bool; also has a --no- spelling. */
    KILN_SHADERMAKE_NUMBER, /* long */
    KILN_SHADERMAKE_TEXT,   /* const char * */
    KILN_SHADERMAKE_LIST,   /* kiln_text_list */
} kiln_shadermake_kind;

typedef struct kiln_shadermake_option {
    char letter; /* Or 0. */
    kiln_shadermake_kind kind;
    const char *name;
    void *value;
    const char *help;
} kiln_shadermake_option;

/* Words that are no option go to `operands`. */
bool kiln_shadermake_parse(const kiln_shadermake_option *options, size_t option_count, const char *const *words,
                           size_t word_count, kiln_text_list *operands, kiln_location where,
                           const kiln_reporter *reporter);

/* "6_5". */
bool kiln_is_shader_model(const char *text);

#endif
