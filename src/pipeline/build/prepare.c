/* What a recipe needs from outside the project file: its compiler and its sources. */
#include "pipeline/build/plan.h"

#include "core/text.h"

/* "2023" accepts 2023.2.1, and "2023.2" does not accept 2023.20. */
static bool check_pin(const kiln_node *pin, const char *version, const kiln_reporter *reporter) {
    if (!pin || (kiln_starts_with(version, pin->text) && !kiln_is_digit(version[strlen(pin->text)])))
        return true;
    return kiln_node_fail(pin, reporter, "compiler.version", "the compiler is pinned to version %s, and this one is %s",
                          pin->text, version);
}

bool kiln_recipe_prepare(kiln_plan *plan, kiln_recipe *recipe, kiln_span text, const kiln_reporter *reporter) {
    kiln_settings *settings = &recipe->settings;
    kiln_unit_desc unit = {.source = settings->source,
                           .text = text,
                           .include_folders = settings->include_folders,
                           .include_folder_count = settings->include_folder_count,
                           .preamble = settings->preamble};
    if (!check_pin(settings->compiler_version, kiln_toolbox_worker(plan->toolbox)->version, reporter) ||
        kiln_sources_unit(plan->sources, &unit, settings->source_where, reporter, &recipe->unit))
        return false;
    recipe->options = kiln_options_encode(&settings->options);
    return true;
}
