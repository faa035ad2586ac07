#include "pipeline/compiler/host/shaderc.h"

/* A spv_binary_t. */
typedef struct binary {
    const uint32_t *words;
    size_t word_count;
} binary;

typedef struct tools {
    bool (*parse_environment)(const char *name, int *out);
    void *(*create)(int environment);
    bool (*add_pass)(void *optimizer, const char *flag);
    void (*add_performance_passes)(void *optimizer), (*add_size_passes)(void *optimizer);
    int (*run)(void *optimizer, const uint32_t *words, size_t word_count, binary **out, void *options);
    void *(*create_options)(void), *(*create_validation)(void);
    void (*set_validation)(void *options, void *validation);
    void (*preserve_bindings)(void *options, bool value);
    void (*skip_block_layout)(void *validation, bool value), (*before_legalization)(void *validation, bool value);
    void (*friendly_names)(void *validation, bool value);
    void (*destroy)(void *), (*destroy_options)(void *), (*destroy_validation)(void *), (*destroy_binary)(binary *);
} tools;

static bool find_tools(const kiln_plugin *library, tools *t) {
    const struct {
        void *function;
        const char *name;
    } wanted[] = {
        {&t->parse_environment, "spvParseTargetEnv"},
        {&t->create, "spvOptimizerCreate"},
        {&t->add_pass, "spvOptimizerRegisterPassFromFlag"},
        {&t->add_performance_passes, "spvOptimizerRegisterPerformancePasses"},
        {&t->add_size_passes, "spvOptimizerRegisterSizePasses"},
        {&t->run, "spvOptimizerRun"},
        {&t->create_options, "spvOptimizerOptionsCreate"},
        {&t->create_validation, "spvValidatorOptionsCreate"},
        {&t->set_validation, "spvOptimizerOptionsSetValidatorOptions"},
        {&t->preserve_bindings, "spvOptimizerOptionsSetPreserveBindings"},
        {&t->skip_block_layout, "spvValidatorOptionsSetSkipBlockLayout"},
        {&t->before_legalization, "spvValidatorOptionsSetBeforeHlslLegalization"},
        {&t->friendly_names, "spvValidatorOptionsSetFriendlyNames"},
        {&t->destroy, "spvOptimizerDestroy"},
        {&t->destroy_options, "spvOptimizerOptionsDestroy"},
        {&t->destroy_validation, "spvValidatorOptionsDestroy"},
        {&t->destroy_binary, "spvBinaryDestroy"},
    };
    for (size_t i = 0; i < KILN_COUNT(wanted); i++)
        if (!kiln_host_find_function(library, wanted[i].name, wanted[i].function))
            return false;
    return true;
}

void kiln_glslc_optimize(const kiln_plugin *library, const kiln_glslc_command *command, kiln_host_call *call) {
    tools t;
    int environment;
    const char *name = command->is_opengl
                           ? "opengl4.5"
                           : kiln_arena_format(&call->arena, "vulkan1.%u", (unsigned)command->vulkan_minor);
    if (!find_tools(library, &t) || !t.parse_environment(name, &environment)) {
        kiln_host_decline(call, "the optimiser alone");
        return;
    }
    void *optimizer = t.create(environment), *options = t.create_options(), *validation = t.create_validation();
    if (!command->debug)
        t.add_pass(optimizer, "--strip-debug");
    if (command->level == KILN_GLSLC_LEVEL_SIZE)
        t.add_size_passes(optimizer);
    else
        t.add_performance_passes(optimizer);
    t.skip_block_layout(validation, true);
    t.before_legalization(validation, true);
    t.friendly_names(validation, false);
    t.set_validation(options, validation);
    t.preserve_bindings(options, command->preserves_bindings);

    kiln_span module = call->request.files[0].text;
    binary *result = NULL;
    int failure =
        t.run(optimizer, kiln_arena_copy(&call->arena, module.data, module.size), module.size / 4, &result, options);
    call->reply.status = failure ? KILN_HOST_FAILED : KILN_HOST_SUCCEEDED;
    if (!failure) {
        kiln_buffer_add(&call->reply.output, result->words, 4 * result->word_count);
        t.destroy_binary(result);
    }
    t.destroy_validation(validation);
    t.destroy_options(options);
    t.destroy(optimizer);
}
