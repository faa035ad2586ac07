#include "core/words.h"

#include "core/text.h"

#define SPACES " \t\r\n"

static const char *keep(kiln_buffer *text, kiln_arena *arena) {
    const char *kept = kiln_arena_text(arena, kiln_buffer_text(text));
    kiln_buffer_free(text);
    return kept;
}

/* A shell drops every backslash outside quotes. One before the start of a name is far more likely a Windows path's. */
static bool is_escaped(char next, char quote) {
    if (quote)
        return quote == '"' && strchr("\"\\$`", next);
    return !kiln_is_word_char(next) && next != '.' && (unsigned char)next < 0x80;
}

bool kiln_words_split(const char *line, kiln_quoting quoting, kiln_arena *arena, kiln_text_list *words) {
    bool is_shell = quoting == KILN_QUOTING_SHELL;
    char quote = 0;
    for (const char *at = line; *(at += strspn(at, SPACES));) {
        kiln_buffer word = {0};
        for (; *at && (quote || !strchr(SPACES, *at)); at++) {
            if (*at == quote)
                quote = 0;
            else if (!quote && (*at == '"' || (is_shell && *at == '\'')))
                quote = *at;
            else if (is_shell && *at == '\\' && at[1] && is_escaped(at[1], quote))
                kiln_buffer_add_char(&word, *++at);
            else
                kiln_buffer_add_char(&word, *at);
        }
        KILN_PUSH(*words, keep(&word, arena));
    }
    return !quote;
}

void kiln_add_shell_word(kiln_buffer *line, const char *word) {
    bool is_plain = *word;
    for (const char *c = word; *c; c++)
        is_plain &= kiln_is_word_char(*c) || strchr("-+=.,/:@", *c);
    if (line->size)
        kiln_buffer_add_char(line, ' ');
    if (is_plain) {
        kiln_buffer_add_text(line, word);
        return;
    }
    kiln_buffer_add_char(line, '\'');
    for (; *word; word++)
        kiln_buffer_add(line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    kiln_buffer_add_char(line, '\'');
}

const char *kiln_words_quote(const char *const *words, size_t count, kiln_arena *arena) {
    kiln_buffer line = {0};
    for (size_t i = 0; i < count; i++)
        kiln_add_shell_word(&line, words[i]);
    return keep(&line, arena);
}

const char *kiln_word_replace(const char *word, const kiln_replacement *replacements, size_t count, kiln_arena *arena) {
    kiln_buffer text = {0};
    while (*word) {
        const kiln_replacement *best = NULL;
        for (const kiln_replacement *r = replacements; r < replacements + count; r++)
            if (kiln_starts_with(word, r->from) && strlen(r->from) > (best ? strlen(best->from) : 0))
                best = r;
        if (best)
            kiln_buffer_add_text(&text, best->to);
        else
            kiln_buffer_add_char(&text, *word);
        word += best ? strlen(best->from) : 1;
    }
    return keep(&text, arena);
}
