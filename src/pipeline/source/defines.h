/* The first cut: a define that a shader cannot consult is no part of its job. */
#ifndef KILN_SOURCE_DEFINES_H
#define KILN_SOURCE_DEFINES_H

#include "pipeline/compiler/options.h"
#include "pipeline/source/sources.h"

/* Checks that the define is one line and has a macro's name, with or without parameters. */
kiln_result kiln_define_check(const kiln_define *define, kiln_location where, const kiln_reporter *reporter);

/* Replaces the define of that macro, or appends it. */
void kiln_defines_set(kiln_define *defines, size_t *count, kiln_define define);

typedef struct kiln_relevance {
    bool *matters; /* The caller's array, one for each define. */
    /* Equal preprocessed text would not prove equal output. Hazards in files are the worker's to find, since it alone
     * knows which files were reached. */
    bool tokens_mislead;
} kiln_relevance;

/* `defines` lists every define that a job of `unit` might have. A name may come several times, with several values. */
void kiln_defines_weigh(const kiln_unit *unit, const kiln_options *options, const kiln_define *defines, size_t count,
                        kiln_relevance *relevance);

/* Sorts `defines` and encodes them for a task. Null for none. */
kiln_blob *kiln_defines_encode(kiln_define *defines, size_t count);

#endif
