#include "cli/project_options.h"

const kiln_option kiln_selection_options[] = {
    {"--target", NULL, "NAME", "Only this target; may be repeated"},
    {"--only", NULL, "GLOB", "Only shaders whose names match; may be repeated"},
    {"--set", NULL, "KEY=VALUE", "Override one of the project's `settings`; may be repeated"},
    {0},
};

const kiln_option kiln_cache_options[] = {
    {"--cache", NULL, "DIR", "The cache (default: $KILN_CACHE, or ~/.cache/kiln)"},
    {"--cache-size", NULL, "SIZE", "Its limit, such as 500M (default: $KILN_CACHE_SIZE, or 5G)"},
    {0},
};

bool kiln_read_selection_options(kiln_arguments *arguments, kiln_build_desc *desc) {
    desc->targets = kiln_option_values(arguments, "--target", &desc->target_count);
    if (kiln_has_option(arguments, "--only"))
        desc->only = kiln_option_values(arguments, "--only", &desc->only_count);
    const char **words = kiln_option_values(arguments, "--set", &desc->setting_count);
    const kiln_axis_value *pairs = kiln_split_pairs(arguments, words, desc->setting_count);
    kiln_setting *settings = KILN_ARENA_NEW(&arguments->arena, kiln_setting, desc->setting_count);
    for (size_t i = 0; pairs && i < desc->setting_count; i++)
        settings[i] = (kiln_setting){pairs[i].axis, pairs[i].value};
    desc->settings = settings;
    return pairs != NULL;
}

bool kiln_read_cache_options(const kiln_arguments *arguments, kiln_builder_desc *desc) {
    desc->cache = kiln_option_value(arguments, "--cache");
    return kiln_option_size(arguments, "--cache-size", &desc->cache_limit);
}
