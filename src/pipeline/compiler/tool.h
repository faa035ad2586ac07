/* Finding the worker program, and knowing exactly which compiler it holds. */
#ifndef KILN_COMPILER_TOOL_H
#define KILN_COMPILER_TOOL_H

#include "content/store/inputs.h"
#include "content/store/store.h"

typedef struct kiln_tool {
    kiln_arena arena;
    const char *path;
    const char *version;  /* shaderc's. */
    kiln_digest identity; /* Of the program and the compiler's shared libraries, by content. */
    kiln_inputs files;    /* Those files. */
} kiln_tool;

/* With a null `path`, looks in KILN_WORKER and then in the usual places. Release it even after a failure. */
kiln_result kiln_tool_find(const char *path, kiln_store *store, const kiln_reporter *reporter, kiln_tool *tool);
/* Whether its files are still the ones that were identified. Safe from any thread. */
bool kiln_tool_is_unchanged(const kiln_tool *tool);
void kiln_tool_free(kiln_tool *tool);

#endif
