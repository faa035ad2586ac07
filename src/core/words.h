/* Command lines as lists of words. */
#ifndef KILN_CORE_WORDS_H
#define KILN_CORE_WORDS_H

#include "core/buffer.h"
#include "core/memory.h"

typedef enum kiln_quoting {
    /* A shell's quotes and backslashes, and nothing else of it. A backslash stays before a letter, a digit, '_' or '.'.
     */
    KILN_QUOTING_SHELL,
    KILN_QUOTING_DOUBLE_ONLY,
} kiln_quoting;

/* Splits at spaces. False if a quote is left open. */
bool kiln_words_split(const char *line, kiln_quoting quoting, kiln_arena *arena, kiln_text_list *words);
/* Appends a space if need be, and the word, in quotes if need be. */
void kiln_add_shell_word(kiln_buffer *line, const char *word);
/* One text that a POSIX shell reads back as these words. */
const char *kiln_words_quote(const char *const *words, size_t count, kiln_arena *arena);

typedef struct kiln_replacement {
    const char *from, *to;
} kiln_replacement;

/* In one pass, so that what was put in stays as it is. The longest match wins. */
const char *kiln_word_replace(const char *word, const kiln_replacement *replacements, size_t count, kiln_arena *arena);

#endif
