/* glslc's library, shaderc, and the optimiser that it is linked to. */
#ifndef KILN_HOST_SHADERC_H
#define KILN_HOST_SHADERC_H

#include "pipeline/compiler/host/library.h"

/* shaderc_optimization_level. */
typedef enum kiln_glslc_level {
    KILN_GLSLC_LEVEL_ZERO,
    KILN_GLSLC_LEVEL_SIZE,
    KILN_GLSLC_LEVEL_PERFORMANCE,
} kiln_glslc_level;

/* What glslc's arguments come to. */
typedef struct kiln_glslc_command {
    void *options; /* A shaderc_compile_options_t. */
    int stage;     /* A shaderc_shader_kind. */
    const char *entry;
    kiln_text_list folders;
    kiln_glslc_level level;
    bool debug, preserves_bindings, is_opengl;
    uint32_t vulkan_minor;
} kiln_glslc_command;

/* shaderc_arguments.c: sets the options, which the caller has made. Gives null, or an argument that is not known. */
const char *kiln_glslc_read_arguments(const kiln_plugin *library, kiln_host_call *call, kiln_glslc_command *command);
/* shaderc_optimizer.c: does to a module what shaderc does after its front end. */
void kiln_glslc_optimize(const kiln_plugin *library, const kiln_glslc_command *command, kiln_host_call *call);

#endif
