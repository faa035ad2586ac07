/* Small text helpers that ignore the locale and allocate nothing. */
#ifndef KILN_CORE_TEXT_H
#define KILN_CORE_TEXT_H

#include "core/cursor.h"

static inline bool kiln_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool kiln_is_word_char(char c) {
    return kiln_is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* The letters, digits and underscores that `text` starts with. */
static inline kiln_span kiln_word_at(const char *text) {
    kiln_span word = {text, 0};
    while (kiln_is_word_char(text[word.size]))
        word.size++;
    return word;
}

static inline char kiln_to_lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c);
}

static inline char kiln_to_upper(char c) {
    return (char)(c >= 'a' && c <= 'z' ? c - ('a' - 'A') : c);
}

static inline bool kiln_text_equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool kiln_text_equal_any_case(const char *a, const char *b);
bool kiln_starts_with(const char *text, const char *prefix);
bool kiln_ends_with(const char *text, const char *suffix);
bool kiln_has_null_text(const char *const *texts, size_t count);
bool kiln_is_identifier(const char *text);
/* `*` matches any run of characters, slashes too, and `?` matches one byte. */
bool kiln_glob_match(const char *pattern, const char *text);
bool kiln_glob_match_any(const char *const *patterns, size_t count, const char *text);
/* The last line that is not blank, without the space after it. */
kiln_span kiln_last_line(const char *text);
/* Writes 2 * size digits and a NUL. */
void kiln_to_hex(char *out, const void *bytes, size_t size);
/* "" for one, "s" otherwise. */
const char *kiln_plural(uint64_t count);

/* Finds what a mistyped word was meant to be: set `word`, offer every candidate, then ask for the hint. */
typedef struct kiln_nearest {
    const char *word;
    const char *best;
    size_t distance;
    char hint[160];
} kiln_nearest;

void kiln_nearest_offer(kiln_nearest *nearest, const char *candidate);
/* "; did you mean 'x'?" for a near candidate, "; the nearest is 'x'" for a far one, "" for none. */
const char *kiln_nearest_hint(kiln_nearest *nearest);

#endif
