#include "pipeline/source/text.h"

#include "core/text.h"
#include "system/decode.h"

/* Whether a `//` comment's line ends in a backslash that may be the second half of a GBK or Shift-JIS character. */
static bool ends_in_doubt(const char *comment, const char *newline) {
    return newline[-1] == '\\' && newline[-2] & 0x80 &&
           kiln_find_stray((kiln_span){comment, (size_t)(newline - comment)});
}

/* Where the string, character or comment that starts at `at` ends, or else the next byte. */
static const char *skip_token(const char *at) {
    if (kiln_starts_with(at, "/*")) {
        const char *close = strstr(at + 2, "*/");
        return close ? close + 2 : at + strlen(at);
    }
    if (kiln_starts_with(at, "//")) {
        const char *newline = strchr(at, '\n');
        while (newline[-1] == '\\' && newline[1] && !ends_in_doubt(at, newline))
            newline = strchr(newline + 1, '\n');
        return newline;
    }
    if (kiln_starts_with(at, "'\"'"))
        return at + 3;
    for (const char *c = at + 1; *at == '"' && *c && *c != '\n'; c += *c == '\\' && c[1] ? 2 : 1)
        if (*c == '"')
            return c + 1;
    return at + 1;
}

/* Not with spaces: some compilers join lines at a backslash that only spaces follow. A backslash after such a byte may
 * be the second half of a character, and goes too. */
static void add_blanked(kiln_buffer *out, const char *at, const char *end) {
    for (const char *c = at; c < end; c++) {
        bool is_blanked = *c & 0x80 || (*c == '\\' && c[-1] & 0x80);
        if (!is_blanked)
            kiln_buffer_add_char(out, *c);
        else if ((*c & 0xC0) != 0x80)
            kiln_buffer_add_char(out, '?');
    }
}

/* Slang stops reading at a byte that is not UTF-8. A comment that is UTF-8 stays, since debug info shows it. */
static const char *blank_comments(kiln_span text, kiln_buffer *out) {
    for (const char *at = text.data, *end; *at; at = end) {
        end = skip_token(at);
        const char *stray = kiln_find_stray((kiln_span){at, (size_t)(end - at)});
        if (!stray)
            kiln_buffer_add(out, at, (size_t)(end - at));
        else if (*at != '/' || !kiln_stray_byte(stray))
            return stray;
        else if (at[1] == '/' && ends_in_doubt(at, end))
            return end - 1;
        else
            add_blanked(out, at, end);
    }
    return NULL;
}

kiln_source_fault kiln_source_decode(kiln_buffer *file, kiln_arena *arena) {
    kiln_decode_file(file);
    kiln_span text = kiln_buffer_span(file);
    kiln_source_fault fault = {0};
    if (!kiln_find_stray(text))
        return fault;
    kiln_buffer blanked = {0};
    const char *at = blank_comments(text, &blanked);
    if (!at) {
        kiln_buffer_free(file);
        *file = blanked;
        return fault;
    }
    kiln_buffer_free(&blanked);
    fault.where = kiln_locate_in_text(NULL, text, at);
    if (*at == '\\')
        fault.message =
            kiln_arena_format(arena,
                              "this comment is not UTF-8 and ends in a backslash, which may be half a "
                              "character or may hide the next line; save the file as UTF-8. The line is: %s",
                              kiln_describe_line(text, at, arena));
    else
        fault.message = kiln_describe_stray(text, at, arena);
    return fault;
}

static const char *after(const char *at, const char *word) {
    at = at ? at + strspn(at, " \t") : NULL;
    for (const char *end;
         at && kiln_starts_with(at, "/*") && (end = strstr(at + 2, "*/")) && end < at + strcspn(at, "\n");)
        at = end + 2 + strspn(end + 2, " \t");
    return at && kiln_starts_with(at, word) ? at + strlen(word) : NULL;
}

static bool starts_directive(const char *start, const char *hash) {
    const char *line = hash;
    while (line > start && line[-1] != '\n')
        line--;
    const char *comment_end = strstr(line, "*/");
    bool ends_comment = comment_end && comment_end < hash && !memchr(line, '"', (size_t)(hash - line));
    return after(line, "#") == hash + 1 || (ends_comment && after(comment_end + 2, "#") == hash + 1);
}

bool kiln_source_find_pragma_once(kiln_span text, size_t from, kiln_span *pragma) {
    const char *end = text.data + text.size;
    for (const char *hash = text.data + from; (hash = memchr(hash, '#', (size_t)(end - hash))); hash++) {
        const char *pragma_end = after(hash + 1, "pragma"), *stop = after(pragma_end, "once");
        if (stop && !kiln_is_word_char(*pragma_end) && !kiln_is_word_char(*stop) && starts_directive(text.data, hash)) {
            *pragma = (kiln_span){hash, (size_t)(stop - hash)};
            return true;
        }
    }
    return false;
}

static bool is_word_at(const char *start, const char *at, const char *word) {
    return kiln_starts_with(at, word) && (at == start || !kiln_is_word_char(at[-1])) &&
           !kiln_is_word_char(at[strlen(word)]);
}

/* Where the operand is, if a word that takes a path starts at `at`. */
static const char *operand_at(const char *start, const char *at, kiln_path_use *use) {
    static const char *const imports[] = {"import", "__import", "__include", "implementing"};
    const char *end = NULL;
    if (*at == '#') {
        *use = KILN_PATH_INCLUDED;
        end = after(at + 1, "include_next") ? after(at + 1, "include_next") : after(at + 1, "include");
        return end && !kiln_is_word_char(*end) ? after(end, "") : NULL;
    }
    if (is_word_at(start, at, "__has_include") || is_word_at(start, at, "__has_include_next")) {
        *use = KILN_PATH_TESTED;
        return after(after(at + strcspn(at, " \t(/"), "("), "");
    }
    *use = KILN_PATH_IMPORTED;
    for (size_t i = 0; i < KILN_COUNT(imports); i++)
        if (is_word_at(start, at, imports[i]))
            end = at + strlen(imports[i]);
    return end ? end + strspn(end, " \t\n") : NULL;
}

bool kiln_source_find_path(kiln_span text, size_t from, kiln_written_path *found) {
    for (const char *at = text.data + from; (at = strpbrk(at, "#_i")); at++) {
        const char *open = operand_at(text.data, at, &found->use);
        if (!open || (*open != '"' && (*open != '<' || found->use == KILN_PATH_IMPORTED)))
            continue;
        found->angled = *open == '<';
        found->path = (kiln_span){open + 1, strcspn(open + 1, found->angled ? ">\n" : "\"\n")};
        if (open[1 + found->path.size] == (found->angled ? '>' : '"'))
            return true;
    }
    return false;
}

void kiln_source_turn_slashes(kiln_buffer *text) {
    kiln_written_path found;
    for (size_t at = 0; kiln_source_find_path(kiln_buffer_span(text), at, &found);) {
        size_t start = (size_t)(found.path.data - text->data);
        for (at = start; at < start + found.path.size; at++)
            if (text->data[at] == '\\' && found.use != KILN_PATH_IMPORTED)
                text->data[at] = '/';
    }
}

kiln_span kiln_source_find_version(const char *text) {
    const char *at = text;
    while (kiln_starts_with(at += strspn(at, " \t\n\v\f"), "//") || kiln_starts_with(at, "/*"))
        at = skip_token(at);
    const char *end = after(after(at, "#"), "version");
    if (!end || kiln_is_word_char(*end))
        return (kiln_span){0};
    while (*end && *end != '\n')
        end = skip_token(end);
    return (kiln_span){at, (size_t)(end - at)};
}
