/* Finding an external compiler, and naming it by the content of its program and its libraries. */
#ifndef KILN_COMPILER_IDENTIFY_H
#define KILN_COMPILER_IDENTIFY_H

#include "content/store/inputs.h"
#include "content/store/store.h"
#include "pipeline/compiler/options.h"

/* The variables that decide which compiler is found, and which libraries it loads. */
#define KILN_COMPILER_VARIABLES \
    "PATH", "VULKAN_SDK", "KILN_SLANGC", "KILN_DXC", "KILN_FXC", "LD_LIBRARY_PATH", "LD_PRELOAD"

/* A file that is part of the compiler although the compiler's folder does not show it, such as a script. */
typedef struct kiln_companion {
    const char *word; /* As the project writes it. */
    const char *path; /* Absolute. */
} kiln_companion;

typedef struct kiln_external_request {
    kiln_compiler_id compiler;
    const char *program; /* An absolute path, a name to search for, or null for the compiler's usual name. */
    const kiln_companion *companions;
    size_t companion_count;
    kiln_location where;
} kiln_external_request;

/* All zero is empty. */
typedef struct kiln_external {
    kiln_digest identity;
    const char *path;
    const char *version;       /* Empty if it does not say. */
    const char *slang_library; /* Empty unless the program is slangc itself, with its compiler in this library. */
    kiln_companion *companions;
    size_t companion_count;
    kiln_inputs files; /* While these are unchanged, so is the identity. */
    kiln_arena arena;
} kiln_external;

/* Gives the program's real path, or null after reporting every place that was tried. Those go into `tried` too. */
const char *kiln_external_locate(const kiln_external_request *request, kiln_inputs *tried, kiln_arena *arena,
                                 const kiln_reporter *reporter);
/* What is known of a program under this key holds while its `files` are unchanged. */
kiln_digest kiln_external_key(const kiln_external_request *request, const char *path);
/* Asks the store first. Release `external` even after a failure. */
kiln_result kiln_external_identify(const kiln_external_request *request, const char *path, kiln_store *store,
                                   const kiln_reporter *reporter, kiln_external *external);
void kiln_external_free(kiln_external *external);

void kiln_put_external(kiln_buffer *buffer, const kiln_external *external);
void kiln_take_external(kiln_cursor *cursor, kiln_external *external);

/* Adds the records of `from` that `to` lacks. */
void kiln_inputs_merge(kiln_inputs *to, const kiln_inputs *from);

#endif
