/* glslc's command line. */
#include "pipeline/compiler/dialect.h"

#include "core/text.h"

static void read_argument(kiln_options *options, const char *word, const char *next) {
    const char *value;
    if ((value = kiln_flag_value(word, "-fshader-stage="))) {
        options->stage = kiln_stage_from_name(value);
        options->asked_by_args |= KILN_ASKED_STAGE;
    } else if ((value = kiln_flag_value(word, "-fentry-point="))) {
        options->entry = value;
        options->asked_by_args |= KILN_ASKED_ENTRY;
    } else if ((value = kiln_flag_value(word, "--target-env="))) {
        kiln_read_environment_argument(options, kiln_span_of(value));
    } else if ((value = kiln_flag_value(word, "--target-spv=spv1.")) && *value >= '0' && *value <= '6') {
        options->spirv_version = (uint32_t)(*value - '0') + 1;
    } else if ((value = kiln_flag_value(word, "-x"))) {
        options->language = kiln_text_equal(*value ? value : next, "hlsl") ? KILN_LANGUAGE_HLSL : KILN_LANGUAGE_GLSL;
    } else {
        kiln_options_read_level(options, word);
    }
}

static void write_shifts(const kiln_options *options, const kiln_command_line *line) {
    static const char *const kinds[KILN_SHIFT_COUNT][3] = {{"ubo"}, {"texture"}, {"sampler"}, {"uav", "image", "ssbo"}};
    for (int i = 0; i < KILN_SHIFT_COUNT; i++) {
        for (int j = 0; j < 3 && options->shifts[i] && kinds[i][j]; j++) {
            KILN_ADD_FORMAT(line, "-f%s-binding-base", kinds[i][j]);
            KILN_ADD_FORMAT(line, "%u", (unsigned)options->shifts[i]);
        }
    }
}

static const char *write_keys(const kiln_options *options, const kiln_text_list *args, const kiln_command_line *line,
                              const kiln_command_line *debug) {
    bool is_hlsl = options->language == KILN_LANGUAGE_HLSL;
    KILN_ADD(line, is_hlsl ? "-xhlsl" : "-xglsl");
    if (!(options->asked_by_args & KILN_ASKED_STAGE))
        KILN_ADD_FORMAT(line, "-fshader-stage=%s", kiln_stage_glsl_name(options->stage));
    if (is_hlsl && !(options->asked_by_args & KILN_ASKED_ENTRY))
        KILN_ADD_FORMAT(line, "-fentry-point=%s", options->entry);
    /* It makes a shift go by the letter of the register. */
    if (is_hlsl && (options->compiler == KILN_COMPILER_SHADERC || options->asked_by_keys & KILN_ASKED_SHIFTS))
        KILN_ADD(line, "-fhlsl-iomap");
    if (*options->profile)
        KILN_ADD_FORMAT(line, "-std=%s", options->profile);
    if (!(options->asked_by_args & KILN_ASKED_ENVIRONMENT))
        KILN_ADD_FORMAT(line, "--target-env=%s", kiln_environment_name(options->environment));
    if (options->spirv_version && !kiln_has_flag(args, "--target-spv=*"))
        KILN_ADD_FORMAT(line, "--target-spv=spv1.%u", (unsigned)options->spirv_version - 1);
    if (options->debug && !kiln_has_flag(args, "-g"))
        KILN_ADD(options->debug_apart ? debug : line, "-g");
    if (!(options->asked_by_args & KILN_ASKED_LEVEL))
        KILN_ADD(line, kiln_options_glslc_level(options));
    write_shifts(options, line);
    kiln_switches_for_glslc(options->switches, line->words);
    return NULL;
}

void kiln_arguments_like_embedded(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    kiln_text_list unused = {0};
    write_keys(options, &(kiln_text_list){0}, &(kiln_command_line){arguments, arena},
               &(kiln_command_line){&unused, arena});
    free(unused.items);
}

static void write_command(const kiln_invocation *in, const kiln_command_line *line) {
    kiln_add_stored_arguments(in, line);
    kiln_add_defines_and_folders(in, true, line);
    if (in->step == KILN_STEP_UNOPTIMIZED)
        KILN_ADD(line, "-O0");
    if (in->output && in->step == KILN_STEP_PREPROCESS)
        KILN_ADD(line, "-E");
    if (in->output)
        KILN_ADD(line, "-o", in->output);
    kiln_add_source(in, line);
}

const kiln_dialect kiln_glslc_dialect = {
    .levels = (const char *const[]){"-O", "-Os", "-O0", NULL},
    .debug_flags = (const char *const[]){"-g", NULL},
    .read_argument = read_argument,
    .write_keys = write_keys,
    .write_command = write_command,
};
