/* What the examples start with: a device, somewhere to record commands, and a shader library. */
#ifndef KILN_EXAMPLES_GPU_SETUP_H
#define KILN_EXAMPLES_GPU_SETUP_H

#include <kiln/gpu.h>
#include <kiln/library.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct example {
    kiln_library *library;
    kiln_gpu *gpu;
    kiln_gpu_device *device;
    kiln_gpu_commands *commands;
} example;

/* The reporter has already said what went wrong. */
static inline void check(kiln_result result) {
    if (result != KILN_OK)
        exit(1);
}

static inline example example_open(const char *library, kiln_gpu_features features) {
    example it;
    kiln_gpu_backend *vulkan;
    check(kiln_library_open(KILN_DESC(kiln_library_desc, .path = library, .reporter = kiln_stderr_reporter()),
                            &it.library));
    check(kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = kiln_stderr_reporter()), &it.gpu));
    check(kiln_gpu_backend_load(it.gpu, KILN_DESC(kiln_gpu_backend_desc, .name = "vulkan"), &vulkan));
    check(kiln_gpu_device_create(vulkan, KILN_DESC(kiln_gpu_device_desc, .features = features), &it.device));
    check(kiln_gpu_commands_create(it.gpu, &it.commands));
    return it;
}

static inline const kiln_shader *example_fetch(example it, const char *name) {
    const kiln_shader *shader;
    check(kiln_library_fetch(it.library, KILN_DESC(kiln_shader_query, .name = name), &shader));
    return shader;
}

static inline kiln_gpu_shader code_of(const kiln_shader *shader) {
    return (kiln_gpu_shader){.code = shader->code, .size = shader->code_size, .entry = shader->entry};
}

/* `handles` ends with zero. */
static inline void example_close(example it, const kiln_gpu_handle *handles) {
    while (*handles)
        check(kiln_gpu_release(it.gpu, *handles++));
    kiln_gpu_commands_destroy(it.commands);
    kiln_gpu_destroy(it.gpu);
    kiln_library_close(it.library);
}

#endif
