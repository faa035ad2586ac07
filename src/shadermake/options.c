#include "shadermake/options.h"

#include "core/text.h"

typedef struct parser {
    const kiln_shadermake_option *options;
    size_t option_count;
    const char *const *words;
    size_t word_count, at;
    kiln_location where;
    const kiln_reporter *reporter;
} parser;

#define FAIL(p, ...) \
    (KILN_FAIL((p)->reporter, KILN_ERROR_INPUT, "shadermake.option", (p)->where, __VA_ARGS__) == KILN_OK)

static bool take_value(parser *p, const kiln_shadermake_option *option, const char *attached) {
    if (!attached && p->at + 1 == p->word_count)
        return FAIL(p, "--%s needs a value", option->name);
    const char *value = attached ? attached : p->words[++p->at];
    char *end;
    if (option->kind == KILN_SHADERMAKE_TEXT) {
        *(const char **)option->value = value;
    } else if (option->kind == KILN_SHADERMAKE_LIST) {
        KILN_PUSH(*(kiln_text_list *)option->value, value);
    } else {
        *(long *)option->value = strtol(value, &end, 0);
        if (*end)
            return FAIL(p, "--%s needs a whole number, not '%s'", option->name, value);
    }
    return true;
}

static bool read_long(parser *p, const char *word) {
    kiln_span name = {word, strcspn(word, "=")};
    kiln_nearest nearest = {.word = word};
    for (const kiln_shadermake_option *option = p->options; option < p->options + p->option_count; option++) {
        bool is_named = kiln_span_equal(name, kiln_span_of(option->name));
        if (option->kind != KILN_SHADERMAKE_SWITCH && is_named)
            return take_value(p, option, word[name.size] ? word + name.size + 1 : NULL);
        if (option->kind == KILN_SHADERMAKE_SWITCH &&
            (is_named || (kiln_starts_with(word, "no-") && kiln_text_equal(word + 3, option->name)))) {
            *(bool *)option->value = is_named;
            return true;
        }
        kiln_nearest_offer(&nearest, option->name);
    }
    return FAIL(p, "unknown option '--%s'%s", word, kiln_nearest_hint(&nearest));
}

static bool read_letters(parser *p, const char *letters) {
    for (; *letters; letters++) {
        const kiln_shadermake_option *option = p->options;
        while (option < p->options + p->option_count && option->letter != *letters)
            option++;
        if (option == p->options + p->option_count)
            return FAIL(p, "unknown option '-%c'", *letters);
        if (option->kind != KILN_SHADERMAKE_SWITCH)
            return take_value(p, option, letters[1] ? letters + 1 : NULL);
        *(bool *)option->value = true;
    }
    return true;
}

bool kiln_shadermake_parse(const kiln_shadermake_option *options, size_t option_count, const char *const *words,
                           size_t word_count, kiln_text_list *operands, kiln_location where,
                           const kiln_reporter *reporter) {
    parser p = {options, option_count, words, word_count, 0, where, reporter};
    for (bool ended = false; p.at < word_count; p.at++) {
        const char *word = words[p.at];
        if (ended || word[0] != '-' || !word[1])
            KILN_PUSH(*operands, word);
        else if (kiln_text_equal(word, "--"))
            ended = true;
        else if (!(word[1] == '-' ? read_long(&p, word + 2) : read_letters(&p, word + 1)))
            return false;
    }
    return true;
}

bool kiln_is_shader_model(const char *text) {
    size_t major = strspn(text, "0123456789"), minor = text[major] == '_' ? strspn(text + major + 1, "0123456789") : 0;
    return major >= 1 && major <= 4 && minor >= 1 && minor <= 4 && !text[major + 1 + minor];
}
