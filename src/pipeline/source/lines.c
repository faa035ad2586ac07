#include "pipeline/source/lines.h"

#include "core/log.h"
#include "pipeline/source/scan.h"
#include "system/path.h"

/* A number by lines of code is this times the lines of code up to there, plus the other lines after the last of them.
 */
enum {
    OTHER_LINES = 256
};

static char *end_of_quote(char *at, const char *end) {
    char quote = *at++;
    while (at < end && *at != quote && *at != '\n')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at < end && *at == quote ? at + 1 : at;
}

/* Slang's R"name(...)name". `at` is at the quote. */
static char *end_of_raw_string(char *at, const char *end) {
    size_t name_size = strcspn(at + 1, "( \n\"");
    for (char *close = at; at[1 + name_size] == '(' && (close = strchr(close + 1, ')'));)
        if (strncmp(close + 1, at + 1, name_size) == 0 && close[1 + name_size] == '"')
            return close + name_size + strlen(")\"");
    return end_of_quote(at, end);
}

static char *end_of_comment(char *at, char *end) {
    if (at[1] == '*') {
        char *close = strstr(at + 2, "*/");
        return close ? close + 2 : end;
    }
    while (at < end && (*at != '\n' || at[-1] == '\\'))
        at++;
    return at;
}

void kiln_blank_comments(kiln_span text, kiln_buffer *code) {
    kiln_buffer_add(code, text.data, text.size);
    char *end = code->data + code->size, *start = end - text.size;
    for (char *at = start; at < end;) {
        if (*at == '"' && at > start && at[-1] == 'R') {
            at = end_of_raw_string(at, end);
        } else if (*at == '"' || *at == '\'') {
            at = end_of_quote(at, end);
        } else if (at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            for (const char *stop = end_of_comment(at, end); at < stop; at++)
                *at = *at == '\n' ? '\r' : ' ';
        } else {
            at++;
        }
    }
}

/* Takes a line, and gives it without the blanks at its end. */
static kiln_span take_line(kiln_cursor *code) {
    kiln_span line = {code->at, 0};
    while (line.size < code->left && line.data[line.size] != '\n' && line.data[line.size] != '\r')
        line.size++;
    kiln_take(code, KILN_MIN(line.size + 1, code->left));
    while (line.size && (line.data[line.size - 1] == ' ' || line.data[line.size - 1] == '\t'))
        line.size--;
    return line;
}

kiln_digest kiln_digest_code_lines(kiln_span code) {
    kiln_buffer lines = {0};
    for (kiln_cursor cursor = kiln_cursor_over(code); cursor.left;) {
        kiln_span line = take_line(&cursor);
        if (line.size)
            kiln_put_span(&lines, line);
    }
    kiln_digest digest = kiln_digest_of(kiln_buffer_span(&lines));
    kiln_buffer_free(&lines);
    return digest;
}

bool kiln_listing_sets_lines(const kiln_listing *listing) {
    for (uint32_t i = 0; i < listing->file_count; i++)
        if (listing->files[i].hazards & KILN_HAZARD_SETS_LINES)
            return true;
    return false;
}

typedef KILN_ARRAY(uint32_t) number_list;

typedef struct renumberer {
    const kiln_bundle *bundle;
    kiln_numbering to;
    kiln_table files;        /* A normal name -> its place in the bundle. */
    number_list *code_lines; /* For each file, once needed: zero, then the number in the file of each line of code. */
    kiln_arena arena;
} renumberer;

static const number_list *code_lines_of(renumberer *r, size_t file) {
    number_list *lines = &r->code_lines[file];
    if (lines->count)
        return lines;
    kiln_buffer code = {0};
    kiln_blank_comments(kiln_blob_span(r->bundle->texts[file]), &code);
    KILN_PUSH(*lines, 0);
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&code));
    for (uint32_t number = 1; cursor.left; number++)
        if (take_line(&cursor).size)
            KILN_PUSH(*lines, number);
    kiln_buffer_free(&code);
    return lines;
}

static uint32_t renumber(renumberer *r, kiln_span name, uint32_t line) {
    const kiln_table_entry *file = kiln_table_find(&r->files, name);
    if (!file || !line)
        return line;
    const number_list *lines = code_lines_of(r, file->number);
    if (r->to == KILN_BY_LINES_OF_FILE)
        return lines->items[KILN_MIN((size_t)line / OTHER_LINES, lines->count - 1)] + line % OTHER_LINES;
    uint32_t before = 0;
    while (before + 1 < lines->count && lines->items[before + 1] <= line)
        before++;
    return before * OTHER_LINES + KILN_MIN(line - lines->items[before], (uint32_t)OTHER_LINES - 1);
}

/* A note is part of its message, and ends with " (file:line)". */
static void renumber_notes(renumberer *r, const char *message, kiln_buffer *out) {
    for (const char *colon; (colon = strchr(message, ':'));) {
        const char *digits_end = colon + 1 + strspn(colon + 1, "0123456789");
        kiln_buffer_add(out, message, (size_t)(colon + 1 - message));
        const char *open = colon;
        while (open > message &&
               (*open != '(' || !kiln_table_find(&r->files, (kiln_span){open + 1, (size_t)(colon - open - 1)})))
            open--;
        message = colon + 1;
        if (*open != '(' || digits_end == message || *digits_end != ')')
            continue;
        kiln_span name = {open + 1, (size_t)(colon - open - 1)};
        kiln_buffer_format(out, "%u", (unsigned)renumber(r, name, (uint32_t)strtoul(message, NULL, 10)));
        message = digits_end;
    }
    kiln_buffer_add_text(out, message);
}

kiln_blob *kiln_log_renumber(const kiln_blob *log, const kiln_bundle *bundle, kiln_numbering to) {
    if (!log)
        return NULL;
    renumberer r = {.bundle = bundle, .to = to};
    r.code_lines = KILN_ARENA_NEW(&r.arena, number_list, bundle->file_count);
    kiln_listing listing;
    kiln_listing_read(kiln_blob_span(bundle->listing), &r.arena, &listing);
    uint32_t renumbered_files = kiln_listing_sets_lines(&listing) ? 0 : listing.file_count;
    for (uint32_t i = 0; i < renumbered_files; i++)
        kiln_table_insert(&r.files, kiln_span_of(kiln_path_normal(&r.arena, listing.files[i].name)), NULL)->number = i;

    kiln_buffer out = {0}, message = {0};
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(log));
    for (kiln_diagnostic diagnostic; kiln_log_next(&cursor, &diagnostic);) {
        kiln_buffer_truncate(&message, 0);
        renumber_notes(&r, diagnostic.message, &message);
        diagnostic.message = kiln_buffer_text(&message);
        diagnostic.line = renumber(&r, kiln_span_of(diagnostic.file ? diagnostic.file : ""), diagnostic.line);
        kiln_log_add(&out, &diagnostic);
    }
    for (uint32_t i = 0; i < bundle->file_count; i++)
        free(r.code_lines[i].items);
    kiln_buffer_free(&message);
    kiln_table_free(&r.files);
    kiln_arena_free(&r.arena);
    return kiln_blob_take(&out);
}
