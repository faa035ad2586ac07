#include "core/options.h"

#include "core/text.h"

#include <stdio.h>

#define FAIL(parser, ...) \
    KILN_FAIL((parser)->reporter, KILN_ERROR_ARGUMENT, (parser)->error_id, (parser)->where, __VA_ARGS__)

typedef struct word_queue {
    const char *const *next, *const *end;
} word_queue;

/* By its name without "--", or else by its letter. */
static const kiln_option *find(const kiln_option_parser *parser, kiln_span name, char letter) {
    for (size_t i = 0; i < parser->known.count; i++) {
        const kiln_option *option = parser->known.items[i];
        if (letter ? option->alias && option->alias[1] == letter : kiln_span_is(name, option->name + 2))
            return option;
    }
    return NULL;
}

static kiln_result fail_unknown(const kiln_option_parser *parser, const char *word) {
    kiln_nearest nearest = {.word = word};
    for (size_t i = 0; i < parser->known.count; i++)
        kiln_nearest_offer(&nearest, parser->known.items[i]->name);
    return FAIL(parser, "unknown option '%s'%s", word, kiln_nearest_hint(&nearest));
}

/* `value` is what was attached to the option, or null. */
static kiln_result add(kiln_option_parser *parser, const kiln_option *option, const char *value, word_queue *words) {
    if (!option->value && value && !parser->is_lenient)
        return FAIL(parser, "%s takes no value", option->name);
    if (option->value && !value && words->next < words->end)
        value = *words->next++;
    if (option->value && (!value || (!*value && !parser->is_lenient)))
        return FAIL(parser, "%s needs a value: %s", option->name, option->value);
    KILN_PUSH(parser->given, (kiln_given_option){option, option->value ? value : ""});
    return KILN_OK;
}

static kiln_result read_name(kiln_option_parser *parser, const char *word, word_queue *words) {
    kiln_span name = {word + 2, strcspn(word + 2, "=")};
    const kiln_option *option = find(parser, name, 0);
    if (option)
        return add(parser, option, name.data[name.size] ? name.data + name.size + 1 : NULL, words);
    if (parser->is_lenient && kiln_starts_with(word, "--no-"))
        option = find(parser, kiln_span_of(word + strlen("--no-")), 0);
    if (!option || option->value)
        return fail_unknown(parser, word);
    KILN_PUSH(parser->given, (kiln_given_option){option, NULL});
    return KILN_OK;
}

static kiln_result read_letters(kiln_option_parser *parser, const char *word, word_queue *words) {
    for (const char *letter = word + 1; *letter; letter++) {
        const kiln_option *option = find(parser, (kiln_span){0}, *letter);
        if (!option)
            return fail_unknown(parser, word);
        if (option->value)
            return add(parser, option, letter[1] ? letter + 1 : NULL, words);
        KILN_PUSH(parser->given, (kiln_given_option){option, ""});
    }
    return KILN_OK;
}

kiln_result kiln_option_parser_read(kiln_option_parser *parser, const char *const *words, size_t count,
                                    kiln_text_list *operands) {
    word_queue queue = {words, words + count};
    bool options_ended = false;
    while (queue.next < queue.end) {
        const char *word = *queue.next++;
        if (options_ended || word[0] != '-' || !word[1])
            KILN_PUSH(*operands, word);
        else if (kiln_text_equal(word, "--"))
            options_ended = true;
        else
            KILN_TRY(word[1] == '-' ? read_name(parser, word, &queue) : read_letters(parser, word, &queue));
    }
    return KILN_OK;
}

void kiln_option_parser_print_help(const kiln_option_parser *parser, int column) {
    for (size_t i = 0; i < parser->known.count; i++) {
        const kiln_option *option = parser->known.items[i];
        if (!option->help)
            continue;
        int width = printf("  %s%s%s %s", option->alias ? option->alias : "", option->alias ? ", " : "", option->name,
                           option->value ? option->value : "");
        printf("%*s%s\n", KILN_MAX(column - width, 1), "", option->help);
    }
}

void kiln_option_parser_free(kiln_option_parser *parser) {
    free(parser->known.items);
    free(parser->given.items);
}
