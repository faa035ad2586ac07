#include "cli/library_options.h"

const kiln_option kiln_patch_option[] = {
    {"--patch", NULL, "FILE", "Mount this patch first, as a game would; repeat it for a chain"},
    {0},
};

kiln_result kiln_open_patched(const char *path, const char *const *patches, size_t patch_count,
                              const kiln_reporter *reporter, kiln_library **out) {
    kiln_result result = kiln_library_open(&(kiln_library_desc){.path = path, .reporter = *reporter}, out);
    for (size_t i = 0; i < patch_count && !result; i++) {
        kiln_library *base = *out;
        result = kiln_library_mount(base, patches[i], out);
        kiln_library_close(base);
    }
    return result;
}

kiln_result kiln_open_library_operand(kiln_arguments *arguments, const kiln_reporter *reporter, kiln_library **out) {
    size_t count;
    const char **patches = kiln_option_values(arguments, "--patch", &count);
    return kiln_open_patched(arguments->operands.items[0], patches, count, reporter, out);
}
