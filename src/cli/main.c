#include "cli/command.h"

#include "core/text.h"
#include "system/host.h"

const kiln_command *const kiln_commands[] = {
    &kiln_init_command,      &kiln_build_command,     &kiln_watch_command,  &kiln_explain_command,
    &kiln_report_command,    &kiln_templates_command, &kiln_render_command, &kiln_view_command,
    &kiln_serve_command,     &kiln_ls_command,        &kiln_get_command,    &kiln_verify_command,
    &kiln_diff_command,      &kiln_patch_command,     &kiln_apply_command,  &kiln_merge_command,
    &kiln_recording_command, &kiln_cache_command,     &kiln_asset_command,  &kiln_worker_command,
    &kiln_farm_command,      &kiln_unreal_command,    &kiln_manual_command, NULL,
};

static void print_help(FILE *to) {
    fputs("Kiln builds shader permutations into a library that a game loads.\n\nusage: kiln COMMAND ...\n\ncommands:\n",
          to);
    for (size_t i = 0; kiln_commands[i]; i++)
        fprintf(to, "  %-11s%s\n", kiln_commands[i]->name, kiln_commands[i]->summary);
    fputs("\nexamples:\n"
          "  kiln init demo && kiln build demo\n"
          "  kiln get demo/build/shaders blur RADIUS=4 HDR=1 -o blur.spv\n\n"
          "`kiln COMMAND --help` tells more, and `kiln --version` the version.\n"
          "Exit status: 0 done, 1 the work failed, 2 wrong usage.\n",
          to);
}

static kiln_exit run(int count, char **words) {
    if (count && kiln_text_equal(words[0], "--version")) {
        puts("kiln " KILN_VERSION "\nembedded compiler: shaderc " KILN_SHADERC_VERSION);
        return KILN_EXIT_DONE;
    }
    bool wants_help = count && (kiln_text_equal(words[0], "help") || kiln_text_equal(words[0], "--help") ||
                                kiln_text_equal(words[0], "-h"));
    if (!count || (wants_help && count == 1)) {
        print_help(wants_help ? stdout : stderr);
        return wants_help ? KILN_EXIT_DONE : KILN_EXIT_USAGE;
    }
    kiln_nearest nearest = {.word = words[wants_help ? 1 : 0]};
    for (size_t i = 0; kiln_commands[i]; i++) {
        kiln_nearest_offer(&nearest, kiln_commands[i]->name);
        if (!kiln_text_equal(kiln_commands[i]->name, nearest.word))
            continue;
        if (!wants_help)
            return kiln_command_run(kiln_commands[i], count - 1, words + 1);
        kiln_command_help(kiln_commands[i]);
        return KILN_EXIT_DONE;
    }
    fprintf(stderr, "kiln: error: unknown command '%s'%s\n", nearest.word, kiln_nearest_hint(&nearest));
    return KILN_EXIT_USAGE;
}

int main(int argc, char **argv) {
    kiln_ignore_file_size_signal();
    kiln_exit status = run(argc - 1, argv + 1);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return (int)status;
    fputs("kiln: error: cannot write to standard output\n", stderr);
    return KILN_EXIT_FAILED;
}
