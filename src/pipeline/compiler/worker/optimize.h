/* SPIRV-Tools' optimiser, set up exactly as shaderc sets it up. Configure checks that the two agree. */
#ifndef KILN_WORKER_OPTIMIZE_H
#define KILN_WORKER_OPTIMIZE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_optimizer_setup {
    bool opengl;
    int vulkan_minor;
    bool for_size, strip;
} kiln_optimizer_setup;

/* Calls `keep` with the result. False if the module is invalid. */
bool kiln_optimize(const kiln_optimizer_setup *setup, const uint32_t *words, size_t word_count,
                   void (*keep)(void *user, const uint32_t *words, size_t word_count), void *user);

#ifdef __cplusplus
}
#endif

#endif
