#include "cli/command.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/remote_batch.h"
#include "pipeline/farm/registry.h"
#include "pipeline/farm/service.h"
#include "system/plugin.h"
#include "system/thread.h"

enum {
    MOST_SLOTS = 1024
};

typedef struct worker {
    kiln_tool tool;
    kiln_connection *connections;
    bool is_verbose;
} worker;

static void log_line(void *user, const char *line) {
    (void)user;
    fprintf(stderr, "kiln worker: %s\n", line);
}

static kiln_service_verdict compile(void *user, kiln_service_call *call) {
    worker *w = user;
    uint64_t started = kiln_clock_ns();
    kiln_remote_batch batch = {call->batch, call->is_wanted, call->assignment};
    kiln_farm_reason line;
    kiln_reason_set(&line, "took a batch of %zu bytes", call->batch.size);
    if (w->is_verbose)
        log_line(NULL, line.text);
    bool done = !kiln_remote_batch_compile(&w->connections[call->slot], &batch, &call->result, &call->why);
    if (done)
        kiln_reason_set(&line, "compiled a batch in %.0f ms", (double)(kiln_clock_ns() - started) / 1e6);
    else
        kiln_reason_set(&line, "dropped a batch: %s", kiln_buffer_text(&call->why));
    if (w->is_verbose || !done)
        log_line(NULL, line.text);
    return done ? KILN_SERVICE_DONE : kiln_tool_is_unchanged(&w->tool) ? KILN_SERVICE_FAILED : KILN_SERVICE_BROKEN;
}

static void end_slot(void *user, uint32_t slot) {
    kiln_connection_close(&((worker *)user)->connections[slot]);
}

static kiln_result serve(worker *w, kiln_toolbox *toolbox, uint32_t slots, kiln_arguments *arguments,
                         const kiln_reporter *reporter) {
    size_t count;
    const char **paths = kiln_option_values(arguments, "--compiler", &count);
    const char **tools = KILN_ARENA_NEW(&arguments->arena, const char *, count + 1);
    for (size_t i = 0; i <= count; i++) {
        kiln_digest external = {{0}};
        kiln_result result = i ? kiln_toolbox_offer(toolbox, paths[i - 1], reporter, &external) : KILN_OK;
        if (result)
            return result;
        kiln_tool_name name = kiln_tool_name_of(&w->tool.identity, &external);
        tools[i] = kiln_arena_text(&arguments->arena, name.text);
        log_line(NULL,
                 kiln_arena_format(&arguments->arena, "offers %s as %s", i ? paths[i - 1] : w->tool.path, tools[i]));
    }
    w->connections = KILN_ARENA_NEW(&arguments->arena, kiln_connection, slots);
    for (uint32_t i = 0; i < slots; i++)
        w->connections[i].toolbox = toolbox;
    kiln_buffer why = {0};
    kiln_service_function run_service =
        (kiln_service_function)kiln_plugin_load("kiln-farm-nats", "kiln_nats_serve", &why);
    kiln_farm_reason reason;
    kiln_reason_set(&reason, "%s", kiln_buffer_text(&why));
    kiln_buffer_free(&why);
    if (run_service)
        run_service(&(kiln_service){KILN_VERSION, arguments->operands.items[0], tools, count + 1, slots, compile,
                                    end_slot, log_line, w},
                    &reason);
    return KILN_FAIL(reporter, KILN_ERROR_IO, "worker.stopped", KILN_NOWHERE, "%s", reason.text);
}

static kiln_exit run(kiln_arguments *arguments) {
    kiln_farm_reason reason = {"a worker joins nats://HOST:PORT or tls://HOST:PORT"};
    if (!kiln_farm_spec_is_nats(arguments->operands.items[0]) ||
        !kiln_farm_spec_check(arguments->operands.items[0], &reason))
        return kiln_usage_error(arguments, "%s", reason.text);
    uint32_t slots = KILN_MIN(kiln_core_count(), (uint32_t)MOST_SLOTS);
    if (!kiln_option_number(arguments, "--jobs", MOST_SLOTS, &slots))
        return KILN_EXIT_USAGE;
    kiln_reporter reporter = kiln_stderr_reporter();
    worker w = {.is_verbose = kiln_option_value(arguments, "--verbose")};
    if (!kiln_tool_find(NULL, NULL, &reporter, &w.tool)) {
        kiln_toolbox *toolbox = kiln_toolbox_create(NULL, &w.tool);
        serve(&w, toolbox, slots, arguments, &reporter);
        kiln_toolbox_destroy(toolbox);
    }
    kiln_tool_free(&w.tool);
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
