/* Command lines as lists of words. */
#ifndef KILN_FARM_WORDS_H
#define KILN_FARM_WORDS_H

#include "system/file.h"

/* Splits at spaces, with a shell's quotes and backslashes and nothing else of it. False if a quote is left open. */
bool kiln_words_split(const char *line, kiln_arena *arena, kiln_text_list *words);
/* One text that a POSIX shell reads back as these words. */
const char *kiln_words_quote(const char *const *words, size_t count, kiln_arena *arena);

typedef struct kiln_replacement {
    const char *from, *to;
} kiln_replacement;

/* In one pass, so that what was put in stays as it is. The longest match wins. */
const char *kiln_word_replace(const char *word, const kiln_replacement *replacements, size_t count, kiln_arena *arena);

#endif
