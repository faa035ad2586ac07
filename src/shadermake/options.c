#include "shadermake/config.h"

kiln_option_parser kiln_shadermake_parser(const kiln_shadermake_option *options, size_t count) {
    kiln_option_parser parser = {.is_lenient = true, .error_id = "shadermake.option"};
    for (size_t i = 0; i < count; i++)
        KILN_PUSH(parser.known, &options[i].option);
    return parser;
}

kiln_result kiln_shadermake_parse(kiln_option_parser *parser, const char *const *words, size_t count,
                                  kiln_text_list *operands) {
    KILN_TRY(kiln_option_parser_read(parser, words, count, operands));
    for (size_t i = 0; i < parser->given.count; i++) {
        const kiln_shadermake_option *it = (const kiln_shadermake_option *)parser->given.items[i].option;
        const char *value = parser->given.items[i].value;
        char *end = NULL;
        if (it->flag)
            *it->flag = value != NULL;
        else if (it->text)
            *it->text = value;
        else if (it->list)
            KILN_PUSH(*it->list, value);
        else if (it->number)
            *it->number = strtol(value, &end, 0);
        if (end && *end)
            return KILN_FAIL(parser->reporter, KILN_ERROR_ARGUMENT, parser->error_id, parser->where,
                             "%s needs a whole number, not '%s'", it->option.name, value);
    }
    return KILN_OK;
}

bool kiln_is_shader_model(const char *text) {
    size_t major = strspn(text, "0123456789"), minor = text[major] == '_' ? strspn(text + major + 1, "0123456789") : 0;
    return major >= 1 && major <= 4 && minor >= 1 && minor <= 4 && !text[major + 1 + minor];
}
