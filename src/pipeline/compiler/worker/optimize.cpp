// C++ because Debian 12's SPIRV-Tools has no C interface to its optimiser.
#include "pipeline/compiler/worker/optimize.h"

#include <spirv-tools/optimizer.hpp>

bool kiln_optimize(const kiln_optimizer_setup *setup, const uint32_t *words, size_t word_count,
                   void (*keep)(void *user, const uint32_t *words, size_t word_count), void *user) {
    const spv_target_env vulkan[] = {SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1, SPV_ENV_VULKAN_1_2, SPV_ENV_VULKAN_1_3};
    spvtools::Optimizer optimizer(setup->opengl ? SPV_ENV_OPENGL_4_5 : vulkan[setup->vulkan_minor & 3]);
    optimizer.SetMessageConsumer([](spv_message_level_t, const char *, const spv_position_t &, const char *) {});
    if (setup->strip)
        optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
    if (setup->for_size)
        optimizer.RegisterSizePasses();
    else
        optimizer.RegisterPerformancePasses();

    spvtools::ValidatorOptions validation;
    validation.SetSkipBlockLayout(true);
    validation.SetRelaxLogicalPointer(true);
    validation.SetBeforeHlslLegalization(true);
    std::vector<uint32_t> result;
    if (!optimizer.Run(words, word_count, &result, validation, false))
        return false;
    keep(user, result.data(), result.size());
    return true;
}
