/* kiln-shadermake: ShaderMake's command line, config and outputs, with Kiln underneath. */
#include "shadermake/run.h"

#include "core/text.h"
#include "pipeline/build/environment.h"
#include "system/host.h"
#include "system/path.h"

#define SWITCH KILN_SHADERMAKE_SWITCH
#define NUMBER KILN_SHADERMAKE_NUMBER
#define TEXT KILN_SHADERMAKE_TEXT
#define LIST KILN_SHADERMAKE_LIST

static void print_help(const kiln_shadermake_option *options, size_t count) {
    puts("usage: kiln-shadermake -p DXBC|DXIL|SPIRV -c FILE.cfg -o DIR --compiler PATH -b|--header|-B|-H [options]\n\n"
         "Takes ShaderMake's command line and writes the same files, with Kiln's cache and farm.\n");
    for (const kiln_shadermake_option *option = options; option < options + count; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("      ");
        width += printf("--%s%s", option->name, option->kind == SWITCH ? "" : option->kind == NUMBER ? " N" : " TEXT");
        printf("%*s%s%s\n", KILN_MAX(34 - width, 1), "", option->help, option->kind == LIST ? "; may be repeated" : "");
    }
    puts("\nexample:\n  kiln-shadermake -p SPIRV -c shaders.cfg -o out --compiler /opt/slang/bin/slangc --slang -B");
}

static bool read_command_line(kiln_shadermake_run *run, kiln_builder_desc *builder, int argc, char **argv,
                              bool *is_done) {
    kiln_shadermake_flags *f = &run->flags;
    kiln_text_list unused = {0};
    long unused_number;
    bool unused_switch;
    const kiln_shadermake_option options[] = {
        {'h', SWITCH, "help", is_done, "Show this"},
        {'p', TEXT, "platform", &f->platform, "DXBC, DXIL or SPIRV"},
        {'c', TEXT, "config", &f->config, "The list of shaders"},
        {'o', TEXT, "out", &f->out, "Where outputs go"},
        {0, TEXT, "compiler", &f->compiler, "The path of dxc, fxc or slangc"},
        {'b', SWITCH, "binary", &f->binary, "Write a file for each permutation"},
        {0, SWITCH, "header", &f->header, "Write a C header for each permutation"},
        {'B', SWITCH, "binaryBlob", &f->binary_blob, "Write a blob for each shader"},
        {'H', SWITCH, "headerBlob", &f->header_blob, "Write each blob as a C header"},
        {'m', TEXT, "shaderModel", &f->model, "Default: 6_5"},
        {'O', NUMBER, "optimization", &f->optimization, "0 to 3 (default: 3)"},
        {'X', LIST, "compilerOptions", &f->compiler_options, "More arguments for the compiler"},
        {0, SWITCH, "WX", &f->warnings_as_errors, "Treat warnings as errors"},
        {0, SWITCH, "allResourcesBound", &f->all_resources_bound, "Promise that they are"},
        {0, SWITCH, "PDB", &f->pdb, "Put debug info in PDB/ beside the outputs"},
        {0, SWITCH, "embedPDB", &f->embed_pdb, "Put debug info in the code"},
        {0, SWITCH, "stripReflection", &f->strip_reflection, "For DXIL and DXBC"},
        {0, SWITCH, "matrixRowMajor", &f->row_major, "Pack matrices by rows"},
        {0, SWITCH, "hlsl2021", &f->hlsl2021, "Pass -HV 2021"},
        {0, SWITCH, "slang", &f->slang, "The compiler is slangc"},
        {0, SWITCH, "slangHLSL", &f->slang_hlsl, "Have slangc read HLSL"},
        {'I', LIST, "include", &f->includes, "A folder of includes"},
        {'D', LIST, "define", &f->defines, "NAME or NAME=value, for every shader"},
        {'f', SWITCH, "force", &f->force, "Write even the outputs that are unchanged"},
        {0, TEXT, "project", &f->project, "A label for progress lines"},
        {0, TEXT, "sourceDir", &f->source_dir, "Where sources' paths start"},
        {0, SWITCH, "ignoreConfigDir", &f->ignore_config_dir, "--sourceDir and -I start at the working folder"},
        {0, TEXT, "outputExt", &f->extension, "With its dot"},
        {0, SWITCH, "serial", &f->serial, "One compile at a time"},
        {0, SWITCH, "flatten", &f->flatten, "Leave sources' folders out of the outputs' names"},
        {0, SWITCH, "continue", &f->keep_going, "Go on after a failure"},
        {0, SWITCH, "colorize", &f->colorize, "Colour the progress lines"},
        {0, SWITCH, "verbose", &f->verbose, "Print each command"},
        {0, SWITCH, "compactProgress", &f->compact_progress, "A line for each tenth"},
        {0, TEXT, "vulkanMemoryLayout", &f->memory_layout, "dx, gl or scalar"},
        {0, TEXT, "vulkanVersion", &f->vulkan_version, "Default: 1.3"},
        {0, LIST, "spirvExt", &f->spirv_extensions, "Allow an extension"},
        {0, NUMBER, "bRegShift", &f->shifts[0], "Default: 300"},
        {0, NUMBER, "tRegShift", &f->shifts[1], "Default: 200"},
        {0, NUMBER, "sRegShift", &f->shifts[2], "Default: 100"},
        {0, NUMBER, "uRegShift", &f->shifts[3], "Default: 400"},
        {0, SWITCH, "noRegShifts", &f->no_shifts, "Pass none of those"},
        {0, LIST, "relaxedInclude", &unused, "Ignored, since every include is tracked"},
        {0, NUMBER, "retryCount", &unused_number, "Ignored, since a worker that dies is replaced"},
        {0, SWITCH, "useAPI", &unused_switch, "Ignored"},
        {0, TEXT, "cache", &builder->cache, "As for `kiln build`"},
        {0, TEXT, "shared-cache", &builder->shared_cache, "As for `kiln build`"},
        {0, SWITCH, "shared-cache-read-only", &builder->shared_cache_read_only, "As for `kiln build`"},
        {0, TEXT, "farm", &builder->farm, "As for `kiln build`"},
    };
    bool ok = kiln_shadermake_parse(options, KILN_COUNT(options), (const char *const *)argv + 1, (size_t)argc - 1,
                                    &unused, KILN_NOWHERE, &run->reporter);
    free(unused.items);
    if (ok && *is_done)
        print_help(options, KILN_COUNT(options));
    return ok;
}

static const char *find_mistake(kiln_shadermake_flags *f) {
    static const char *const platforms[] = {
        [KILN_CODE_SPIRV] = "SPIRV", [KILN_CODE_DXIL] = "DXIL", [KILN_CODE_DXBC] = "DXBC"};
    if (!f->platform || !f->config || !f->out || !f->compiler)
        return "--platform, --config, --out and --compiler are all needed; see --help";
    while (f->format < KILN_COUNT(platforms) && !kiln_text_equal(f->platform, platforms[f->format]))
        f->format++;
    if (f->format == KILN_COUNT(platforms))
        return "--platform must be DXBC, DXIL or SPIRV";
    if (!f->binary && !f->header && !f->binary_blob && !f->header_blob)
        return "one of --binary, --header, --binaryBlob and --headerBlob is needed";
    if (!kiln_is_shader_model(f->model))
        return "--shaderModel must be written like 6_5";
    const char *layout = f->memory_layout;
    if (layout && (f->format != KILN_CODE_SPIRV || (!kiln_text_equal(layout, "dx") && !kiln_text_equal(layout, "gl") &&
                                                    !kiln_text_equal(layout, "scalar"))))
        return "--vulkanMemoryLayout is for SPIRV, and must be dx, gl or scalar";
    return NULL;
}

static bool build(kiln_shadermake_run *run, kiln_builder_desc *desc) {
    kiln_shadermake_flags *flags = &run->flags;
    const char *mistake = find_mistake(flags);
    if (mistake)
        return !KILN_FAIL(&run->reporter, KILN_ERROR_ARGUMENT, "shadermake.option", KILN_NOWHERE, "%s", mistake);
    if (!flags->extension)
        flags->extension = kiln_arena_format(&run->arena, ".%s", kiln_code_format_name(flags->format));
    desc->worker_count = flags->serial;
    /* A build system that knows only ShaderMake's options can still be pointed at a farm. */
    kiln_builder_desc_from_environment(desc);
    kiln_builder *builder;
    if (!kiln_config_read(flags->config, &flags->defines, &run->reporter, &run->config) || !kiln_shadermake_plan(run) ||
        kiln_builder_create(desc, &builder))
        return false;
    run->root = kiln_path_real(&run->arena, kiln_path_folder(&run->arena, flags->config));
    bool ok = kiln_shadermake_compile(run, builder);
    ok &= kiln_shadermake_write(run, ok || flags->keep_going);
    for (size_t i = 0; i < run->jobs.count; i++)
        kiln_job_release(run->jobs.items[i].job);
    kiln_builder_destroy(builder);
    return ok;
}

int main(int argc, char **argv) {
    kiln_ignore_file_size_signal();
    kiln_expand_home_in_variables();
    kiln_shadermake_run run = {.flags = {.model = "6_5",
                                         .project = "",
                                         .vulkan_version = "1.3",
                                         .optimization = 3,
                                         .shifts = {300, 200, 100, 400}},
                               .reporter = kiln_stderr_reporter()};
    kiln_builder_desc desc = {.reporter = run.reporter};
    bool is_done = false, ok = read_command_line(&run, &desc, argc, argv, &is_done) && (is_done || build(&run, &desc));
    kiln_claims_free(&run.inputs);
    kiln_config_free(&run.config);
    free(run.jobs.items);
    free(run.flags.compiler_options.items);
    free(run.flags.includes.items);
    free(run.flags.defines.items);
    free(run.flags.spirv_extensions.items);
    kiln_arena_free(&run.arena);
    return !ok;
}
