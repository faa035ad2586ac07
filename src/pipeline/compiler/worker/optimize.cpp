// C++ because Debian 12's SPIRV-Tools has no C interface to its optimiser.
#include "pipeline/compiler/worker/optimize.h"

#include "pipeline/compiler/worker/optimizer_hooks.h"

#include <spirv-tools/optimizer.hpp>
#include <string>

bool kiln_optimize(const kiln_optimizer_setup *setup, const uint32_t *words, size_t word_count) {
    // By name, since older headers lack the later ones.
    std::string name = setup->opengl ? "opengl4.5" : "vulkan1." + std::to_string(setup->vulkan_minor);
    spv_target_env environment;
    if (!spvParseTargetEnv(name.c_str(), &environment))
        return false;
    spvtools::Optimizer optimizer(environment);
    optimizer.SetMessageConsumer([setup](spv_message_level_t, const char *, const spv_position_t &, const char *text) {
        if (setup->report)
            setup->report(setup->user, text);
    });
    if (setup->legalize)
        optimizer.RegisterLegalizationPasses();
    if (setup->strip)
        optimizer.RegisterPass(spvtools::CreateStripDebugInfoPass());
    if (setup->for_speed)
        optimizer.RegisterPerformancePasses();
    if (setup->for_size)
        optimizer.RegisterSizePasses();

    spvtools::ValidatorOptions validation;
    validation.SetSkipBlockLayout(true);
    validation.SetRelaxLogicalPointer(true);
    validation.SetBeforeHlslLegalization(true);
    std::vector<uint32_t> result;
    kiln_guard_optimizer(true);
    bool is_valid = optimizer.Run(words, word_count, &result, validation, false);
    kiln_guard_optimizer(false);
    if (is_valid)
        setup->keep(setup->user, result.data(), result.size());
    return is_valid;
}
