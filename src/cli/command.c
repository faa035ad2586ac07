#include "cli/command.h"

#include "content/store/store.h"
#include "core/text.h"
#include "system/path.h"

#include <stdio.h>

static kiln_exit point_to_help(const kiln_command *command) {
    fprintf(stderr, "usage: kiln %s %s (see `kiln %s --help`)\n", command->name, command->operands, command->name);
    return KILN_EXIT_USAGE;
}

kiln_exit kiln_usage_error(const kiln_arguments *arguments, const char *format, ...) {
    kiln_reporter reporter = kiln_stderr_reporter();
    va_list list;
    va_start(list, format);
    kiln_report_list(&reporter, KILN_SEVERITY_ERROR, "usage", KILN_NOWHERE, format, list);
    va_end(list);
    return point_to_help(arguments->command);
}

static kiln_option_parser options_of(const kiln_command *command) {
    kiln_option_parser parser = {.error_id = "usage"};
    for (size_t i = 0; i < KILN_OPTION_TABLES && command->options[i]; i++)
        for (const kiln_option *option = command->options[i]; option->name; option++)
            KILN_PUSH(parser.known, option);
    return parser;
}

void kiln_command_help(const kiln_command *command) {
    printf("usage: kiln %s %s\n\n%s.\n", command->name, command->operands, command->summary);
    if (command->options[0])
        puts("\noptions:");
    kiln_option_parser parser = options_of(command);
    kiln_option_parser_print_help(&parser, 26);
    kiln_option_parser_free(&parser);
    printf("\nexamples:\n%s", command->examples);
}

static kiln_exit parse(kiln_arguments *arguments, int count, char **words) {
    const kiln_command *command = arguments->command;
    kiln_text_list *operands = &arguments->operands;
    kiln_option_parser *parser = &arguments->parser;
    if (kiln_option_parser_read(parser, (const char *const *)words, (size_t)count, operands))
        return point_to_help(command);
    for (size_t i = 0; i < operands->count; i++)
        operands->items[i] = kiln_path_expand_home(&arguments->arena, operands->items[i]);
    for (size_t i = 0; i < parser->given.count; i++)
        parser->given.items[i].value = kiln_path_expand_home(&arguments->arena, parser->given.items[i].value);
    if (operands->count < command->fewest_operands)
        return kiln_usage_error(arguments, "too few arguments");
    if (operands->count > command->most_operands)
        return kiln_usage_error(arguments, "unexpected argument '%s'", operands->items[command->most_operands]);
    return KILN_EXIT_DONE;
}

kiln_exit kiln_command_run(const kiln_command *command, int count, char **words) {
    for (int i = 0; i < count && !kiln_text_equal(words[i], "--"); i++) {
        if (kiln_text_equal(words[i], "--help") || kiln_text_equal(words[i], "-h")) {
            kiln_command_help(command);
            return KILN_EXIT_DONE;
        }
    }
    kiln_expand_home_in_variables();
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_arguments arguments = {.command = command, .parser = options_of(command)};
    arguments.parser.reporter = &reporter;
    kiln_exit status = parse(&arguments, count, words);
    if (!status)
        status = command->run(&arguments);
    free(arguments.operands.items);
    kiln_option_parser_free(&arguments.parser);
    kiln_arena_free(&arguments.arena);
    return status;
}

bool kiln_has_option(const kiln_arguments *arguments, const char *name) {
    for (size_t i = 0; i < arguments->parser.known.count; i++)
        if (kiln_text_equal(arguments->parser.known.items[i]->name, name))
            return true;
    return false;
}

const char *kiln_option_value(const kiln_arguments *arguments, const char *name) {
    KILN_ASSERT(kiln_has_option(arguments, name));
    const kiln_option_parser *parser = &arguments->parser;
    for (size_t i = parser->given.count; i-- > 0;)
        if (kiln_text_equal(parser->given.items[i].option->name, name))
            return parser->given.items[i].value;
    return NULL;
}

const char **kiln_option_values(kiln_arguments *arguments, const char *name, size_t *count) {
    KILN_ASSERT(kiln_has_option(arguments, name));
    const kiln_option_parser *parser = &arguments->parser;
    const char **values = KILN_ARENA_NEW(&arguments->arena, const char *, parser->given.count);
    *count = 0;
    for (size_t i = 0; i < parser->given.count; i++)
        if (kiln_text_equal(parser->given.items[i].option->name, name))
            values[(*count)++] = parser->given.items[i].value;
    return values;
}

bool kiln_option_number(const kiln_arguments *arguments, const char *name, uint32_t most, uint32_t *value) {
    const char *text = kiln_option_value(arguments, name);
    if (!text)
        return true;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!kiln_is_digit(*text) || *end || number < 1 || number > most) {
        kiln_usage_error(arguments, "%s must be a whole number from 1 to %u, not '%s'", name, (unsigned)most, text);
        return false;
    }
    *value = (uint32_t)number;
    return true;
}

bool kiln_option_size(const kiln_arguments *arguments, const char *name, uint64_t *value) {
    const char *text = kiln_option_value(arguments, name);
    if (!text || kiln_parse_size(text, value))
        return true;
    kiln_usage_error(arguments, "%s must be a size such as 500M or 5G, not '%s'", name, text);
    return false;
}

kiln_axis_value *kiln_split_pairs(kiln_arguments *arguments, const char *const *words, size_t count) {
    kiln_axis_value *pairs = KILN_ARENA_NEW(&arguments->arena, kiln_axis_value, count + 1);
    for (size_t i = 0; i < count; i++) {
        size_t length = strcspn(words[i], "=");
        if (!length || !words[i][length]) {
            kiln_usage_error(arguments, "'%s' must be written NAME=VALUE", words[i]);
            return NULL;
        }
        pairs[i] = (kiln_axis_value){kiln_arena_copy(&arguments->arena, words[i], length), words[i] + length + 1};
    }
    return pairs;
}
