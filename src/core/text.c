#include "core/text.h"

#include <stdio.h>

enum {
    LONGEST_COMPARED = 127
};

bool kiln_text_equal_any_case(const char *a, const char *b) {
    for (; *a && kiln_to_lower(*a) == kiln_to_lower(*b); a++)
        b++;
    return !*a && !*b;
}

bool kiln_starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool kiln_ends_with(const char *text, const char *suffix) {
    size_t text_size = strlen(text), suffix_size = strlen(suffix);
    return text_size >= suffix_size && kiln_text_equal(text + text_size - suffix_size, suffix);
}

bool kiln_is_identifier(const char *text) {
    return *text && !kiln_is_digit(*text) && !text[kiln_word_at(text).size];
}

bool kiln_glob_match(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = text;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == '?' || *pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

kiln_span kiln_last_line(const char *text) {
    size_t end = strlen(text);
    while (end && (unsigned char)text[end - 1] <= ' ')
        end--;
    size_t start = end;
    while (start && text[start - 1] != '\n')
        start--;
    return (kiln_span){text + start, end - start};
}

void kiln_to_hex(char *out, const void *bytes, size_t size) {
    for (const unsigned char *byte = bytes; size--; byte++) {
        *out++ = "0123456789abcdef"[*byte >> 4];
        *out++ = "0123456789abcdef"[*byte & 15];
    }
    *out = '\0';
}

const char *kiln_plural(uint64_t count) {
    return count == 1 ? "" : "s";
}

/* Edits, with a swap of neighbours counting as one and letter case as none. */
static size_t edit_distance(const char *a, const char *b) {
    size_t a_size = KILN_MIN(strlen(a), (size_t)LONGEST_COMPARED);
    size_t b_size = KILN_MIN(strlen(b), (size_t)LONGEST_COMPARED);
    size_t rows[3][LONGEST_COMPARED + 1] = {{0}};
    for (size_t j = 0; j <= b_size; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_size; i++) {
        size_t *row = rows[i % 3], *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_size; j++) {
            size_t best = above[j - 1] + (kiln_to_lower(a[i - 1]) != kiln_to_lower(b[j - 1]));
            best = KILN_MIN(best, KILN_MIN(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = KILN_MIN(best, two_above[j - 2] + 1);
            row[j] = best;
        }
    }
    return rows[a_size % 3][b_size];
}

void kiln_nearest_offer(kiln_nearest *nearest, const char *candidate) {
    size_t distance = edit_distance(nearest->word, candidate);
    if (!nearest->best || distance < nearest->distance) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

const char *kiln_nearest_hint(kiln_nearest *nearest) {
    if (!nearest->best)
        return "";
    bool close = nearest->distance <= 1 + strlen(nearest->word) / 3;
    snprintf(nearest->hint, sizeof nearest->hint, close ? "; did you mean '%.120s'?" : "; the nearest is '%.120s'",
             nearest->best);
    return nearest->hint;
}

bool kiln_has_null_text(const char *const *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!texts || !texts[i])
            return true;
    return false;
}

bool kiln_glob_match_any(const char *const *patterns, size_t count, const char *text) {
    for (size_t i = 0; i < count; i++)
        if (kiln_glob_match(patterns[i], text))
            return true;
    return false;
}
