#include "pipeline/compiler/arguments.h"

#include "core/text.h"

static const struct {
    const char *prefix, *slang;
} stages[KILN_STAGE_COUNT] = {
    [KILN_STAGE_UNKNOWN] = {"lib", NULL},
    [KILN_STAGE_VERTEX] = {"vs", "vertex"},
    [KILN_STAGE_HULL] = {"hs", "hull"},
    [KILN_STAGE_DOMAIN] = {"ds", "domain"},
    [KILN_STAGE_GEOMETRY] = {"gs", "geometry"},
    [KILN_STAGE_PIXEL] = {"ps", "fragment"},
    [KILN_STAGE_COMPUTE] = {"cs", "compute"},
    [KILN_STAGE_TASK] = {"as", "amplification"},
    [KILN_STAGE_MESH] = {"ms", "mesh"},
    [KILN_STAGE_RAY_GENERATION] = {"lib", "raygeneration"},
    [KILN_STAGE_INTERSECTION] = {"lib", "intersection"},
    [KILN_STAGE_ANY_HIT] = {"lib", "anyhit"},
    [KILN_STAGE_CLOSEST_HIT] = {"lib", "closesthit"},
    [KILN_STAGE_MISS] = {"lib", "miss"},
    [KILN_STAGE_CALLABLE] = {"lib", "callable"},
};

#define ADD(...) add_all(arguments, (const char *[]){__VA_ARGS__, NULL})

static void add_all(kiln_text_list *arguments, const char *const *words) {
    for (; *words; words++)
        KILN_PUSH(*arguments, *words);
}

static void add_shifts(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    for (int i = 0; i < KILN_SHIFT_COUNT; i++)
        ADD(kiln_arena_format(arena, "-fvk-%c-shift", KILN_SHIFT_LETTERS[i]),
            kiln_arena_format(arena, "%u", (unsigned)options->shifts[i]), "all");
}

static void for_slangc(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    static const char *const languages[] = {
        [KILN_LANGUAGE_GLSL] = "glsl", [KILN_LANGUAGE_HLSL] = "hlsl", [KILN_LANGUAGE_SLANG] = "slang"};
    static const char *const levels[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = "-O2", [KILN_OPTIMIZE_SIZE] = "-O1", [KILN_OPTIMIZE_NONE] = "-O0"};
    bool to_spirv = kiln_options_make_spirv(options);
    ADD("-lang", languages[options->language], "-target", to_spirv ? "spirv" : kiln_code_format_name(options->format),
        "-profile", kiln_arena_format(arena, "sm_%s", options->profile), levels[options->optimization],
        "-matrix-layout-column-major");
    if (options->stage)
        ADD("-entry", options->entry, "-stage", stages[options->stage].slang);
    if (options->language == KILN_LANGUAGE_HLSL)
        ADD("-unscoped-enum");
    if (options->debug && !options->debug_apart)
        ADD("-g");
    if (!to_spirv)
        return;
    ADD("-capability", kiln_arena_format(arena, "spirv_1_%u", (unsigned)kiln_options_spirv_minor(options)),
        "-fvk-use-entrypoint-name");
    add_shifts(options, arena, arguments);
}

static void for_dxc(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    static const char *const levels[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = "-O3", [KILN_OPTIMIZE_SIZE] = "-O1", [KILN_OPTIMIZE_NONE] = "-Od"};
    const char *prefix = stages[options->stage].prefix;
    ADD("-nologo", "-T", kiln_arena_format(arena, "%s_%s", prefix, options->profile), levels[options->optimization]);
    if (!kiln_text_equal(prefix, "lib"))
        ADD("-E", options->entry);
    if (options->debug && !options->debug_apart)
        ADD("-Zi");
    if (options->compiler == KILN_COMPILER_FXC)
        return;
    /* Its default has changed between releases. */
    ADD("-HV", "2021");
    if (!kiln_options_make_spirv(options)) {
        if (options->debug && !options->debug_apart)
            ADD("-Qembed_debug");
        return;
    }
    bool is_1_4 = options->environment == KILN_ENVIRONMENT_VULKAN_1_1 && kiln_options_spirv_minor(options) == 4;
    ADD("-spirv", kiln_arena_format(arena, "-fspv-target-env=%s%s", kiln_environment_name(options->environment),
                                    is_1_4 ? "spirv1.4" : ""));
    add_shifts(options, arena, arguments);
}

void kiln_arguments_from_options(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments) {
    if (options->compiler == KILN_COMPILER_SLANGC)
        for_slangc(options, arena, arguments);
    else if (options->compiler != KILN_COMPILER_COMMAND)
        for_dxc(options, arena, arguments);
}

static const char *next_define(kiln_cursor *defines, kiln_arena *arena) {
    const char *name = kiln_take_text(defines), *value = kiln_take_text(defines);
    return kiln_arena_format(arena, "%s=%s", name, value);
}

/* What was filled in is not searched again, so a user's braces stay braces. */
static const char *fill_word(const kiln_invocation *in, const char *word, const char *define, const char *include,
                             kiln_arena *arena) {
    const char *const pairs[][2] = {{"{source}", in->source},
                                    {"{output}", in->output},
                                    {"{entry}", in->options->entry},
                                    {"{stage}", kiln_stage_name(in->options->stage)},
                                    {"{profile}", in->options->profile},
                                    {"{define}", define},
                                    {"{include}", include}};
    kiln_buffer text = {0};
    while (*word) {
        size_t i = 0;
        while (i < KILN_COUNT(pairs) && !(pairs[i][1] && kiln_starts_with(word, pairs[i][0])))
            i++;
        if (i < KILN_COUNT(pairs))
            kiln_buffer_add_text(&text, pairs[i][1]);
        else
            kiln_buffer_add_char(&text, *word);
        word += i < KILN_COUNT(pairs) ? strlen(pairs[i][0]) : 1;
    }
    const char *filled = kiln_arena_text(arena, kiln_buffer_text(&text));
    kiln_buffer_free(&text);
    return filled;
}

static const char *companion_or(const kiln_external *external, const char *word) {
    for (size_t i = 0; i < external->companion_count; i++)
        if (kiln_text_equal(external->companions[i].word, word))
            return external->companions[i].path;
    return word;
}

static void fill_template(const kiln_invocation *in, kiln_arena *arena, kiln_text_list *arguments) {
    for (kiln_cursor words = kiln_cursor_over(in->options->arguments); words.left;) {
        const char *word = companion_or(in->external, kiln_take_text(&words));
        if (strstr(word, "{define}"))
            for (kiln_cursor defines = kiln_cursor_over(in->defines); defines.left;)
                ADD(fill_word(in, word, next_define(&defines, arena), NULL, arena));
        else if (strstr(word, "{include}"))
            for (kiln_cursor folders = kiln_cursor_over(in->options->include_folders); folders.left;)
                ADD(fill_word(in, word, NULL, kiln_take_text(&folders), arena));
        else
            ADD(fill_word(in, word, NULL, NULL, arena));
    }
}

void kiln_arguments_for(const kiln_invocation *in, kiln_arena *arena, kiln_text_list *arguments) {
    const kiln_options *options = in->options;
    bool is_slang = options->compiler == KILN_COMPILER_SLANGC;
    ADD(in->external->path);
    if (options->compiler == KILN_COMPILER_COMMAND) {
        fill_template(in, arena, arguments);
        return;
    }
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;)
        ADD(companion_or(in->external, kiln_take_text(&words)));
    for (kiln_cursor defines = kiln_cursor_over(in->defines); defines.left;)
        ADD("-D", next_define(&defines, arena));
    for (kiln_cursor folders = kiln_cursor_over(options->include_folders); folders.left;)
        ADD("-I", kiln_take_text(&folders));
    if (in->with_debug && (is_slang || kiln_options_make_spirv(options)))
        ADD(is_slang ? "-g" : "-Zi");
    else if (in->with_debug && options->compiler == KILN_COMPILER_FXC)
        ADD("-Zi", "-Qstrip_debug", "-Fd", in->pdb_folder);
    else if (in->with_debug)
        ADD("-Zi", "-Zsb", "-Fd", in->pdb_folder);
    if (!in->preprocess)
        ADD(is_slang ? "-o" : "-Fo", in->output);
    else if (is_slang)
        ADD("-E");
    else
        ADD("-P", "-Fi", in->output);
    ADD(kiln_arena_format(arena, "%s%s", strchr("-@", *in->source) ? "./" : "", in->source));
}

bool kiln_arguments_record_source(const kiln_options *options) {
    static const char *const patterns[] = {"-g*", "?Zi", "?Zs*", "-fspv-debug*", "-embed*", "*debug-info*"};
    bool records = options->debug || options->compiler == KILN_COMPILER_COMMAND;
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;)
        records |= kiln_glob_match_any(patterns, KILN_COUNT(patterns), kiln_take_text(&words));
    return records;
}

bool kiln_arguments_are_harmless(const kiln_options *options) {
    static const char *const patterns[] = {"-O?",
                                           "-T",
                                           "-E",
                                           "-HV",
                                           "-W*",
                                           "-Zp?",
                                           "-Zi",
                                           "-Zs?",
                                           "-Vd",
                                           "-Qstrip_*",
                                           "-Qembed_debug",
                                           "-nologo",
                                           "-no-warnings",
                                           "-spirv",
                                           "-fvk-*",
                                           "-fspv-*",
                                           "-enable-16bit-types",
                                           "-all_resources_bound",
                                           "-lang",
                                           "-target",
                                           "-profile",
                                           "-capability",
                                           "-entry",
                                           "-stage",
                                           "-g",
                                           "-g?",
                                           "-matrix-layout-*",
                                           "-unscoped-enum",
                                           "-warnings-*",
                                           "-force-glsl-scalar-layout",
                                           "-preserve-params",
                                           "-fp-mode"};
    bool harmless = options->compiler != KILN_COMPILER_COMMAND;
    const char *previous = "";
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;) {
        const char *word = kiln_take_text(&words);
        harmless &= *word != '-' || kiln_glob_match_any(patterns, KILN_COUNT(patterns), word);
        /* Slang's other targets run a C++ compiler. */
        if (kiln_text_equal(previous, "-target"))
            harmless &= kiln_glob_match_any((const char *[]){"spirv", "dxil", "dxbc"}, 3, word);
        for (const char *c = word; *c; c++)
            harmless &= kiln_is_word_char(*c) || strchr("+,", *c) || (*word == '-' && strchr("-=.", *c));
        previous = word;
    }
    return harmless;
}
