#include "pipeline/farm/worker.h"
#include "cli/command.h"
#include "pipeline/farm/registry.h"
#include "system/thread.h"

enum {
    MOST_SLOTS = 1024
};

static void log_line(const char *line) {
    fprintf(stderr, "kiln worker: %s\n", line);
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_farm_reason reason = {"a worker joins nats://HOST:PORT or tls://HOST:PORT"};
    if (!kiln_farm_spec_is_nats(arguments->operands.items[0]) ||
        kiln_farm_check_spec(arguments->operands.items[0], &reason))
        return kiln_usage_error(arguments, "%s", reason.text);
    uint32_t slots = KILN_MIN(kiln_core_count(), (uint32_t)MOST_SLOTS);
    if (!kiln_option_number(arguments, "--jobs", MOST_SLOTS, &slots))
        return KILN_EXIT_USAGE;
    kiln_reporter reporter = kiln_stderr_reporter();
    kiln_farm_worker_desc desc = {.address = arguments->operands.items[0],
                                  .slots = slots,
                                  .is_verbose = kiln_option_value(arguments, "--verbose"),
                                  .log = log_line,
                                  .reporter = &reporter};
    desc.compilers = kiln_option_values(arguments, "--compiler", &desc.compiler_count);
    kiln_farm_worker_run(&desc);
    return KILN_EXIT_FAILED;
}

static const kiln_option options[] = {
    {"--jobs", "-j", "N", "Batches to compile at once (default: one for each core)"},
    {"--compiler", NULL, "PATH", "Also offer this glslc, slangc, dxc or fxc; may be repeated"},
    {"--verbose", "-v", NULL, "Log every batch"},
    {0},
};

const kiln_command kiln_worker_command = {
    .name = "worker",
    .operands = "nats://HOST:PORT",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Compile for other machines' builds, until it is stopped",
    .examples = "  kiln worker nats://farm:4222\n"
                "  KILN_NATS_TOKEN_FILE=token KILN_NATS_CA=ca.pem kiln worker tls://farm:4222 -j 16\n",
    .options = {options},
    .run = run,
};
