#include "pipeline/compiler/worker/messages.h"

#include "core/log.h"
#include "core/text.h"

typedef KILN_ARRAY(kiln_diagnostic) diagnostic_list;

/* "file:line: error: text" or "file: warning: text". The file's name may hold colons itself. */
static bool parse_line(char *line, kiln_diagnostic *out) {
    char *error = strstr(line, ": error: "), *warning = strstr(line, ": warning: ");
    bool is_warning = warning && (!error || warning < error);
    char *mark = is_warning ? warning : error;
    if (!mark)
        return false;
    *out = (kiln_diagnostic){.severity = is_warning ? KILN_SEVERITY_WARNING : KILN_SEVERITY_ERROR,
                             .id = is_warning ? "compiler.warning" : "compiler.error",
                             .file = line,
                             .message = strchr(mark + 2, ' ') + 1};
    *mark = '\0';
    char *colon = strrchr(line, ':');
    if (colon && colon[1] && !colon[1 + strspn(colon + 1, "-0123456789")]) {
        long number = strtol(colon + 1, NULL, 10);
        out->line = number > 0 ? (uint32_t)number : 0;
        *colon = '\0';
    }
    return true;
}

/* The HLSL parser ends with "file: file(3): error at column 5, HLSL parsing failed.", which adds nothing. */
static bool is_summary(const char *line) {
    return kiln_glob_match("*(*): error at column *, HLSL parsing failed.", line);
}

static diagnostic_list parse(const char *text, const char *source_name, kiln_arena *arena) {
    diagnostic_list list = {0};
    while (*text) {
        size_t length = strcspn(text, "\n");
        const char *next = text + length + (text[length] == '\n');
        while (length && text[length - 1] == ' ')
            length--;
        char *line = kiln_arena_copy(arena, text, length);
        kiln_diagnostic diagnostic;
        if (parse_line(line, &diagnostic)) {
            KILN_PUSH(list, diagnostic);
        } else if (length && list.count && !kiln_starts_with(line, "shaderc: ")) {
            kiln_diagnostic *last = &list.items[list.count - 1];
            if (!is_summary(line))
                last->message = kiln_arena_format(arena, "%s %s", last->message, line + strspn(line, " "));
        } else if (length) {
            KILN_PUSH(list, (kiln_diagnostic){.id = "compiler.error", .file = source_name, .message = line});
        }
        text = next;
    }
    return list;
}

static void reword(kiln_diagnostic *diagnostic, const kiln_options *options, const kiln_includer *includer) {
    static const char invalid[] = KILN_INVALID_MODULE_MESSAGE;
    const char *message = diagnostic->message;
    if (strstr(message, "Entry point not found") || strstr(message, "Missing entry point")) {
        /* For HLSL the compiler only warns, and gives an empty shader. */
        diagnostic->severity = KILN_SEVERITY_ERROR;
        diagnostic->id = "compiler.entry";
        diagnostic->message = kiln_arena_format(includer->arena, "the entry point '%s' is not defined", options->entry);
    } else if (includer->failure && kiln_starts_with(message, "'#include' : cannot include")) {
        diagnostic->id = "compiler.include";
        diagnostic->message = includer->failure;
    } else if (kiln_starts_with(message, invalid)) {
        diagnostic->id = "compiler.invalid";
        diagnostic->message =
            kiln_arena_format(includer->arena, "this compiles to invalid SPIR-V: %s", message + strlen(invalid));
    } else if (kiln_text_equal(diagnostic->file, "<command line>")) {
        *diagnostic = (kiln_diagnostic){diagnostic->severity,
                                        diagnostic->id,
                                        includer->listing->files[0].name,
                                        0,
                                        0,
                                        kiln_arena_format(includer->arena, "in one of its defines: %s", message)};
    } else if (kiln_starts_with(message, "'#extension' : extension not supported")) {
        diagnostic->id = "compiler.extension";
        diagnostic->message = kiln_arena_format(includer->arena, "%s (" KILN_SWITCH_COMPILER_HINT ")", message);
    } else if (kiln_starts_with(message, "'#if' : unexpected tokens")) {
        diagnostic->message =
            kiln_arena_format(includer->arena, "%s (the embedded compiler has no __has_include)", message);
    } else if (kiln_starts_with(message, "'' : ")) {
        diagnostic->message += 5 + strspn(message + 5, " ");
    }
}

/* What its parser says of syntax and built-ins that it does not know. */
static bool may_be_modern_hlsl(const diagnostic_list *list) {
    static const char *const signs[] = {"Expected",      "expected",     "no matching overloaded", "Reserved word",
                                        "Unimplemented", "bad argument", "invalid SPIR-V"};
    for (size_t i = 0; i < list->count; i++)
        for (size_t j = 0; j < KILN_COUNT(signs); j++)
            if (strstr(list->items[i].message, signs[j]))
                return true;
    return false;
}

bool kiln_read_messages(const char *text, bool compiler_succeeded, const kiln_options *options,
                        const kiln_includer *includer, kiln_buffer *log) {
    const char *source_name = includer->listing->files[0].name;
    diagnostic_list list = parse(text, source_name, includer->arena);
    bool has_error = false, is_explained = false;
    for (size_t i = 0; i < list.count; i++) {
        kiln_diagnostic *diagnostic = &list.items[i];
        reword(diagnostic, options, includer);
        kiln_unwrap_diagnostic(diagnostic, includer->arena);
        if (has_error && kiln_starts_with(diagnostic->message, "compilation terminated"))
            continue;
        has_error |= diagnostic->severity == KILN_SEVERITY_ERROR;
        kiln_log_add(log, diagnostic);
        /* What follows either is only its consequence. */
        is_explained =
            kiln_text_equal(diagnostic->id, "compiler.include") || kiln_text_equal(diagnostic->id, "compiler.entry");
        if (is_explained)
            break;
    }
    if (has_error && !is_explained && options->language == KILN_LANGUAGE_HLSL && may_be_modern_hlsl(&list))
        kiln_log_add(
            log,
            &(kiln_diagnostic){
                .id = "compiler.hlsl-subset",
                .file = list.items[0].file,
                .message =
                    "the embedded compiler takes only a subset of HLSL, with no templates, enums or ray queries; if "
                    "this is valid HLSL, set `compiler: slangc` or `compiler: dxc` on the shader or its target"});
    free(list.items);
    if (!compiler_succeeded && !has_error) {
        kiln_diagnostic silent = {
            .id = "compiler.error", .file = source_name, .message = "the compiler failed without saying why"};
        kiln_unwrap_diagnostic(&silent, includer->arena);
        kiln_log_add(log, &silent);
    }
    return compiler_succeeded && !has_error;
}
