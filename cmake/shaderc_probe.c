/* Run while configuring: shaderc must compile, the optimiser run apart must give what shaderc gives, and each of the
 * hooks in optimizer_hooks.cpp must be called. */
#include "pipeline/compiler/worker/optimize.h"
#include "pipeline/compiler/worker/optimizer_faults.h"

#include <shaderc/shaderc.h>
#include <stdio.h>
#include <string.h>

static const char source[] = "RWStructuredBuffer<float> values;\n"
                             "float twice(float x) { return x + x; }\n"
                             "[numthreads(1, 1, 1)] void main() {\n"
                             "    [unroll] for (int i = 0; i < 3; i++) values[i] = twice(values[i + 1]);\n"
                             "}\n";

static bool agrees, saw_variables, saw_fold, saw_loops, saw_counter;

void kiln_find_misplaced_variables(const uint32_t *words, size_t word_count, kiln_id_sink found) {
    (void)words, (void)found;
    saw_variables = word_count > 0;
}

bool kiln_folds_wrongly(const uint32_t *instruction, kiln_definitions definitions) {
    (void)instruction, (void)definitions;
    saw_fold = true;
    return false;
}

void kiln_find_counters_of_impure_tests(const uint32_t *function, size_t word_count, kiln_id_sink found) {
    (void)function, (void)found;
    saw_loops = word_count > 0;
}

bool kiln_counter_wraps(const uint32_t *phi, kiln_loop_count count, kiln_definitions definitions) {
    saw_counter = count.iterations == 3 && definitions.find(definitions.user, phi[1]);
    return false;
}

static shaderc_compilation_result_t compile(shaderc_compiler_t compiler) {
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compile_options_set_source_language(options, shaderc_source_language_hlsl);
    shaderc_compile_options_set_optimization_level(options, shaderc_optimization_level_performance);
    shaderc_compilation_result_t result =
        shaderc_compile_into_spv(compiler, source, strlen(source), shaderc_compute_shader, "probe", "main", options);
    shaderc_compile_options_release(options);
    return result;
}

static void compare(void *whole, const uint32_t *words, size_t word_count) {
    agrees = shaderc_result_get_length(whole) == word_count * 4 &&
             memcmp(shaderc_result_get_bytes(whole), words, word_count * 4) == 0;
}

int main(void) {
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compilation_result_t whole = compile(compiler);
    kiln_bypass_optimizer(true);
    shaderc_compilation_result_t module = compile(compiler);
    kiln_bypass_optimizer(false);
    kiln_optimizer_setup setup = {.legalize = true, .strip = true, .for_speed = true, .user = whole, .keep = compare};
    kiln_optimize(&setup, (const uint32_t *)shaderc_result_get_bytes(module), shaderc_result_get_length(module) / 4);
    bool is_hooked = saw_variables && saw_fold && saw_loops && saw_counter;
    if (!is_hooked)
        printf("Kiln cannot follow this optimiser's steps. %s", shaderc_result_get_error_message(whole));
    else if (!agrees)
        printf("shaderc and SPIRV-Tools disagree.");
    /* Under LeakSanitizer a leak would look like a shaderc that does not work. */
    shaderc_result_release(module);
    shaderc_result_release(whole);
    shaderc_compiler_release(compiler);
    return !agrees || !is_hooked;
}
