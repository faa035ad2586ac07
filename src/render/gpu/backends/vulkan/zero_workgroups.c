/* A GPU need not clear the memory that a workgroup shares, so it may hold another process's data. This rewrites a
 * module to give each such variable a null initialiser, which every Vulkan 1.3 device supports. */
#include "render/gpu/backends/vulkan/context.h"
#include "render/gpu/backends/vulkan/spirv_words.h"

enum {
    POINTER_WORDS = 4,
    BARE_VARIABLE_WORDS = 4, /* With no initialiser. */
};

static kiln_result copy_with_initialisers(const kiln_gpu_host *host, const uint32_t *words, size_t count,
                                          uint32_t *pointees, kiln_gpu_vector *out) {
    uint32_t next_id = words[SPIRV_BOUND_WORD];
    KILN_TRY(kiln_gpu_vector_add(host, out, words, SPIRV_HEADER_WORDS * sizeof *words));
    for (const uint32_t *at = words + SPIRV_HEADER_WORDS; at < words + count; at += *at >> SpvWordCountShift) {
        if (*at == SPIRV_FIRST_WORD(SpvOpTypePointer, POINTER_WORDS))
            pointees[at[1]] = at[3];
        if (*at == SPIRV_FIRST_WORD(SpvOpVariable, BARE_VARIABLE_WORDS) && at[3] == SpvStorageClassWorkgroup) {
            uint32_t null = next_id++;
            const uint32_t zeroed[] = {SPIRV_OP(ConstantNull, pointees[at[1]], null),
                                       SPIRV_OP(Variable, at[1], at[2], SpvStorageClassWorkgroup, null)};
            KILN_TRY(kiln_gpu_vector_add(host, out, zeroed, sizeof zeroed));
        } else {
            KILN_TRY(kiln_gpu_vector_add(host, out, at, (*at >> SpvWordCountShift) * sizeof *at));
        }
    }
    KILN_GPU_ITEMS(uint32_t, *out)[SPIRV_BOUND_WORD] = next_id;
    return KILN_OK;
}

kiln_result vulkan_zero_workgroups(const kiln_gpu_host *host, const uint32_t *words, size_t count,
                                   kiln_gpu_vector *out) {
    uint32_t *pointees = kiln_gpu_allocate(host, words[SPIRV_BOUND_WORD], sizeof *pointees); /* By a pointer's id. */
    kiln_result result = pointees ? copy_with_initialisers(host, words, count, pointees, out) : KILN_ERROR_MEMORY;
    kiln_gpu_free(host, pointees);
    return result;
}
