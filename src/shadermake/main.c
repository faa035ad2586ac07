/* kiln-shadermake: ShaderMake's command line, config and outputs, with Kiln underneath. */
#include "shadermake/run.h"

#include "core/text.h"
#include "pipeline/build/builder.h"
#include "system/host.h"
#include "system/path.h"

static void print_help(const kiln_option_parser *parser) {
    puts("usage: kiln-shadermake -p DXBC|DXIL|SPIRV -c FILE.cfg -o DIR --compiler PATH -b|--header|-B|-H [options]\n\n"
         "Takes ShaderMake's command line and writes the same files, with Kiln's cache and farm.\n");
    kiln_option_parser_print_help(parser, 30);
    puts("\nexample:\n  kiln-shadermake -p SPIRV -c shaders.cfg -o out --compiler /opt/slang/bin/slangc --slang -B");
}

static kiln_result read_command_line(kiln_shadermake_run *run, kiln_builder_desc *builder, int argc, char **argv,
                                     bool *is_done) {
    kiln_shadermake_flags *f = &run->flags;
    kiln_text_list unused = {0};
    long unused_number;
    bool unused_switch;
    const kiln_shadermake_option options[] = {
        {{"--help", "-h", NULL, "Show this"}, .flag = is_done},
        {{"--platform", "-p", "TEXT", "DXBC, DXIL or SPIRV"}, .text = &f->platform},
        {{"--config", "-c", "TEXT", "The list of shaders"}, .text = &f->config},
        {{"--out", "-o", "TEXT", "Where outputs go"}, .text = &f->out},
        {{"--compiler", NULL, "TEXT", "The path of dxc, fxc or slangc"}, .text = &f->compiler},
        {{"--binary", "-b", NULL, "Write a file for each permutation"}, .flag = &f->binary},
        {{"--header", NULL, NULL, "Write a C header for each permutation"}, .flag = &f->header},
        {{"--binaryBlob", "-B", NULL, "Write a blob for each shader"}, .flag = &f->binary_blob},
        {{"--headerBlob", "-H", NULL, "Write each blob as a C header"}, .flag = &f->header_blob},
        {{"--shaderModel", "-m", "TEXT", "Default: 6_5"}, .text = &f->model},
        {{"--optimization", "-O", "N", "0 to 3 (default: 3)"}, .number = &f->optimization},
        {{"--compilerOptions", "-X", "TEXT", "More arguments for the compiler; may be repeated"},
         .list = &f->compiler_options},
        {{"--WX", NULL, NULL, "Treat warnings as errors"}, .flag = &f->warnings_as_errors},
        {{"--allResourcesBound", NULL, NULL, "Promise that they are"}, .flag = &f->all_resources_bound},
        {{"--PDB", NULL, NULL, "Put debug info in PDB/ beside the outputs"}, .flag = &f->pdb},
        {{"--embedPDB", NULL, NULL, "Put debug info in the code"}, .flag = &f->embed_pdb},
        {{"--stripReflection", NULL, NULL, "For DXIL and DXBC"}, .flag = &f->strip_reflection},
        {{"--matrixRowMajor", NULL, NULL, "Pack matrices by rows"}, .flag = &f->row_major},
        {{"--hlsl2021", NULL, NULL, "Pass -HV 2021"}, .flag = &f->hlsl2021},
        {{"--slang", NULL, NULL, "The compiler is slangc"}, .flag = &f->slang},
        {{"--slangHLSL", NULL, NULL, "Have slangc read HLSL"}, .flag = &f->slang_hlsl},
        {{"--include", "-I", "TEXT", "A folder of includes; may be repeated"}, .list = &f->includes},
        {{"--define", "-D", "TEXT", "NAME or NAME=value, for every shader; may be repeated"}, .list = &f->defines},
        {{"--force", "-f", NULL, "Write even the outputs that are unchanged"}, .flag = &f->force},
        {{"--project", NULL, "TEXT", "A label for progress lines"}, .text = &f->project},
        {{"--sourceDir", NULL, "TEXT", "Where sources' paths start"}, .text = &f->source_dir},
        {{"--ignoreConfigDir", NULL, NULL, "--sourceDir and -I start at the working folder"},
         .flag = &f->ignore_config_dir},
        {{"--outputExt", NULL, "TEXT", "With its dot"}, .text = &f->extension},
        {{"--serial", NULL, NULL, "One compile at a time"}, .flag = &f->serial},
        {{"--flatten", NULL, NULL, "Leave sources' folders out of the outputs' names"}, .flag = &f->flatten},
        {{"--continue", NULL, NULL, "Go on after a failure"}, .flag = &f->keep_going},
        {{"--colorize", NULL, NULL, "Colour the progress lines"}, .flag = &f->colorize},
        {{"--verbose", NULL, NULL, "Print each command"}, .flag = &f->verbose},
        {{"--compactProgress", NULL, NULL, "A line for each tenth"}, .flag = &f->compact_progress},
        {{"--vulkanMemoryLayout", NULL, "TEXT", "dx, gl or scalar"}, .text = &f->memory_layout},
        {{"--vulkanVersion", NULL, "TEXT", "Default: 1.3"}, .text = &f->vulkan_version},
        {{"--spirvExt", NULL, "TEXT", "Allow an extension; may be repeated"}, .list = &f->spirv_extensions},
        {{"--bRegShift", NULL, "N", "Default: 300"}, .number = &f->shifts[0]},
        {{"--tRegShift", NULL, "N", "Default: 200"}, .number = &f->shifts[1]},
        {{"--sRegShift", NULL, "N", "Default: 100"}, .number = &f->shifts[2]},
        {{"--uRegShift", NULL, "N", "Default: 400"}, .number = &f->shifts[3]},
        {{"--noRegShifts", NULL, NULL, "Pass none of those"}, .flag = &f->no_shifts},
        {{"--relaxedInclude", NULL, "TEXT", "Ignored, since every include is tracked; may be repeated"},
         .list = &unused},
        {{"--retryCount", NULL, "N", "Ignored, since a worker that dies is replaced"}, .number = &unused_number},
        {{"--useAPI", NULL, NULL, "Ignored"}, .flag = &unused_switch},
        {{"--cache", NULL, "TEXT", "As for `kiln build`"}, .text = &builder->cache},
        {{"--shared-cache", NULL, "TEXT", "As for `kiln build`"}, .text = &builder->shared_cache},
        {{"--shared-cache-read-only", NULL, NULL, "As for `kiln build`"}, .flag = &builder->shared_cache_read_only},
        {{"--farm", NULL, "TEXT", "As for `kiln build`"}, .text = &builder->farm},
    };
    kiln_option_parser parser = kiln_shadermake_parser(options, KILN_COUNT(options));
    parser.reporter = &run->reporter;
    kiln_result result = kiln_shadermake_parse(&parser, (const char *const *)argv + 1, (size_t)argc - 1, &unused);
    if (!result && *is_done)
        print_help(&parser);
    kiln_option_parser_free(&parser);
    free(unused.items);
    return result;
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

static kiln_result build(kiln_shadermake_run *run, kiln_builder_desc *desc) {
    kiln_shadermake_flags *flags = &run->flags;
    const char *mistake = find_mistake(flags);
    if (mistake)
        return KILN_FAIL(&run->reporter, KILN_ERROR_ARGUMENT, "shadermake.option", KILN_NOWHERE, "%s", mistake);
    if (!flags->extension)
        flags->extension = kiln_arena_format(&run->arena, ".%s", kiln_code_format_name(flags->format));
    desc->worker_count = flags->serial;
    /* A build system that knows only ShaderMake's options can still be pointed at a farm. */
    kiln_builder_desc_from_environment(desc);
    kiln_builder *builder;
    KILN_TRY(kiln_config_read(flags->config, &flags->defines, &run->reporter, &run->config));
    KILN_TRY(kiln_shadermake_plan(run));
    KILN_TRY(kiln_builder_create(desc, &builder));
    run->root = kiln_path_real(&run->arena, kiln_path_folder(&run->arena, flags->config));
    kiln_result compiled = kiln_shadermake_compile(run, builder);
    kiln_result written = kiln_shadermake_write(run, compiled == KILN_OK || flags->keep_going);
    for (size_t i = 0; i < run->jobs.count; i++)
        kiln_job_release(run->jobs.items[i].job);
    kiln_builder_destroy(builder);
    return compiled ? compiled : written;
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
    bool is_done = false;
    kiln_result result = read_command_line(&run, &desc, argc, argv, &is_done);
    if (!result && !is_done)
        result = build(&run, &desc);
    kiln_claims_free(&run.inputs);
    kiln_config_free(&run.config);
    free(run.jobs.items);
    free(run.flags.compiler_options.items);
    free(run.flags.includes.items);
    free(run.flags.defines.items);
    free(run.flags.spirv_extensions.items);
    kiln_arena_free(&run.arena);
    return result ? EXIT_FAILURE : EXIT_SUCCESS;
}
