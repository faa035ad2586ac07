#include "pipeline/compiler/worker/tokens.h"

#include "core/table.h"
#include "core/text.h"

static const char keyword[] = "pragma";

static const char *skip_string(const char *at) {
    for (at++; *at && *at != '\n' && *at != '"'; at++)
        if (at[0] == '\\' && at[1])
            at++;
    return at + (*at == '"');
}

/* Appends the words from `at` to the end of the directive, each after a space. Strings never reach the compiler. */
static void read_words(const char *at, kiln_buffer *words) {
    bool is_in_word = false;
    while (*at && *at != '\n' && !kiln_starts_with(at, "//")) {
        if (kiln_starts_with(at, "\\\n")) {
            at += 2;
            continue;
        }
        bool starts_word = !is_in_word && kiln_is_word_char(*at);
        is_in_word = kiln_is_word_char(*at);
        if (starts_word)
            kiln_buffer_add_char(words, ' ');
        if (is_in_word) {
            kiln_buffer_add_char(words, *at++);
        } else if (kiln_starts_with(at, "/*")) {
            const char *close = strstr(at + 2, "*/");
            at = close ? close + 2 : "";
        } else {
            at = *at == '"' ? skip_string(at) : at + 1;
        }
    }
}

static kiln_span letters_of(kiln_span text, kiln_buffer *letters) {
    kiln_buffer_truncate(letters, 0);
    for (size_t i = 0; i < text.size; i++)
        if (kiln_is_word_char(text.data[i]))
            kiln_buffer_add_char(letters, text.data[i]);
    return kiln_buffer_span(letters);
}

/* Maps the letters of all that could be a pragma to its words, or to null where they are parted in two ways. */
static void add_spellings(const char *source, kiln_table *spellings) {
    kiln_buffer words = {0}, letters = {0};
    for (const char *at = source; (at = strstr(at, keyword));) {
        at += strlen(keyword);
        kiln_buffer_truncate(&words, 0);
        read_words(at, &words);
        bool is_new;
        kiln_table_entry *entry = kiln_table_insert(spellings, letters_of(kiln_buffer_span(&words), &letters), &is_new);
        if (is_new)
            entry->pointer = kiln_arena_text(&spellings->keys, kiln_buffer_text(&words));
        else if (entry->pointer && !kiln_text_equal(entry->pointer, kiln_buffer_text(&words)))
            entry->pointer = NULL;
    }
    kiln_buffer_free(&words);
    kiln_buffer_free(&letters);
}

bool kiln_key_add_pragmas(kiln_key *key, kiln_span preprocessed, const kiln_span *sources, size_t source_count) {
    kiln_table spellings = {0};
    kiln_buffer letters = {0};
    bool is_known = true;
    const char *end = preprocessed.data + preprocessed.size;
    for (const char *at = preprocessed.data; is_known && (at = memchr(at, '#', (size_t)(end - at)));) {
        at++;
        if ((size_t)(end - at) < strlen(keyword) || memcmp(at, keyword, strlen(keyword)) != 0)
            continue;
        at += strlen(keyword);
        bool is_first = !spellings.count;
        for (size_t i = 0; is_first && i < source_count; i++)
            add_spellings(sources[i].data, &spellings);
        const char *newline = memchr(at, '\n', (size_t)(end - at));
        kiln_span line = {at, (size_t)((newline ? newline : end) - at)};
        const kiln_table_entry *spelling = kiln_table_find(&spellings, letters_of(line, &letters));
        is_known = spelling && spelling->pointer;
        if (is_known)
            kiln_key_add_text(key, "pragma", spelling->pointer);
    }
    kiln_buffer_free(&letters);
    kiln_table_free(&spellings);
    return is_known;
}
