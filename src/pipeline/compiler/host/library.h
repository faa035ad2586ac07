/* A compiler's library, driven as the compiler's own program drives it. Its headers are not there when Kiln is built,
 * so each file declares what it calls. */
#ifndef KILN_HOST_LIBRARY_H
#define KILN_HOST_LIBRARY_H

#include "pipeline/compiler/host_protocol.h"
#include "system/plugin.h"

typedef struct kiln_host_call {
    kiln_host_request request;
    kiln_host_reply reply;
    kiln_arena arena;
    kiln_host_file *by_name; /* The request's files under their normal names, sorted. Null until one is looked for. */
} kiln_host_call;

typedef struct kiln_library_driver {
    const char *compiler;
    /* Gives null and its state, which lasts as long as the process, or else what is wrong. */
    const char *(*open)(const kiln_plugin *library, void **state);
    void (*answer)(void *state, kiln_host_call *call);
} kiln_library_driver;

extern const kiln_library_driver kiln_dxcompiler_driver, kiln_d3dcompiler_driver, kiln_shaderc_driver;

/* Stores the function in `*out`, which is a pointer to a function. False if the library lacks it. */
bool kiln_host_find_function(const kiln_plugin *library, const char *name, void *out);
/* The request's file that a path leads to, with either kind of slash, or null. */
const kiln_host_file *kiln_host_find_file(kiln_host_call *call, const char *path);
/* `name` in the folder of `file`. */
const char *kiln_host_path_beside(kiln_host_call *call, const char *file, const char *name);
/* Answers that the library cannot do what this argument asks. */
void kiln_host_decline(kiln_host_call *call, const char *argument);

#endif
