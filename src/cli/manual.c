/* The man page and shell completion, made from the tables that --help is made from. */
#include "cli/command.h"
#include "core/text.h"

#include <stdio.h>

static void print_roff(const char *text) {
    for (const char *c = text; *c; c++) {
        if ((c == text || c[-1] == '\n') && (*c == '.' || *c == '\''))
            fputs("\\&", stdout);
        if (*c == '-' || *c == '\\' || *c == '\'')
            fputs(*c == '-' ? "\\-" : *c == '\\' ? "\\e" : "\\(aq", stdout);
        else
            putchar(*c);
    }
}

static void print_manual_option(const kiln_option *option) {
    kiln_buffer text = {0};
    kiln_buffer_format(&text, "%s%s%s %s\n%s.\n", option->alias ? option->alias : "", option->alias ? ", " : "",
                       option->name, option->value ? option->value : "", option->help);
    puts(".TP");
    print_roff(text.data);
    kiln_buffer_free(&text);
}

static void each_option(const kiln_command *command, void (*print)(const kiln_option *option)) {
    for (size_t i = 0; i < KILN_OPTION_TABLES && command->options[i]; i++)
        for (const kiln_option *option = command->options[i]; option->help; option++)
            print(option);
}

static void print_manual(void) {
    puts(".TH KILN 1 \"\" \"Kiln " KILN_VERSION
         "\"\n.SH NAME\nkiln \\- build shaders and materials into a library that a game loads\n"
         ".SH SYNOPSIS\n.B kiln\n.I COMMAND\n\\&...\n.SH COMMANDS");
    for (const kiln_command *const *command = kiln_commands; *command; command++) {
        printf(".SS kiln %s ", (*command)->name);
        print_roff((*command)->operands);
        putchar('\n');
        print_roff((*command)->summary);
        puts(".");
        each_option(*command, print_manual_option);
        puts(".PP\n.EX");
        print_roff((*command)->examples);
        puts(".EE");
    }
    puts(".SH EXIT STATUS\n0 when done, 1 when the work failed, 2 for wrong usage.\n.SH ENVIRONMENT\n"
         ".TP\nKILN_CACHE, KILN_CACHE_SIZE\nThe local cache and its limit.\n"
         ".TP\nKILN_GLSLC, KILN_SLANGC, KILN_DXC, KILN_FXC\nWhere those compilers are, if not on the PATH.\n"
         ".TP\nKILN_WORKER\nWhere kiln\\-compiler is, if not beside kiln.\n"
         ".SH SEE ALSO\nThe manual in share/doc/kiln, and\n.BR \"kiln\\-shadermake \\-\\-help\" .");
}

static void print_option_name(const kiln_option *option) {
    printf(" %s", option->name);
}

/* zsh reads bash's completions too. Whatever is no option falls back to file names. */
static void print_completion(bool for_zsh) {
    if (for_zsh)
        puts("autoload -U +X bashcompinit && bashcompinit");
    fputs("_kiln() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    if [ \"$COMP_CWORD\" -eq 1 ]; then\n        "
          "words='",
          stdout);
    for (const kiln_command *const *command = kiln_commands; *command; command++)
        printf("%s ", (*command)->name);
    puts("help'\n    else\n        case ${COMP_WORDS[1]}:$COMP_CWORD:$word in");
    for (const kiln_command *const *command = kiln_commands; *command; command++) {
        printf("        %s:*:-*) words='--help", (*command)->name);
        each_option(*command, print_option_name);
        puts("' ;;");
        /* Operands that start in lower case are verbs, as in "stats|prune|clear". */
        const char *verbs = (*command)->operands;
        size_t length = strspn(verbs, "abcdefghijklmnopqrstuvwxyz|");
        if (!length || verbs[length] == ':')
            continue;
        printf("        %s:2:*) words='", (*command)->name);
        for (size_t i = 0; i < length; i++)
            putchar(verbs[i] == '|' ? ' ' : verbs[i]);
        puts("' ;;");
    }
    puts("        esac\n    fi\n    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n}\ncomplete -o default -F _kiln "
         "kiln");
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *kind = arguments->operands.items[0];
    if (kiln_text_equal(kind, "man"))
        print_manual();
    else if (kiln_text_equal(kind, "bash") || kiln_text_equal(kind, "zsh"))
        print_completion(*kind == 'z');
    else
        return kiln_usage_error(arguments, "'%s' is none of man, bash and zsh", kind);
    return KILN_EXIT_DONE;
}

const kiln_command kiln_manual_command = {
    .name = "manual",
    .operands = "man|bash|zsh",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Print the man page, or completion for a shell",
    .examples = "  kiln manual man | man -l -\n"
                "  source <(kiln manual bash)\n",
    .run = run,
};
