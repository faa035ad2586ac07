// Whether one of the optimiser's faults strikes shows only in the middle of its run, which its interface does not open:
// a run in several parts is slower, and gives other bytes. So the linker sends a few of its inner calls through this
// file, which asks optimizer_faults.h and answers "cannot" where the step would go wrong. The library's objects stay
// opaque, and are read only by having them write themselves as SPIR-V.
//
// cmake/Shaderc.cmake reads the hooks' symbols from this file, and checks that each is really called.
#include "pipeline/compiler/worker/optimizer_hooks.h"

#include "pipeline/compiler/worker/optimize.h"
#include "pipeline/compiler/worker/optimizer_faults.h"
#include "system/posix/overridden.h"

#include <functional>
#include <optional>
#include <unordered_set>
#include <vector>

namespace spvtools::opt {
class Instruction {
  public:
    void ToBinaryWithoutAttachedDebugInsts(std::vector<uint32_t> *words) const;
    bool IsFoldableByFoldScalar() const;
};

class Function {
  public:
    void ForEachInst(const std::function<void(const Instruction *)> &visit, bool with_lines, bool with_notes) const;
};
} // namespace spvtools::opt

using spvtools::opt::Function;
using spvtools::opt::Instruction;
using id_map = std::function<uint32_t(uint32_t)>;
using id_set = std::unordered_set<uint32_t>;

// Declares hook_NAME, which the library calls in place of a member function, and real_NAME, which is that function.
#ifdef KILN_SHADERC_IS_SHARED
#define HOOK(symbol, result, name, parameters)                                        \
    __attribute__((visibility("default"))) result hook_##name parameters asm(symbol); \
    static const auto real_##name = reinterpret_cast<decltype(&hook_##name)>(kiln_find_overridden(symbol))
#else
#define HOOK(symbol, result, name, parameters)           \
    result hook_##name parameters asm("__wrap_" symbol); \
    result real_##name parameters asm("__real_" symbol)
#endif

// clang-format off
HOOK("_ZNK8spvtools9Optimizer3RunEPKjmPSt6vectorIjSaIjEEP23spv_optimizer_options_t",
     bool, run, (void *, const uint32_t *, size_t, void *, void *));
HOOK("_ZN8spvtools3opt8analysis13DefUseManager6GetDefEj",
     Instruction *, get_def, (void *, uint32_t));
HOOK("_ZN8spvtools3opt7MemPass17CollectTargetVarsEPNS0_8FunctionE",
     void, collect_target_vars, (void *, Function *));
HOOK("_ZN8spvtools3opt7MemPass11IsTargetVarEj",
     bool, is_target_var, (void *, uint32_t));
HOOK("_ZNK8spvtools3opt17InstructionFolder15FoldInstructionEPNS0_11InstructionE",
     bool, fold, (void *, Instruction *));
HOOK("_ZNK8spvtools3opt17InstructionFolder25FoldInstructionToConstantEPNS0_11InstructionESt8functionIFjjEE",
     Instruction *, fold_to_constant, (void *, Instruction *, id_map));
HOOK("_ZN8spvtools3opt9IRContext17GetLoopDescriptorEPKNS0_8FunctionE",
     void *, get_loops, (void *, const Function *));
HOOK("_ZNK8spvtools3opt4Loop22FindNumberOfIterationsEPKNS0_11InstructionES4_PmPlS6_",
     bool, count_iterations, (void *, const Instruction *, const Instruction *, size_t *, int64_t *, int64_t *));
// clang-format on

namespace {

struct guarded_run {
    const void *ssa_pass = nullptr;
    id_set unsafe_variables; // For that pass, in the function that it is rewriting.
    const Function *loops_function = nullptr;
    std::optional<id_set> unsafe_counters; // In that function.
    std::vector<uint32_t> scratch;
};

thread_local bool is_bypassed;
thread_local guarded_run *guarded;
thread_local void *latest_definitions; // The library's table from ids to instructions.

const uint32_t *words_of(const Instruction *instruction) {
    guarded->scratch.clear();
    instruction->ToBinaryWithoutAttachedDebugInsts(&guarded->scratch);
    return guarded->scratch.data();
}

id_set search(const Function *function, void (*find)(const uint32_t *, size_t, kiln_id_sink)) {
    std::vector<uint32_t> words;
    function->ForEachInst([&words](const Instruction *next) { next->ToBinaryWithoutAttachedDebugInsts(&words); }, false,
                          false);
    id_set found;
    find(words.data(), words.size(),
         {&found, [](void *user, uint32_t id) { static_cast<id_set *>(user)->insert(id); }});
    return found;
}

// The definitions around one instruction.
class neighbours {
  public:
    neighbours(const Instruction *instruction, const id_map *known) : instruction_(instruction), known_(known) {
    }

    kiln_definitions definitions() {
        return {this, [](void *user, uint32_t id) { return static_cast<neighbours *>(user)->find(id); }};
    }

  private:
    const uint32_t *find(uint32_t id) {
        // It looks up the instruction's type, which brings the table up to date and shows where it is.
        instruction_->IsFoldableByFoldScalar();
        const Instruction *definition = real_get_def(latest_definitions, known_ ? (*known_)(id) : id);
        if (!definition)
            return nullptr;
        definition->ToBinaryWithoutAttachedDebugInsts(&copies_.emplace_back());
        return copies_.back().data();
    }

    const Instruction *instruction_;
    const id_map *known_;
    std::vector<std::vector<uint32_t>> copies_;
};

bool folds_wrongly(const Instruction *instruction, const id_map *known) {
    return guarded && kiln_folds_wrongly(words_of(instruction), neighbours(instruction, known).definitions());
}

} // namespace

void kiln_bypass_optimizer(bool bypass) {
    is_bypassed = bypass;
}

void kiln_guard_optimizer(bool guard) {
    delete guarded;
    guarded = guard ? new guarded_run : nullptr;
}

// shaderc optimises in place, so doing nothing leaves it the module.
bool hook_run(void *optimizer, const uint32_t *words, size_t word_count, void *result, void *options) {
    return is_bypassed || real_run(optimizer, words, word_count, result, options);
}

Instruction *hook_get_def(void *definitions, uint32_t id) {
    latest_definitions = definitions;
    return real_get_def(definitions, id);
}

// Only the SSA rewriter calls this, as it starts on a function.
void hook_collect_target_vars(void *pass, Function *function) {
    if (guarded) {
        guarded->ssa_pass = pass;
        guarded->unsafe_variables = search(function, kiln_find_misplaced_variables);
    }
    real_collect_target_vars(pass, function);
}

bool hook_is_target_var(void *pass, uint32_t variable) {
    if (guarded && pass == guarded->ssa_pass && guarded->unsafe_variables.count(variable))
        return false;
    return real_is_target_var(pass, variable);
}

bool hook_fold(void *folder, Instruction *instruction) {
    return !folds_wrongly(instruction, nullptr) && real_fold(folder, instruction);
}

Instruction *hook_fold_to_constant(void *folder, Instruction *instruction, id_map known) {
    return folds_wrongly(instruction, &known) ? nullptr : real_fold_to_constant(folder, instruction, std::move(known));
}

// The unroller calls this as it starts on a function.
void *hook_get_loops(void *context, const Function *function) {
    if (guarded) {
        guarded->loops_function = function;
        guarded->unsafe_counters.reset();
    }
    return real_get_loops(context, function);
}

bool hook_count_iterations(void *loop, const Instruction *counter, const Instruction *branch, size_t *iterations,
                           int64_t *step, int64_t *first) {
    if (guarded) {
        kiln_loop_count count = {};
        if (!real_count_iterations(loop, counter, branch, &count.iterations, &count.step, &count.first))
            return false;
        if (!guarded->unsafe_counters)
            guarded->unsafe_counters = search(guarded->loops_function, kiln_find_counters_of_impure_tests);
        const uint32_t *phi = words_of(counter);
        if (guarded->unsafe_counters->count(phi[2]) ||
            kiln_counter_wraps(phi, count, neighbours(counter, nullptr).definitions()))
            return false;
    }
    return real_count_iterations(loop, counter, branch, iterations, step, first);
}
