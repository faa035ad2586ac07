/* Naming an external compiler by the content of its program and its libraries, and by what it is run with. */
#ifndef KILN_COMPILER_IDENTIFY_H
#define KILN_COMPILER_IDENTIFY_H

#include "content/store/inputs.h"
#include "content/store/store.h"
#include "pipeline/compiler/options.h"

/* The variables that decide which compiler is found, and which libraries it loads. */
#define KILN_COMPILER_VARIABLES \
    "PATH", "VULKAN_SDK", "KILN_SLANGC", "KILN_DXC", "KILN_FXC", "KILN_GLSLC", "LD_LIBRARY_PATH", "LD_PRELOAD"

/* How a file of the compiler comes to be in the folder where it runs. */
typedef enum kiln_companion_placement {
    KILN_PLACED_AS_COPY, /* So that a script finds beside it only what Kiln knows of. */
    KILN_PLACED_AS_LINK, /* Programs and libraries, which find their own libraries from where they really are. */
    KILN_PLACEMENT_COUNT,
} kiln_companion_placement;

/* A file that is part of the compiler although the compiler's folder does not show it, such as a script. */
typedef struct kiln_companion {
    const char *word;                   /* As the project writes it. */
    const char *path;                   /* Absolute. */
    const char *name;                   /* From the project's folder. */
    kiln_companion_placement placement; /* This and the digest are filled in when the compiler is identified. */
    kiln_digest digest;
} kiln_companion;

typedef struct kiln_external_request {
    kiln_compiler_id compiler;
    const char *program; /* An absolute path, a name to search for, or null for the compiler's usual name. */
    const kiln_companion *companions;
    size_t companion_count;
    kiln_span variables; /* The texts of `compiler_environment`. */
    kiln_location where;
} kiln_external_request;

/* All zero is empty. */
typedef struct kiln_external {
    kiln_compiler_id compiler;
    kiln_digest identity;
    const char *path;       /* The program, or the library where the user names that. */
    const char *version;    /* Empty if it does not say. */
    const char *library;    /* What can be kept warm in place of the program. Empty if there is none. */
    const char *host;       /* The program that loads that library. Empty for Slang's, which the worker loads. */
    const char *own_folder; /* Where it looks for sources unasked. Empty if it does not. */
    bool splits;            /* The library can run the optimiser apart. */
    bool is_wrapper;        /* A script, which may start anything. */
    kiln_companion *companions;
    size_t companion_count;
    kiln_inputs files;

    /* The identity holds while `files` are unchanged, and kiln_external_is_current. */
    kiln_span variables;       /* Texts: the names that the project or a wrapper mentions. */
    kiln_digest circumstances; /* Of their values, and of the version that a wrapper gave. */
    kiln_arena arena;
} kiln_external;

/* What is known of a program under this key holds while its identity does. */
kiln_digest kiln_external_key(const kiln_external_request *request, const char *path);
/* Asks the store first. `worker` is the path of kiln-compiler. Release `external` even after a failure. */
kiln_result kiln_external_identify(const kiln_external_request *request, const char *path, const char *worker,
                                   kiln_store *store, const kiln_reporter *reporter, kiln_external *external);
/* Whether the variables are as they were, and a wrapper, which is asked again, still gives the same version. */
bool kiln_external_is_current(const kiln_external *external);
void kiln_external_free(kiln_external *external);

bool kiln_external_has_program(const kiln_external *external);
/* False where its version is unknown, or too short to tell. */
bool kiln_external_is_older(const kiln_external *external, const char *version);

void kiln_put_external(kiln_buffer *buffer, const kiln_external *external);
void kiln_take_external(kiln_cursor *cursor, kiln_external *external);
kiln_span kiln_encode_texts(kiln_arena *arena, const char *const *texts, size_t count);

#endif
