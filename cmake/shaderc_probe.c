/* Run while configuring: shaderc must compile, and the optimiser run apart must give what shaderc gives. */
#include "pipeline/compiler/worker/optimize.h"

#include <shaderc/shaderc.h>
#include <stdio.h>
#include <string.h>

static const char source[] = "#version 450\n"
                             "layout(binding = 0) buffer Data { float values[]; };\n"
                             "float twice(float x) { return x + x; }\n"
                             "void main() { for (int i = 0; i < 3; i++) values[i] = twice(values[i + 1]); }\n";

static shaderc_compilation_result_t compile(shaderc_compiler_t compiler, shaderc_optimization_level level) {
    shaderc_compile_options_t options = shaderc_compile_options_initialize();
    shaderc_compile_options_set_optimization_level(options, level);
    shaderc_compilation_result_t result =
        shaderc_compile_into_spv(compiler, source, strlen(source), shaderc_compute_shader, "probe", "main", options);
    shaderc_compile_options_release(options);
    return result;
}

static bool agrees;

static void compare(void *whole, const uint32_t *words, size_t word_count) {
    agrees = shaderc_result_get_length(whole) == word_count * 4 &&
             memcmp(shaderc_result_get_bytes(whole), words, word_count * 4) == 0;
}

int main(void) {
    shaderc_compiler_t compiler = shaderc_compiler_initialize();
    shaderc_compilation_result_t module = compile(compiler, shaderc_optimization_level_zero);
    shaderc_compilation_result_t whole = compile(compiler, shaderc_optimization_level_performance);
    kiln_optimize(&(kiln_optimizer_setup){.strip = true}, (const uint32_t *)shaderc_result_get_bytes(module),
                  shaderc_result_get_length(module) / 4, compare, whole);
    if (!agrees)
        printf("shaderc and SPIRV-Tools disagree. %s", shaderc_result_get_error_message(whole));
    /* Under LeakSanitizer a leak would look like a shaderc that does not work. */
    shaderc_result_release(module);
    shaderc_result_release(whole);
    shaderc_compiler_release(compiler);
    return !agrees;
}
