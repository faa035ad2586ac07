#include "pipeline/compiler/worker/tokens.h"

static bool is_blank(char c) {
    return c == ' ' || c == '\n' || c == '\r';
}

/* These never join with a neighbour, and the preprocessor writes a space beside them only at a line break. */
static bool stands_alone(char c) {
    return c == ';' || c == ',' || c == '(' || c == ')' || c == '[' || c == ']' || c == '\n';
}

static bool starts_with(kiln_span line, const char *prefix) {
    return line.size >= strlen(prefix) && memcmp(line.data, prefix, strlen(prefix)) == 0;
}

/* With its quotes. Where one is not closed on its line, or may be a raw string, all the rest is taken. */
static size_t size_of_quote(const char *start, const char *at, const char *end) {
    if (at > start && at[-1] == 'R')
        return (size_t)(end - at);
    for (const char *c = at + 1; c < end && *c != '\n'; c += *c == '\\' ? 2 : 1)
        if (*c == *at)
            return (size_t)(c + 1 - at);
    return (size_t)(end - at);
}

kiln_digest kiln_digest_tokens(kiln_span text, bool keeps_escapes, uint64_t *token_bytes) {
    kiln_buffer tokens = {0};
    char *start = kiln_buffer_extend(&tokens, text.size + 1), *out = start;
    const char *end = text.data + text.size;
    bool after_gap = false;
    for (const char *at = text.data; at < end;) {
        if (is_blank(*at)) {
            after_gap = true;
            at++;
            continue;
        }
        size_t size = 1;
        if (*at == '#') {
            const char *line_end = memchr(at, '\n', (size_t)(end - at));
            kiln_span line = {at, (size_t)((line_end ? line_end + 1 : end) - at)};
            if (starts_with(line, "#line ")) {
                after_gap = true;
                at += line.size;
                continue;
            }
            size = line.size;
        } else if (keeps_escapes && (*at == '"' || *at == '\'')) {
            size = size_of_quote(text.data, at, end);
        } else if (*at == '"') {
            /* Strings come out with their escapes undone, so where one ends cannot be known. */
            size = (size_t)(end - at);
        }
        if (after_gap && out > start && !stands_alone(out[-1]) && !stands_alone(*at))
            *out++ = ' ';
        after_gap = false;
        memcpy(out, at, size);
        out += size;
        at += size;
    }
    *token_bytes = (uint64_t)(out - start);
    kiln_digest digest = kiln_digest_of((kiln_span){start, (size_t)(out - start)});
    kiln_buffer_free(&tokens);
    return digest;
}
