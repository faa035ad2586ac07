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
    /* Null, or why equal preprocessed text would not prove equal output. For the embedded compiler, hazards in files
     * are the worker's to find, since it alone knows which files were reached. */
    const char *why_tokens_mislead;
    const char *why_all_matter; /* Null, or why even the defines that nothing consults are kept. */
} kiln_relevance;

/* `defines` lists every define that a job of `unit` might have. A name may come several times, with several values. */
void kiln_defines_weigh(const kiln_unit *unit, const kiln_options *options, const kiln_define *defines, size_t count,
                        kiln_relevance *relevance);
/* Appends to `text`, each after a space, the macros that an external compiler may read although no source names them:
 * the names among its arguments, as after -rootsig-define, and those that it knows of itself. */
void kiln_add_macros_of_compiler(const kiln_options *options, kiln_buffer *text);
/* Null, or what it is in a file or a define with these hazards that shaderc's preprocessed text hides. */
const char *kiln_describe_hazard(uint32_t hazards, kiln_language language);

/* Sorts `defines` and encodes them for a task. Null for none. */
kiln_blob *kiln_defines_encode(kiln_define *defines, size_t count);

#endif
