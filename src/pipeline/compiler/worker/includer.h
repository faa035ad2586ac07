/* Serves the compiler's #include requests from a bundle. */
#ifndef KILN_WORKER_INCLUDER_H
#define KILN_WORKER_INCLUDER_H

#include "pipeline/compiler/bundle.h"

#include <shaderc/shaderc.h>

enum {
    KILN_MAX_INCLUDE_DEPTH = 200
};

typedef struct kiln_includer {
    const kiln_listing *listing;
    const kiln_span *texts;
    kiln_arena *arena;
    bool *used; /* For each file. */
    uint32_t stack[KILN_MAX_INCLUDE_DEPTH + 1];
    const char *failure; /* Of the first include that failed. */
    bool too_deep;
} kiln_includer;

/* Starts afresh, for one call of the compiler with `options`. */
void kiln_includer_attach(kiln_includer *includer, const kiln_listing *listing, const kiln_span *texts,
                          kiln_arena *arena, shaderc_compile_options_t options);

#endif
