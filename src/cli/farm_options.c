#include "cli/project_options.h"

#include "content/store/shared.h"
#include "pipeline/build/builder.h"
#include "pipeline/farm/registry.h"

enum {
    MOST_FARM_JOBS = 4096,
    LONGEST_TIMEOUT_S = 86400
};

const kiln_option kiln_farm_options[] = {
    {"--shared-cache", NULL, "URL|DIR", "A cache shared with a team, or `off` (default: $KILN_SHARED_CACHE)"},
    {"--shared-cache-read-only", NULL, NULL, "Never write to it (default: $KILN_SHARED_CACHE_READ_ONLY)"},
    {"--farm", NULL, "SPEC", "nats://HOST:PORT, fastbuild, command:LAUNCHER or `off` (default: $KILN_FARM)"},
    {"--no-local", NULL, NULL, "Compile here only what the farm fails to"},
    {"--farm-jobs", NULL, "N", "Batches out at once with a launcher (default: 16) or FASTBuild (64)"},
    {"--farm-timeout", NULL, "SECONDS", "Of silence, after which a batch is compiled here (default: 60)"},
    {0},
};

bool kiln_read_farm_options(const kiln_arguments *arguments, kiln_builder_desc *desc) {
    if (kiln_has_option(arguments, "--shared-cache")) {
        desc->shared_cache = kiln_option_value(arguments, "--shared-cache");
        desc->shared_cache_read_only = kiln_option_value(arguments, "--shared-cache-read-only");
    }
    desc->farm = kiln_option_value(arguments, "--farm");
    kiln_builder_desc_from_environment(desc);
    desc->no_local = kiln_option_value(arguments, "--no-local");
    kiln_farm_reason reason;
    const char *fault = desc->shared_cache ? kiln_shared_location_fault(desc->shared_cache) : NULL;
    if (desc->farm && kiln_farm_check_spec(desc->farm, &reason))
        fault = reason.text;
    if (desc->no_local && !desc->farm)
        fault = "--no-local needs --farm";
    if (fault) {
        kiln_usage_error(arguments, "%s", fault);
        return false;
    }
    uint32_t timeout_s = 0;
    bool valid = kiln_option_number(arguments, "--farm-jobs", MOST_FARM_JOBS, &desc->farm_jobs) &&
                 kiln_option_number(arguments, "--farm-timeout", LONGEST_TIMEOUT_S, &timeout_s);
    desc->farm_timeout_ms = 1000 * timeout_s;
    return valid;
}
