#include "cli/command.h"

#include "content/store/store.h"
#include "core/text.h"
#include "system/path.h"

#include <stdio.h>

kiln_exit kiln_usage_error(const kiln_arguments *arguments, const char *format, ...) {
    kiln_reporter reporter = kiln_stderr_reporter();
    va_list list;
    va_start(list, format);
    kiln_report_list(&reporter, KILN_SEVERITY_ERROR, "usage", KILN_NOWHERE, format, list);
    va_end(list);
    const kiln_command *command = arguments->command;
    fprintf(stderr, "usage: kiln %s %s (see `kiln %s --help`)\n", command->name, command->operands, command->name);
    return KILN_EXIT_USAGE;
}

void kiln_command_help(const kiln_command *command) {
    printf("usage: kiln %s %s\n\n%s.\n", command->name, command->operands, command->summary);
    if (command->options[0])
        puts("\noptions:");
    for (size_t i = 0; i < KILN_OPTION_TABLES && command->options[i]; i++) {
        for (const kiln_option *option = command->options[i]; option->help; option++) {
            int width = printf("  %s%s%s %s", option->alias ? option->alias : "", option->alias ? ", " : "",
                               option->name, option->value ? option->value : "");
            printf("%*s%s\n", KILN_MAX(26 - width, 1), "", option->help);
        }
    }
    printf("\nexamples:\n%s", command->examples);
}

/* Accepts "--name", "--name=value", "-n" and "-nvalue". */
static const kiln_option *find_option(const kiln_command *command, const char *word, const char **attached,
                                      kiln_nearest *nearest) {
    for (size_t i = 0; i < KILN_OPTION_TABLES && command->options[i]; i++) {
        for (const kiln_option *option = command->options[i]; option->name; option++) {
            const char *rest = kiln_starts_with(word, option->name) ? word + strlen(option->name) : NULL;
            if (rest && (!*rest || *rest == '=')) {
                *attached = *rest ? rest + 1 : NULL;
                return option;
            }
            rest = option->alias && kiln_starts_with(word, option->alias) ? word + strlen(option->alias) : NULL;
            if (rest && (!*rest || option->value)) {
                *attached = *rest ? rest : NULL;
                return option;
            }
            kiln_nearest_offer(nearest, option->name);
        }
    }
    return NULL;
}

static kiln_exit parse(kiln_arguments *arguments, int count, char **words) {
    const kiln_command *command = arguments->command;
    bool options_ended = false;
    for (int i = 0; i < count; i++) {
        const char *word = words[i], *value = NULL;
        if (options_ended || word[0] != '-' || !word[1]) {
            KILN_PUSH(arguments->operands, kiln_path_expand_home(&arguments->arena, word));
            continue;
        }
        options_ended = kiln_text_equal(word, "--");
        if (options_ended)
            continue;
        kiln_nearest nearest = {.word = word};
        const kiln_option *option = find_option(command, word, &value, &nearest);
        if (!option)
            return kiln_usage_error(arguments, "unknown option '%s'%s", word, kiln_nearest_hint(&nearest));
        if (!option->value && value)
            return kiln_usage_error(arguments, "%s takes no value", option->name);
        if (option->value && !value && i + 1 < count)
            value = words[++i];
        if (option->value && (!value || !*value))
            return kiln_usage_error(arguments, "%s needs a value: %s", option->name, option->value);
        value = value ? kiln_path_expand_home(&arguments->arena, value) : "";
        KILN_PUSH(arguments->options, (kiln_given_option){option->name, value});
    }
    if (arguments->operands.count < command->fewest_operands)
        return kiln_usage_error(arguments, "too few arguments");
    if (arguments->operands.count > command->most_operands)
        return kiln_usage_error(arguments, "unexpected argument '%s'",
                                arguments->operands.items[command->most_operands]);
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
    kiln_arguments arguments = {.command = command};
    kiln_exit status = parse(&arguments, count, words);
    if (!status)
        status = command->run(&arguments);
    free(arguments.operands.items);
    free(arguments.options.items);
    kiln_arena_free(&arguments.arena);
    return status;
}

const char *kiln_option_value(const kiln_arguments *arguments, const char *name) {
    for (size_t i = arguments->options.count; i-- > 0;)
        if (kiln_text_equal(arguments->options.items[i].name, name))
            return arguments->options.items[i].value;
    return NULL;
}

const char **kiln_option_values(kiln_arguments *arguments, const char *name, size_t *count) {
    const char **values = KILN_ARENA_NEW(&arguments->arena, const char *, arguments->options.count);
    *count = 0;
    for (size_t i = 0; i < arguments->options.count; i++)
        if (kiln_text_equal(arguments->options.items[i].name, name))
            values[(*count)++] = arguments->options.items[i].value;
    return values;
}

bool kiln_option_number(const kiln_arguments *arguments, const char *name, uint32_t most, uint32_t *value) {
    const char *text = kiln_option_value(arguments, name);
    if (!text)
        return true;
    char *end;
    unsigned long long number = strtoull(text, &end, 10);
    if (!kiln_is_digit(*text) || *end || number < 1 || number > most)
        return !kiln_usage_error(arguments, "%s must be a whole number from 1 to %u, not '%s'", name, (unsigned)most,
                                 text);
    *value = (uint32_t)number;
    return true;
}

bool kiln_option_size(const kiln_arguments *arguments, const char *name, uint64_t *value) {
    const char *text = kiln_option_value(arguments, name);
    return !text || kiln_parse_size(text, value) ||
           !kiln_usage_error(arguments, "%s must be a size such as 500M or 5G, not '%s'", name, text);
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
