#include "pipeline/compiler/dialect.h"

#include "core/text.h"

static const kiln_dialect *dialect_of(kiln_compiler_id compiler) {
    switch (compiler) {
    case KILN_COMPILER_SLANGC: return &kiln_slangc_dialect;
    case KILN_COMPILER_DXC: return &kiln_dxc_dialect;
    case KILN_COMPILER_FXC: return &kiln_fxc_dialect;
    case KILN_COMPILER_COMMAND: return &kiln_command_dialect;
    default: return &kiln_glslc_dialect;
    }
}

void kiln_arguments_read(kiln_options *options, const kiln_text_list *args) {
    const kiln_dialect *dialect = dialect_of(options->compiler);
    for (size_t i = 0; i < args->count && !options->given_whole; i++) {
        if (kiln_is_flag(args->items[i], dialect->levels))
            options->asked_by_args |= KILN_ASKED_LEVEL;
        if (dialect->read_argument)
            dialect->read_argument(options, args->items[i], i + 1 < args->count ? args->items[i + 1] : "");
    }
}

bool kiln_argument_is_level(kiln_compiler_id compiler, const char *word) {
    return kiln_is_flag(word, dialect_of(compiler)->levels);
}

static kiln_span encode_and_free(kiln_text_list *texts, kiln_arena *arena) {
    kiln_span encoded = kiln_encode_texts(arena, texts->items, texts->count);
    free(texts->items);
    return encoded;
}

kiln_result kiln_arguments_write(kiln_options *options, const kiln_text_list *args, kiln_arena *arena,
                                 kiln_location where, const kiln_reporter *reporter) {
    const kiln_dialect *dialect = dialect_of(options->compiler);
    kiln_text_list words = {0}, debug_words = {0};
    kiln_command_line line = {&words, arena}, debug = {&debug_words, arena};
    bool has_keys = !options->given_whole && dialect->write_keys;
    const char *fault = has_keys ? dialect->write_keys(options, args, &line, &debug) : NULL;
    for (size_t i = 0; i < args->count; i++) {
        bool is_for_debug = has_keys && options->debug_apart && kiln_is_flag(args->items[i], dialect->debug_flags);
        KILN_ADD(is_for_debug ? &debug : &line, args->items[i]);
    }
    options->arguments = encode_and_free(&words, arena);
    options->debug_arguments = encode_and_free(&debug_words, arena);
    return fault ? KILN_FAIL(reporter, KILN_ERROR_INPUT, "options.compiler", where, "%s", fault) : KILN_OK;
}

void kiln_arguments_for(const kiln_invocation *invocation, kiln_arena *arena, kiln_text_list *arguments) {
    kiln_command_line line = {arguments, arena};
    const kiln_external *external = invocation->external;
    /* A command's own script runs from its copy, beside which is only what Kiln knows of. */
    bool has_copy = external->compiler == KILN_COMPILER_COMMAND && external->companion_count &&
                    kiln_text_equal(external->companions->path, external->path);
    KILN_ADD(&line, has_copy ? kiln_arena_format(arena, "./%s", external->companions->name) : external->path);
    dialect_of(invocation->options->compiler)->write_command(invocation, &line);
}

bool kiln_arguments_record_source(const kiln_options *options) {
    for (kiln_cursor words = kiln_cursor_over(options->arguments); words.left;) {
        const char *word = kiln_take_text(&words);
        /* These two ask for no debug info, and for a hash of the code alone. */
        if (kiln_is_flag(word, dialect_of(options->compiler)->debug_flags) &&
            !kiln_is_flag(word, (const char *[]){"-g0", "?Zsb", NULL}))
            return true;
    }
    return false;
}

static bool is_harmless(const char *word, const char *previous) {
    static const char *const flags[] = {
        /* dxc and fxc */
        "?O?", "?T", "?E", "?HV", "?W*", "?Zp?", "?Zi", "?Zs", "?Zs?", "?Vd", "?Ge?", "?Gf?", "?Gis", "?Qstrip_*",
        "?Qembed_debug", "?nologo", "?no-warnings", "?spirv", "?fvk-*", "?fspv-*", "?enable-16bit-types",
        "?all?resources?bound", "?res?may?alias", "?exports", "?rootsig-define", "?denorm", "?auto-binding-space",
        "?f*-math*", "?pack?optimized", "?enable_unbounded_descriptor_tables",
        /* slangc */
        "-target", "-profile", "-capability", "-entry", "-stage", "-specialize", "-g", "-g?", "-matrix-layout-*",
        "-unscoped-enum", "-warnings-*", "-force-glsl-scalar-layout", "-preserve-params", "-fp-mode",
        /* glslc */
        "-O", "-w", "-x?lsl", "-std=*", "--target-*", "-fshader-stage=*", "-fentry-point=*", "-fauto-*", "-fhlsl*",
        "-f*-binding-base", "-finvert-y", "-fnan-clamp", "-fpreserve-bindings", NULL};
    bool is_flag = *word == '-' || *word == '/';
    if (is_flag && !kiln_is_flag(word, flags))
        return false;
    /* Slang's other targets run a C++ compiler. */
    if (kiln_text_equal(previous, "-target") &&
        !kiln_glob_match_any((const char *[]){"spirv", "dxil", "dxbc"}, 3, word))
        return false;
    for (const char *c = word + is_flag; *c; c++)
        if (!kiln_is_word_char(*c) && !strchr("+,", *c) && !(*word == '-' && strchr("-=.", *c)) &&
            !(*word == '/' && *c == '-'))
            return false;
    return true;
}

bool kiln_arguments_are_harmless(const kiln_options *options) {
    const kiln_span lists[] = {options->arguments, options->debug_arguments};
    const char *previous = "";
    for (size_t i = 0; i < KILN_COUNT(lists); i++) {
        for (kiln_cursor words = kiln_cursor_over(lists[i]); words.left;) {
            const char *word = kiln_take_text(&words);
            /* Only dxc and fxc take a leading slash for a flag. To the others it starts a path. */
            bool is_path =
                *word == '/' && options->compiler != KILN_COMPILER_DXC && options->compiler != KILN_COMPILER_FXC;
            if (is_path || !is_harmless(word, previous))
                return false;
            previous = word;
        }
    }
    return options->compiler != KILN_COMPILER_COMMAND;
}
