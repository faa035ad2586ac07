/* Layout files, and the other lines that people type: launchers' commands and sizes. What is written must read back. */
#include "fuzz.h"

#include "content/store/store.h"
#include "core/text.h"
#include "core/words.h"
#include "pipeline/layout/layout.h"

static bool try_layout(kiln_span text) {
    static const kiln_layout_family families[] = {
        {"a", NULL, 10}, {"b", NULL, 500}, {"dlc/c", NULL, 7}, {"#d: e ", NULL, 1}, {"f", NULL, 90}};
    kiln_layout_desc desc = {.families = families,
                             .family_count = KILN_COUNT(families),
                             .count = text.size % 2 ? 3 : 0,
                             .size = 100,
                             .rules = &(kiln_layout_rule){"dlc", "extra"},
                             .rule_count = 1,
                             .text = text,
                             .partial = text.size % 3};
    kiln_layout first, second = {0};
    bool assigned = fuzz_verdict(!kiln_layout_assign(&desc, &fuzz_reporter, &first));
    if (assigned && first.changed) {
        desc.text = kiln_buffer_span(&first.text);
        FUZZ_CHECK(fuzz_verdict(!kiln_layout_assign(&desc, &fuzz_reporter, &second)) && !second.changed);
        for (size_t i = 0; i < KILN_COUNT(families); i++)
            FUZZ_CHECK(kiln_text_equal(first.chunks[first.chunk_of[i]], second.chunks[second.chunk_of[i]]));
    }
    kiln_layout_free(&first);
    kiln_layout_free(&second);
    return assigned;
}

static bool try_words(const char *line) {
    kiln_arena arena = {0};
    kiln_text_list words = {0}, again = {0};
    bool closed = kiln_words_split(line, KILN_QUOTING_SHELL, &arena, &words);
    if (closed) {
        FUZZ_CHECK(
            kiln_words_split(kiln_words_quote(words.items, words.count, &arena), KILN_QUOTING_SHELL, &arena, &again));
        FUZZ_CHECK(again.count == words.count);
        for (size_t i = 0; i < words.count; i++)
            FUZZ_CHECK(kiln_text_equal(words.items[i], again.items[i]));
    }
    free(words.items);
    free(again.items);
    kiln_arena_free(&arena);
    return closed;
}

bool fuzz_typed_lines(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    uint64_t bytes;
    bool accepted = try_layout((kiln_span){(const char *)data, size});
    accepted |= try_words(text) && !strchr(text, ':');
    FUZZ_CHECK(!kiln_parse_size(text, &bytes) || bytes);
    free(text);
    return accepted;
}
