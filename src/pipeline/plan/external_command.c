#include "pipeline/plan/prepare.h"

#include "core/text.h"
#include "pipeline/compiler/environment.h"
#include "system/path.h"

typedef struct gatherer {
    const kiln_settings *settings;
    const char *root;
    kiln_arena *arena;
    const kiln_reporter *reporter;
    kiln_external_command *command;
} gatherer;

static const char *absolute_path(const gatherer *g, const char *folder, const char *text) {
    return kiln_path_join(g->arena, g->root, kiln_path_join(g->arena, folder, kiln_path_with_slashes(g->arena, text)));
}

/* A word that names a file makes that file a part of the compiler. */
static bool take_if_file(const gatherer *g, const char *folder, const char *text) {
    const char *path = absolute_path(g, folder, text);
    if (kiln_file_stat(path).kind != KILN_FILE_REGULAR)
        return false;
    const char *name = kiln_path_relative(g->arena, g->root, kiln_path_normal(g->arena, path));
    KILN_PUSH(g->command->companions, (kiln_companion){.word = text, .path = path, .name = name});
    return true;
}

/* As in "limits.conf", "--limits=limits.conf" and "-c/etc/limits.conf". */
static void take_named_file(const gatherer *g, const kiln_word *word) {
    const char *equals = strchr(word->text, '='), *slash = strchr(word->text, '/');
    if (take_if_file(g, word->folder, word->text) || (equals && take_if_file(g, word->folder, equals + 1)))
        return;
    if (slash && *word->text == '-')
        take_if_file(g, word->folder, slash);
}

static kiln_result refuse_untracked(const gatherer *g, const kiln_word *word) {
    static const char *const outputs[] = {"-o",       "-reflection-json",
                                          "-depfile", "?Fo*",
                                          "?Fd*",     "?Fh*",
                                          "?Fc*",     "?Fe*",
                                          "?Fr*",     "?Fsh*",
                                          "-M",       "-MM",
                                          "-MD",      "-MF*",
                                          "?P"};
    static const char *const inputs[] = {"@*", "-I*", "-D*", "*.slang", "*.hlsl", "*.hlsli", "*.h"};
    const kiln_options *options = &g->settings->options;
    const char *text = word->text, *slash = strchr(text, '/');
    bool is_known = options->compiler != KILN_COMPILER_COMMAND, is_flag = *text == '-' || *text == '/';
    bool is_kept =
        is_flag && options->compiler == KILN_COMPILER_DXC && !options->given_whole && kiln_text_equal(text + 1, "Fre");
    if (is_known && is_flag && !is_kept && kiln_glob_match_any(outputs, KILN_COUNT(outputs), text))
        return KILN_FAIL(g->reporter, KILN_ERROR_INPUT, "options.argument", word->where,
                         "the file that '%s' asks for would be lost, since Kiln keeps only the code and its debug info",
                         text);
    bool names_folder = slash && slash[1] && !strchr(text, '{') && kiln_file_stat(slash).kind == KILN_FILE_FOLDER;
    if (names_folder || (is_known && kiln_glob_match_any(inputs, KILN_COUNT(inputs), text)))
        return KILN_FAIL(
            g->reporter, KILN_ERROR_INPUT, "options.argument", word->where,
            "Kiln could not track what '%s' brings in; use `defines` and `include`, or include or import it", text);
    return KILN_OK;
}

static kiln_result add_args(const gatherer *g) {
    const char *previous = "";
    for (const kiln_word *arg = g->settings->args; arg < g->settings->args + g->settings->arg_count; arg++) {
        KILN_TRY(refuse_untracked(g, arg));
        if (strpbrk(arg->text, "./") && !kiln_glob_match("?Fre", previous))
            take_named_file(g, arg);
        KILN_PUSH(g->command->arguments, arg->text);
        previous = arg->text;
    }
    return KILN_OK;
}

/* It is asked for each shader, and the program may be large. */
static bool is_script(const char *path) {
    kiln_input_file file;
    if (kiln_input_open(path, &file))
        return false;
    char mark[2];
    bool has_mark = !kiln_input_read(&file, 0, mark, sizeof mark) && mark[0] == '#' && mark[1] == '!';
    kiln_input_close(&file);
    return has_mark;
}

static kiln_result add_command(const gatherer *g) {
    const kiln_settings *settings = g->settings;
    if (kiln_path_is_absolute(g->command->program) && is_script(g->command->program))
        take_if_file(g, settings->compiler.folder, settings->compiler.text);
    bool has_args = false;
    for (size_t i = 1; i < settings->command->count; i++) {
        kiln_word word = {settings->command->items[i]->text, settings->compiler.folder,
                          settings->command->items[i]->where};
        if (kiln_text_equal(word.text, "{args}")) {
            has_args = true;
            KILN_TRY(add_args(g));
            continue;
        }
        KILN_TRY(refuse_untracked(g, &word));
        take_named_file(g, &word);
        KILN_PUSH(g->command->arguments, word.text);
    }
    if (!has_args && settings->arg_count)
        return KILN_FAIL(g->reporter, KILN_ERROR_INPUT, "options.argument", settings->args[0].where,
                         "`command` has no {args} for this to go into");
    return KILN_OK;
}

static kiln_result add_files(const gatherer *g) {
    for (size_t i = 0; i < g->settings->compiler_file_count; i++) {
        const kiln_word *file = &g->settings->compiler_files[i];
        if (!take_if_file(g, file->folder, file->text))
            return KILN_FAIL(g->reporter, KILN_ERROR_NOT_FOUND, "compiler.missing", file->where,
                             "there is no file '%s'", absolute_path(g, file->folder, file->text));
    }
    return KILN_OK;
}

static kiln_result add_variables(const gatherer *g) {
    const kiln_settings *settings = g->settings;
    const char **texts = KILN_ARENA_NEW(g->arena, const char *, settings->variable_count);
    for (size_t i = 0; i < settings->variable_count; i++) {
        const kiln_word *variable = &settings->variables[i];
        const char *name = kiln_arena_copy(g->arena, variable->text, strcspn(variable->text, "="));
        if (!kiln_is_identifier(name))
            return KILN_FAIL(g->reporter, KILN_ERROR_INPUT, "compiler.variable", variable->where,
                             "'%s' is neither a variable's NAME nor NAME=value", variable->text);
        if (kiln_is_own_variable(name))
            return KILN_FAIL(g->reporter, KILN_ERROR_INPUT, "compiler.variable", variable->where,
                             "no compiler gets %s, since Kiln's own variables may hold its tokens", name);
        texts[i] = variable->text;
    }
    g->command->variables = kiln_encode_texts(g->arena, texts, settings->variable_count);
    return KILN_OK;
}

kiln_result kiln_external_command_gather(const kiln_settings *settings, const char *root, kiln_arena *arena,
                                         const kiln_reporter *reporter, kiln_external_command *command) {
    gatherer g = {settings, root, arena, reporter, command};
    kiln_compiler_id compiler = settings->options.compiler;
    command->program = settings->compiler.text;
    if (command->program && strpbrk(command->program, "/\\"))
        command->program = absolute_path(&g, settings->compiler.folder, command->program);
    else if (command->program && compiler != KILN_COMPILER_COMMAND &&
             kiln_text_equal(command->program, kiln_compiler_name(compiler)))
        command->program = NULL;
    KILN_TRY(compiler == KILN_COMPILER_COMMAND ? add_command(&g) : add_args(&g));
    KILN_TRY(add_files(&g));
    return add_variables(&g);
}
