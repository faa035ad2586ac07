#include "pipeline/compiler/worker/messages.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/compiler/bundle.h"
#include "system/path.h"

typedef struct parser {
    kiln_arena *arena;
    KILN_ARRAY(kiln_diagnostic) found;
    kiln_text_list numbers;          /* For each, the compiler's number for it, such as X3004, or empty. */
    bool awaits_place, awaits_label; /* In Slang's newer style both come on later lines. */
} parser;

/* "file:line:column", "file:line", "file(line)" or "file(line,column-end)". */
static void read_place(char *place, kiln_diagnostic *out) {
    char *numbers = kiln_ends_with(place, ")") ? strrchr(place, '(') : NULL;
    for (int i = 0; i < 2 && !kiln_ends_with(place, ")"); i++) {
        char *digits = numbers ? numbers : place + strlen(place), *end = digits;
        while (digits > place && kiln_is_digit(digits[-1]))
            digits--;
        if (digits < end && digits > place && digits[-1] == ':')
            numbers = digits - 1;
    }
    if (numbers && kiln_is_digit(numbers[1])) {
        char *rest;
        out->line = (uint32_t)strtoul(numbers + 1, &rest, 10);
        out->column = *rest == ':' || *rest == ',' ? (uint32_t)strtoul(rest + 1, NULL, 10) : 0;
        *numbers = '\0';
    }
    out->file = *place ? place : NULL;
}

/* "error: text", "error X3004: text" or "error[E30015]: text". Null if `text` starts with none of them. */
static const char *read_severity(const char *text, kiln_diagnostic *out, kiln_span *number) {
    static const struct {
        const char *word;
        kiln_severity severity;
    } words[] = {{"error", KILN_SEVERITY_ERROR},          {"fatal error", KILN_SEVERITY_ERROR},
                 {"internal error", KILN_SEVERITY_ERROR}, {"dxc failed", KILN_SEVERITY_ERROR},
                 {"warning", KILN_SEVERITY_WARNING},      {"note", KILN_SEVERITY_NOTE}};
    for (size_t i = 0; i < KILN_COUNT(words); i++) {
        if (!kiln_starts_with(text, words[i].word))
            continue;
        const char *after = text + strlen(words[i].word);
        after += strspn(after, " [");
        *number = (kiln_span){after, strspn(after, "EX0123456789")};
        after += strspn(after, " EX0123456789]");
        if (*after != ':')
            continue;
        out->severity = words[i].severity;
        return after + 1 + strspn(after + 1, " ");
    }
    return NULL;
}

/* glslangValidator's "ERROR: file:line: text". Its summaries have no place. */
static void read_glslang_heading(char *line, kiln_diagnostic *out) {
    bool is_error = kiln_starts_with(line, "ERROR: ");
    if (!is_error && !kiln_starts_with(line, "WARNING: "))
        return;
    char *place = strchr(line, ' ') + 1, *end = strstr(place, ": ");
    out->severity = is_error ? KILN_SEVERITY_ERROR : KILN_SEVERITY_WARNING;
    out->message = place;
    if (end && end > place && kiln_is_digit(end[-1])) {
        *end = '\0';
        out->message = end + 2;
        read_place(place, out);
    }
}

/* What only repeats that there were errors. */
static bool is_summary(const char *message) {
    static const char *const patterns[] = {"validation errors", "* compilation errors.*No code generated.*",
                                           "'' : compilation terminated*"};
    return kiln_glob_match_any(patterns, KILN_COUNT(patterns), message);
}

static bool read_heading(parser *p, char *line) {
    kiln_diagnostic diagnostic = {0};
    kiln_span number = {"", 0};
    read_glslang_heading(line, &diagnostic);
    if (!diagnostic.message)
        diagnostic.message = read_severity(line, &diagnostic, &number);
    for (char *colon = line; !diagnostic.message && *line != ' ' && (colon = strstr(colon, ": ")); colon++) {
        diagnostic.message = read_severity(colon + 2, &diagnostic, &number);
        if (diagnostic.message) {
            *colon = '\0';
            read_place(line, &diagnostic);
        }
    }
    if (!diagnostic.message || is_summary(diagnostic.message))
        return false;
    if (diagnostic.file && (kiln_text_equal(diagnostic.file, "shaderc") || kiln_text_equal(diagnostic.file, "glslc")))
        diagnostic.file = NULL;
    /* Of HLSL that lacks its entry point, glslang only warns, and makes an empty shader. */
    if (strstr(diagnostic.message, "Entry point not found"))
        diagnostic.severity = KILN_SEVERITY_ERROR;
    KILN_PUSH(p->numbers, kiln_arena_copy(p->arena, number.data, number.size));
    p->awaits_place = !diagnostic.file;
    p->awaits_label = false;
    KILN_PUSH(p->found, diagnostic);
    return true;
}

static void read_line(parser *p, char *line) {
    kiln_diagnostic *last = p->found.count ? &p->found.items[p->found.count - 1] : NULL;
    char *text = line + strspn(line, " "), *after_gutter = text + strspn(text, "0123456789 ");
    if (last && p->awaits_place && (kiln_starts_with(text, "--> ") || kiln_starts_with(text, "--- "))) {
        read_place(text + 4, last);
        p->awaits_place = false;
        p->awaits_label = true;
    } else if (last && p->awaits_label && *after_gutter == '|') {
        char *carets = text + strspn(text, "| "), *label = carets + strspn(carets, "^ ");
        if (*text == '|' && *carets == '^' && *label && !strstr(last->message, label))
            last->message =
                strstr(label, last->message) ? label : kiln_arena_format(p->arena, "%s: %s", last->message, label);
    } else if (!read_heading(p, line)) {
        p->awaits_place = false;
    }
}

/* Notes become part of what they explain, so that equal errors can be told apart and shown once. */
static void attach_notes(parser *p, size_t index) {
    kiln_diagnostic *main = &p->found.items[index];
    if (*p->numbers.items[index])
        main->message = kiln_arena_format(p->arena, "%s [%s]", main->message, p->numbers.items[index]);
    for (const kiln_diagnostic *note = main + 1;
         note < p->found.items + p->found.count && note->severity == KILN_SEVERITY_NOTE; note++)
        main->message = note->file ? kiln_arena_format(p->arena, "%s; %s (%s:%u)", main->message, note->message,
                                                       kiln_path_normal(p->arena, note->file), (unsigned)note->line)
                                   : kiln_arena_format(p->arena, "%s; %s", main->message, note->message);
}

bool kiln_read_printout(const char *text, const char *source_name, kiln_arena *arena, kiln_buffer *log) {
    parser p = {.arena = arena};
    for (; *text; text += strspn(text, "\r\n")) {
        size_t length = strcspn(text, "\r\n");
        read_line(&p, kiln_arena_copy(arena, text, length));
        text += length;
    }
    bool has_error = false;
    for (size_t i = 0; i < p.found.count; i++) {
        kiln_diagnostic *diagnostic = &p.found.items[i];
        if (diagnostic->severity == KILN_SEVERITY_NOTE)
            continue;
        attach_notes(&p, i);
        diagnostic->file = kiln_path_normal(arena, diagnostic->file ? diagnostic->file : source_name);
        kiln_unwrap_diagnostic(diagnostic, arena);
        has_error |= diagnostic->severity == KILN_SEVERITY_ERROR;
        diagnostic->id = diagnostic->severity == KILN_SEVERITY_ERROR ? "compiler.error" : "compiler.warning";
        kiln_log_add(log, diagnostic);
    }
    free(p.found.items);
    free(p.numbers.items);
    return has_error;
}
