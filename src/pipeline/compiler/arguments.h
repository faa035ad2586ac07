/* What dxc, fxc and slangc are told. A job's options hold all of it but the defines and the files. */
#ifndef KILN_COMPILER_ARGUMENTS_H
#define KILN_COMPILER_ARGUMENTS_H

#include "pipeline/compiler/identify.h"

/* Appends what the options' stage, profile, target and so on come to for their compiler. */
void kiln_arguments_from_options(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments);

typedef struct kiln_invocation {
    const kiln_options *options;
    const kiln_external *external;
    kiln_span defines; /* As in a task. */
    const char *source, *output;
    bool preprocess;
    bool with_debug;        /* For options that keep debug info apart. */
    const char *pdb_folder; /* Where that goes for DXIL and DXBC. */
} kiln_invocation;

/* Appends the whole command line. */
void kiln_arguments_for(const kiln_invocation *invocation, kiln_arena *arena, kiln_text_list *arguments);

/* Whether the output could hold the defines or the source as they were written. */
bool kiln_arguments_record_source(const kiln_options *options);
/* Whether each is known to change nothing but the code. So none reads a macro or names a file. */
bool kiln_arguments_are_harmless(const kiln_options *options);

#endif
