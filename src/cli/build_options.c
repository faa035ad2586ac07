#include "cli/project_options.h"

enum {
    MOST_WORKERS = 1024,
    LONGEST_TIMEOUT_S = 86400
};

const kiln_option kiln_build_options[] = {
    {"--output", "-o", "LIB", "The library's folder (default: build/shaders, which --only and --target update)"},
    {"--jobs", "-j", "N", "Worker processes (default: one for each core)"},
    {"--keep-going", "-k", NULL, "Compile every shader, even after one has failed"},
    {"--check", NULL, NULL, "Also compile every permutation the plain way, and fail on any difference"},
    {"--release", NULL, NULL, "Pack as small as can be, which takes longer"},
    {"--rebalance", NULL, NULL, "Let families move between chunks, to even them out"},
    {"--locked", NULL, NULL, "Fail instead of changing the layout file"},
    {"--order-by", NULL, "FILE", "Put the shaders of this recording first, as they load; may be repeated"},
    {"--strip-to", NULL, "FILE", "Keep only the shaders of this recording; may be repeated"},
    {"--timeout", NULL, "SECONDS", "After which a compile counts as hung (default: 120)"},
    {"--axes-header", NULL, "FILE", "Also write each shader's axes as C enums"},
    {"--files", NULL, "DIR", "Also write each permutation as a file"},
    {"--headers", NULL, "DIR", "Also write each permutation as a C array"},
    {"--depfile", NULL, "FILE", "Write what the library depends on, for make or ninja"},
    {"--depfile-target", NULL, "FILE", "The target that it names (default: LIB)"},
    {"--depfile-outputs", NULL, NULL, "List loose files and headers in it too; for make, not ninja"},
    {0},
};

bool kiln_read_build_options(kiln_arguments *arguments, kiln_builder_desc *builder_desc, kiln_build_desc *desc) {
    *builder_desc = (kiln_builder_desc){0};
    *desc = (kiln_build_desc){.project = arguments->operands.count ? arguments->operands.items[0] : NULL,
                              .output = kiln_option_value(arguments, "--output"),
                              .depfile = kiln_option_value(arguments, "--depfile"),
                              .depfile_target = kiln_option_value(arguments, "--depfile-target"),
                              .keep_going = kiln_option_value(arguments, "--keep-going"),
                              .check = kiln_option_value(arguments, "--check"),
                              .release = kiln_option_value(arguments, "--release"),
                              .rebalance = kiln_option_value(arguments, "--rebalance"),
                              .locked = kiln_option_value(arguments, "--locked"),
                              .axes_header = kiln_option_value(arguments, "--axes-header"),
                              .files_folder = kiln_option_value(arguments, "--files"),
                              .headers_folder = kiln_option_value(arguments, "--headers"),
                              .depfile_outputs = kiln_option_value(arguments, "--depfile-outputs")};
    desc->order_by = kiln_option_values(arguments, "--order-by", &desc->order_by_count);
    desc->strip_to = kiln_option_values(arguments, "--strip-to", &desc->strip_to_count);
    uint32_t timeout_s = 0;
    if (!kiln_read_selection_options(arguments, desc) || !kiln_read_cache_options(arguments, builder_desc) ||
        !kiln_read_farm_options(arguments, builder_desc) ||
        !kiln_option_number(arguments, "--jobs", MOST_WORKERS, &builder_desc->worker_count) ||
        !kiln_option_number(arguments, "--timeout", LONGEST_TIMEOUT_S, &timeout_s))
        return false;
    if (desc->depfile_target && !desc->depfile) {
        kiln_usage_error(arguments, "--depfile-target needs --depfile");
        return false;
    }
    builder_desc->timeout_ms = 1000 * timeout_s;
    return true;
}

void kiln_json_set_build(json_t *object, const kiln_build_stats *stats, const char *library, double seconds) {
    const struct {
        const char *key;
        uint64_t count;
    } counts[] = {
        {"permutations", stats->permutations},
        {"jobs", stats->jobs},
        {"cached", stats->cached},
        {"preprocessed", stats->preprocessed},
        {"compiled", stats->compiled},
        {"remote", stats->remote},
        {"optimized", stats->optimized},
        {"optimizer_skipped", stats->optimizer_skipped},
        {"shaders", stats->shaders},
        {"shader_maps", stats->shader_maps},
        {"failed", stats->failed},
        {"warnings", stats->warnings},
        {"checked", stats->checked},
        {"library_bytes", stats->library_bytes},
        {"chunks", stats->chunks},
        {"chunks_packed", stats->chunks_packed},
        {"shared_hits", stats->shared_hits},
        {"shared_misses", stats->shared_misses},
        {"shared_errors", stats->shared_errors},
    };
    for (size_t i = 0; i < KILN_COUNT(counts); i++)
        kiln_json_set_number(object, counts[i].key, counts[i].count);
    kiln_json_set_text(object, "library", library);
    json_object_set_new(object, "up_to_date", json_boolean(stats->up_to_date));
    json_object_set_new(object, "seconds", json_real(seconds));
}
