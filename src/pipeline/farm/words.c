#include "pipeline/farm/words.h"

#include "core/text.h"

static const char *keep(kiln_buffer *text, kiln_arena *arena) {
    const char *kept = kiln_arena_text(arena, kiln_buffer_text(text));
    kiln_buffer_free(text);
    return kept;
}

bool kiln_words_split(const char *line, kiln_arena *arena, kiln_text_list *words) {
    char quote = 0;
    for (const char *at = line; *(at += strspn(at, " \t\r\n"));) {
        kiln_buffer word = {0};
        for (; *at && (quote || !strchr(" \t\r\n", *at)); at++) {
            if (*at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`", at[1]))))
                kiln_buffer_add_char(&word, *++at);
            else if (quote ? *at == quote : *at == '\'' || *at == '"')
                quote = (char)(quote ? 0 : *at);
            else
                kiln_buffer_add_char(&word, *at);
        }
        KILN_PUSH(*words, keep(&word, arena));
    }
    return !quote;
}

const char *kiln_words_quote(const char *const *words, size_t count, kiln_arena *arena) {
    kiln_buffer line = {0};
    for (size_t i = 0; i < count; i++)
        kiln_buffer_format(&line, "%s'%s'", i ? " " : "",
                           kiln_word_replace(words[i], &(kiln_replacement){"'", "'\\''"}, 1, arena));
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
