/* SPIRV-Tools' optimiser, set up exactly as shaderc sets it up, but kept from the faults in optimizer_faults.h.
 * Configure checks that the two agree. */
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
    uint32_t vulkan_minor;
    bool legalize, strip, for_speed, for_size; /* The steps, in their order. */

    void *user;
    void (*keep)(void *user, const uint32_t *words, size_t word_count); /* Gets the result. */
    void (*report)(void *user, const char *message);                    /* May be null. */
} kiln_optimizer_setup;

/* False if the module is invalid. */
bool kiln_optimize(const kiln_optimizer_setup *setup, const uint32_t *words, size_t word_count);

/* While this is set, shaderc on this thread gives its front end's module as it is. Its own interface has no way to get
 * HLSL that is not yet legalised. */
void kiln_bypass_optimizer(bool bypass);

#ifdef __cplusplus
}
#endif

#endif
