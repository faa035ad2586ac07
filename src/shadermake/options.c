#include "shadermake/options.h"

#include "core/text.h"

kiln_command_line kiln_shadermake_command_line(const kiln_shadermake_option *options, size_t count) {
    kiln_command_line line = {.is_lenient = true, .error_id = "shadermake.option"};
    for (size_t i = 0; i < count; i++)
        KILN_PUSH(line.known, &options[i].option);
    return line;
}

kiln_result kiln_shadermake_parse(kiln_command_line *line, const char *const *words, size_t count,
                                  kiln_text_list *operands) {
    KILN_TRY(kiln_command_line_parse(line, words, count, operands));
    for (size_t i = 0; i < line->given.count; i++) {
        const kiln_shadermake_option *it = (const kiln_shadermake_option *)line->given.items[i].option;
        const char *value = line->given.items[i].value;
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
            return KILN_FAIL(line->reporter, KILN_ERROR_ARGUMENT, line->error_id, line->where,
                             "%s needs a whole number, not '%s'", it->option.name, value);
    }
    return KILN_OK;
}

bool kiln_is_shader_model(const char *text) {
    size_t major = strspn(text, "0123456789"), minor = text[major] == '_' ? strspn(text + major + 1, "0123456789") : 0;
    return major >= 1 && major <= 4 && minor >= 1 && minor <= 4 && !text[major + 1 + minor];
}
