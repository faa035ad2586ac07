#include "pipeline/farm/worker.h"

#include "pipeline/compiler/envelope.h"
#include "pipeline/compiler/remote_batch.h"
#include "pipeline/farm/reason.h"
#include "pipeline/farm/service.h"
#include "system/plugin.h"
#include "system/thread.h"

typedef struct farm_worker {
    const kiln_farm_worker_desc *desc;
    kiln_tool tool;
    kiln_connection *connections;
    kiln_arena arena;
} farm_worker;

static void log_line(void *user, const char *line) {
    ((const farm_worker *)user)->desc->log(line);
}

static kiln_service_verdict compile(void *user, kiln_service_call *call) {
    farm_worker *w = user;
    uint64_t started = kiln_clock_ns();
    kiln_remote_batch batch = {call->batch, call->is_wanted, call->assignment};
    kiln_farm_reason line;
    kiln_reason_set(&line, "took a batch of %zu bytes", call->batch.size);
    if (w->desc->is_verbose)
        w->desc->log(line.text);
    bool done = !kiln_remote_batch_compile(&w->connections[call->slot], &batch, &call->result, &call->why);
    if (done)
        kiln_reason_set(&line, "compiled a batch in %.0f ms", (double)(kiln_clock_ns() - started) / 1e6);
    else
        kiln_reason_set(&line, "dropped a batch: %s", kiln_buffer_text(&call->why));
    if (w->desc->is_verbose || !done)
        w->desc->log(line.text);
    if (done)
        return KILN_SERVICE_DONE;
    return kiln_tool_is_unchanged(&w->tool) ? KILN_SERVICE_FAILED : KILN_SERVICE_BROKEN;
}

static void end_slot(void *user, uint32_t slot) {
    kiln_connection_close(&((farm_worker *)user)->connections[slot]);
}

/* Returns the name by which builds ask for the compiler. `external` is all zero for the embedded one. */
static const char *offer(farm_worker *w, const char *path, const kiln_digest *external) {
    kiln_tool_name name = kiln_tool_name_of(&w->tool.identity, external);
    w->desc->log(kiln_arena_format(&w->arena, "offers %s as %s", path, name.text));
    return kiln_arena_text(&w->arena, name.text);
}

static kiln_result serve(farm_worker *w, kiln_toolbox *toolbox) {
    const kiln_farm_worker_desc *desc = w->desc;
    const char **tools = KILN_ARENA_NEW(&w->arena, const char *, desc->compiler_count + 1);
    tools[0] = offer(w, w->tool.path, &(kiln_digest){{0}});
    for (size_t i = 0; i < desc->compiler_count; i++) {
        kiln_digest external;
        KILN_TRY(kiln_toolbox_offer(toolbox, desc->compilers[i], desc->reporter, &external));
        tools[i + 1] = offer(w, desc->compilers[i], &external);
    }
    w->connections = KILN_ARENA_NEW(&w->arena, kiln_connection, desc->slots);
    for (uint32_t i = 0; i < desc->slots; i++)
        w->connections[i].toolbox = toolbox;
    kiln_buffer why = {0};
    kiln_service_function run_service =
        (kiln_service_function)kiln_plugin_load("kiln-farm-nats", "kiln_nats_serve", &why);
    kiln_farm_reason reason;
    kiln_reason_set(&reason, "%s", kiln_buffer_text(&why));
    kiln_buffer_free(&why);
    if (run_service)
        run_service(&(kiln_service){KILN_VERSION, desc->address, tools, desc->compiler_count + 1, desc->slots, compile,
                                    end_slot, log_line, w},
                    &reason);
    return KILN_FAIL(desc->reporter, KILN_ERROR_IO, "worker.stopped", KILN_NOWHERE, "%s", reason.text);
}

kiln_result kiln_farm_worker_run(const kiln_farm_worker_desc *desc) {
    farm_worker w = {.desc = desc};
    kiln_result result = kiln_tool_find(NULL, NULL, desc->reporter, &w.tool);
    if (!result) {
        kiln_toolbox *toolbox = kiln_toolbox_create(NULL, &w.tool);
        result = serve(&w, toolbox);
        kiln_toolbox_destroy(toolbox);
    }
    kiln_tool_free(&w.tool);
    kiln_arena_free(&w.arena);
    return result;
}
