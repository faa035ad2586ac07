#include "cli/unreal.h"

#include "core/text.h"

static const kiln_option options[] = {
    {"--output", "-o", "PATH", "split: the folder for the parts; merge, patch: the archive to write"},
    {"--assetinfo", NULL, "FILE", "The asset info, if it is not where the cook left it"},
    {"--registry", NULL, "FILE", "info, split: AssetRegistry.bin, or lines of `child,parent`"},
    {"--all", NULL, NULL, "info: list every family and asset, not only the largest"},
    {"--parts", NULL, "N", "split: how many, counting the one that keeps the project's name"},
    {"--layout", NULL, "FILE", "split: keeps families in their parts from cook to cook (default: in the folder)"},
    {"--rule", NULL, "GLOB=PART", "split: send the families that match to a part; may be repeated"},
    {"--rebalance", NULL, NULL, "split: place every family afresh"},
    {"--by-hash", NULL, NULL, "split: with no asset info, place each map by itself, the engine's own too"},
    {"--keep-order", NULL, NULL, "merge, patch: keep the inputs' order of maps instead of sorting by hash"},
    {0},
};

typedef struct unreal_verb {
    const char *name, *operands;
    size_t fewest, most;
    const char *required[2], *optional[5];
    kiln_exit (*run)(kiln_arguments *arguments);
} unreal_verb;

static const unreal_verb verbs[] = {
    {"info", "one ARCHIVE", 1, 1, {0}, {"--registry", "--all"}, kiln_unreal_info_verb},
    {"verify", "at least one ARCHIVE", 1, SIZE_MAX, {0}, {0}, kiln_unreal_verify_verb},
    {"split",
     "one ARCHIVE",
     1,
     1,
     {"--parts", "--output"},
     {"--registry", "--layout", "--rule", "--rebalance", "--by-hash"},
     kiln_unreal_split_verb},
    {"merge", "at least one ARCHIVE", 1, SIZE_MAX, {"--output"}, {"--keep-order"}, kiln_unreal_merge_verb},
    {"patch",
     "the old archives, then the new one",
     2,
     SIZE_MAX,
     {"--output"},
     {"--keep-order"},
     kiln_unreal_patch_verb},
};

static bool is_among(const char *name, const char *const *names, size_t count) {
    for (size_t i = 0; i < count && names[i]; i++)
        if (kiln_text_equal(name, names[i]))
            return true;
    return false;
}

static kiln_exit run_verb(const unreal_verb *chosen, kiln_arguments *arguments) {
    kiln_text_list *operands = &arguments->operands;
    memmove(operands->items, operands->items + 1, --operands->count * sizeof *operands->items);
    if (operands->count < chosen->fewest || operands->count > chosen->most)
        return kiln_usage_error(arguments, "%s takes %s", chosen->name, chosen->operands);
    for (size_t i = 0; i < KILN_COUNT(chosen->required) && chosen->required[i]; i++)
        if (!kiln_option_value(arguments, chosen->required[i]))
            return kiln_usage_error(arguments, "%s needs %s", chosen->name, chosen->required[i]);
    for (size_t i = 0; i < arguments->parser.given.count; i++) {
        const char *name = arguments->parser.given.items[i].option->name;
        if (!is_among(name, (const char *[]){"--json", "--assetinfo"}, 2) &&
            !is_among(name, chosen->required, KILN_COUNT(chosen->required)) &&
            !is_among(name, chosen->optional, KILN_COUNT(chosen->optional)))
            return kiln_usage_error(arguments, "%s does not take %s", chosen->name, name);
        /* Ignoring one --assetinfo of two would make `verify` prove less than it seems to. */
        if (!kiln_text_equal(name, "--rule") &&
            !kiln_text_equal(kiln_option_value(arguments, name), arguments->parser.given.items[i].value))
            return kiln_usage_error(arguments, "%s may be given only once", name);
    }
    return chosen->run(arguments);
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *name = arguments->operands.items[0];
    for (size_t i = 0; i < KILN_COUNT(verbs); i++)
        if (kiln_text_equal(name, verbs[i].name))
            return run_verb(&verbs[i], arguments);
    return kiln_usage_error(arguments, "'%s' is none of info, verify, split, merge and patch", name);
}

const kiln_command kiln_unreal_command = {
    .name = "unreal",
    .operands = "info|verify|split|merge|patch ARCHIVE...",
    .fewest_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Inspect, split, merge and patch Unreal's cooked shader archives",
    .examples =
        "  kiln unreal info ShaderArchive-Game-PCD3D_SM5.ushaderbytecode\n"
        "  kiln unreal split ShaderArchive-Game-PCD3D_SM5.ushaderbytecode --parts 8 -o parts\n"
        "  kiln unreal verify parts/*.ushaderbytecode --assetinfo ShaderAssetInfo-Game-PCD3D_SM5.assetinfo.json\n"
        "  kiln unreal merge parts/*.ushaderbytecode -o whole/ShaderArchive-Game-PCD3D_SM5.ushaderbytecode\n"
        "  kiln unreal patch OLD... NEW -o ShaderArchive-Game_Patch1-PCD3D_SM5.ushaderbytecode\n",
    .options = {options, kiln_json_option},
    .run = run,
};
