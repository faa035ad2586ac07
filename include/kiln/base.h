/* What every Kiln interface shares: results, diagnostics, allocators and the rule for descriptors.
 *
 * Descriptors. Every field's zero is its default. The first field, `struct_size`, lets a program run against a
 * Kiln whose structs have grown; KILN_DESC fills it in. Zero there means "built with the same headers as Kiln".
 * Stats and other structs that Kiln fills in follow the same rule. Text is UTF-8. docs/interface.md has the rest. */
#ifndef KILN_BASE_H
#define KILN_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define KILN_VERSION "0.1.0"

/* C only: KILN_DESC(kiln_library_desc, .path = "shaders") is a pointer to a descriptor with its size set. */
#define KILN_DESC(type, ...) (&(type){.struct_size = sizeof(type), __VA_ARGS__})

typedef enum kiln_result {
    KILN_OK = 0,
    KILN_ERROR_ARGUMENT = 1,     /* The caller broke the function's contract. */
    KILN_ERROR_INPUT = 2,        /* A project or source file is wrong. */
    KILN_ERROR_NOT_FOUND = 3,    /* No such file, name or value. */
    KILN_ERROR_PRUNED = 4,       /* A rule excludes that permutation. */
    KILN_ERROR_IO = 5,           /* The operating system refused a read, a write or a process. */
    KILN_ERROR_CORRUPT = 6,      /* Stored data is damaged. */
    KILN_ERROR_VERSION = 7,      /* A file, plug-in or tool is of another version. */
    KILN_ERROR_MEMORY = 8,       /* Host or device memory ran out. */
    KILN_ERROR_LIMIT = 9,        /* A documented limit was passed. */
    KILN_ERROR_UNSUPPORTED = 10, /* Valid, but not possible here. */
    KILN_ERROR_COMPILE = 11,     /* The compiler rejected a shader, crashed or hung. */
    KILN_ERROR_CANCELLED = 12,
    KILN_ERROR_TIMEOUT = 13,
    KILN_ERROR_HANDLE = 14, /* A handle is null, stale or of the wrong kind. */
    KILN_ERROR_DEVICE_LOST = 15,
    KILN_ERROR_OUT_OF_DATE = 16, /* A swap chain's window is gone, or has another swap chain. */
} kiln_result;

/* A few words for a result, such as "not found". Never null. */
const char *kiln_result_name(kiln_result result);

typedef enum kiln_severity {
    KILN_SEVERITY_ERROR = 0,
    KILN_SEVERITY_WARNING = 1,
    KILN_SEVERITY_NOTE = 2, /* Belongs to the error or warning before it. */
} kiln_severity;

/* Valid only during the callback that receives it. Later versions may add fields at the end. */
typedef struct kiln_diagnostic {
    kiln_severity severity;
    const char *id;   /* Stable, for programs to match: "project.unknown-key". */
    const char *file; /* Null when no file is concerned. */
    uint32_t line;    /* From 1; 0 when unknown. */
    uint32_t column;  /* From 1; 0 when unknown. */
    const char *message;
} kiln_diagnostic;

/* Where diagnostics go. A function that fails reports at least one error, unless its comment says otherwise. All zero
 * discards them. */
typedef struct kiln_reporter {
    void (*report)(void *user, const kiln_diagnostic *diagnostic);
    void *user;
} kiln_reporter;

/* Prints `file:line:column: error: text` on stderr. */
kiln_reporter kiln_stderr_reporter(void);

/* All zero means malloc and free. Both functions may be called from any thread that calls Kiln. */
typedef struct kiln_allocator {
    void *(*allocate)(void *user, size_t size); /* Aligned as by malloc; null on failure. */
    void (*release)(void *user, void *memory);
    void *user;
} kiln_allocator;

typedef enum kiln_stage {
    KILN_STAGE_UNKNOWN = 0,
    KILN_STAGE_VERTEX = 1,
    KILN_STAGE_HULL = 2,   /* Tessellation control. */
    KILN_STAGE_DOMAIN = 3, /* Tessellation evaluation. */
    KILN_STAGE_GEOMETRY = 4,
    KILN_STAGE_PIXEL = 5, /* Fragment. */
    KILN_STAGE_COMPUTE = 6,
    KILN_STAGE_TASK = 7, /* Amplification. */
    KILN_STAGE_MESH = 8,
    KILN_STAGE_RAY_GENERATION = 9,
    KILN_STAGE_INTERSECTION = 10,
    KILN_STAGE_ANY_HIT = 11,
    KILN_STAGE_CLOSEST_HIT = 12,
    KILN_STAGE_MISS = 13,
    KILN_STAGE_CALLABLE = 14,
} kiln_stage;

/* The stage as project files write it, such as "pixel". Never null. */
const char *kiln_stage_name(kiln_stage stage);

/* A value for a specialisation constant, to be given when a pipeline is created. */
typedef struct kiln_specialization {
    uint32_t id;
    uint32_t value; /* The bits of a bool, an int or a float. */
} kiln_specialization;

#ifdef __cplusplus
}
#endif

#endif
