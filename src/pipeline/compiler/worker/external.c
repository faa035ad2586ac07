/* Compiling with an external compiler, and checking what comes back. */
#include "pipeline/compiler/worker/call.h"

#include "core/text.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/compiler/worker/messages.h"
#include "pipeline/compiler/worker/task.h"
#include "pipeline/spirv/module.h"
#include "system/path.h"

enum {
    LONGEST_QUOTE = 1500,
    SPIRV_MINOR_AT = 5
};

static const char *fault_in_output(const kiln_call *call) {
    const kiln_options *options = &call->r->options;
    kiln_span output = kiln_buffer_span(&call->output);
    if (call->failure)
        return call->failure;
    if (!output.size)
        return "reported success and wrote no output";
    if (kiln_options_make_spirv(options))
        return kiln_spirv_has_header(output) ? NULL : "wrote something that is not SPIR-V";
    return options->format == KILN_CODE_OTHER || kiln_starts_with(output.data, "DXBC")
               ? NULL
               : "wrote something that is no DirectX container";
}

static bool check_result(kiln_call *call) {
    kiln_running_task *r = call->r;
    kiln_diagnostic place = {.file = r->listing.files[0].name};
    kiln_unwrap_diagnostic(&place, &r->arena);
    kiln_buffer *messages = &call->messages;
    bool has_error = kiln_read_printout(kiln_buffer_text(messages), place.file, &r->arena, &r->log);
    const char *fault = fault_in_output(call);
    for (size_t i = 0; i < messages->size; i++)
        messages->data[i] = (char)((unsigned char)messages->data[i] < ' ' ? ' ' : messages->data[i]);
    if (fault && (!has_error || call->crashed))
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, call->crashed ? "compiler.crash" : "compiler.error",
                    KILN_IN_FILE(place.file), "%s %s%s%.*s", kiln_path_name(call->installed->external.path), fault,
                    messages->size ? ": " : "", LONGEST_QUOTE, kiln_buffer_text(messages));
    if (has_error && call->sandbox.may_compose_include)
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, "compiler.include", KILN_IN_FILE(place.file),
                    "if a file was not found: Kiln cannot track a path that macros put together, so write it whole");
    return !fault && !has_error;
}

/* A further step on a source that has compiled, whose warnings are in the log already. */
static bool run_again(kiln_call *call, kiln_step step) {
    return kiln_call_run(call, step) && (!fault_in_output(call) || check_result(call));
}

/* Debug info names files by their full paths, and Slang's records the command line with the compiler's own folder. */
static void scrub_string(void *user, kiln_span text, kiln_buffer *out) {
    kiln_call *call = user;
    kiln_arena *arena = &call->r->arena;
    const char *own_folder = kiln_arena_format(arena, " -I \"%s\"", call->installed->external.own_folder);
    const char *found = strstr(text.data, own_folder);
    if (found) {
        kiln_sandbox_scrub(&call->sandbox, (kiln_span){text.data, (size_t)(found - text.data)}, out);
        text = kiln_span_of(found + strlen(own_folder));
    }
    kiln_sandbox_scrub(&call->sandbox, text, out);
}

static void keep_output(kiln_call *call, kiln_buffer *to) {
    if (kiln_options_make_spirv(&call->r->options))
        kiln_spirv_rewrite_strings(kiln_buffer_span(&call->output), scrub_string, call, to);
    else
        kiln_buffer_add(to, call->output.data, call->output.size);
}

static bool check_version(kiln_running_task *r) {
    const kiln_options *options = &r->options;
    unsigned minor = (unsigned char)r->code.data[SPIRV_MINOR_AT], most = kiln_options_spirv_minor(options);
    if (options->format != KILN_CODE_SPIRV || options->given_whole || minor <= most)
        return true;
    return kiln_task_fail(
        r, "compiler.environment",
        "%s made SPIR-V 1.%u, and the target takes at most 1.%u; raise `env` or `spirv`, or ask the compiler for less",
        kiln_compiler_name(options->compiler), minor, most);
}

/* dxc compiles the ray stages only as a library of all the source's entry points. */
static bool keep_one_entry(kiln_running_task *r) {
    const kiln_options *options = &r->options;
    if (options->compiler != KILN_COMPILER_DXC || options->stage < KILN_STAGE_RAY_GENERATION)
        return true;
    if (!kiln_spirv_keep_entry(&r->code, options->entry, options->stage))
        return kiln_task_fail(r, "compiler.entry", "it has no %s entry point '%s'", kiln_stage_name(options->stage),
                              options->entry);
    if (r->debug.size)
        kiln_spirv_keep_entry(&r->debug, options->entry, options->stage);
    return true;
}

static bool reflect(kiln_call *call, kiln_step first_step) {
    kiln_running_task *r = call->r;
    const kiln_options *options = &r->options;
    bool has_lost_names = options->compiler == KILN_COMPILER_GLSLC && first_step == KILN_STEP_COMPILE &&
                          options->optimization != KILN_OPTIMIZE_NONE;
    if (has_lost_names && !run_again(call, KILN_STEP_UNOPTIMIZED))
        return false;
    return kiln_reflect(kiln_buffer_span(has_lost_names ? &call->output : &r->code), r->listing.files[0].name,
                        &r->reporter, &r->declared);
}

static bool passes_defines(kiln_running_task *r) {
    if (r->options.compiler != KILN_COMPILER_COMMAND || !r->task->defines.size ||
        kiln_command_has(&r->options, "{define}"))
        return true;
    return kiln_task_fail(r, "options.argument", "its `command` has no {define} for its axes and defines to go into");
}

static kiln_step first_step_of(const kiln_running_task *r) {
    const kiln_options *options = &r->options;
    if (r->task->phase == KILN_PHASE_FRONT_END)
        return KILN_STEP_UNOPTIMIZED;
    /* DXBC finds its PDB only by a name in the code, so one compile makes both. ShaderMake does that for DXIL too. */
    bool makes_both = options->compiler == KILN_COMPILER_FXC || options->given_whole;
    return options->debug_apart && makes_both ? KILN_STEP_DEBUG : KILN_STEP_COMPILE;
}

static bool compile(kiln_call *call) {
    kiln_running_task *r = call->r;
    const kiln_options *options = &r->options;
    kiln_step step = first_step_of(r);
    if (!passes_defines(r) || !kiln_call_run(call, step) || !check_result(call))
        return false;
    keep_output(call, &r->code);
    if (options->debug_apart && step != KILN_STEP_DEBUG && !run_again(call, KILN_STEP_DEBUG))
        return false;
    if (call->side_output.size)
        kiln_buffer_add(&r->debug, call->side_output.data, call->side_output.size);
    else if (options->debug_apart && step != KILN_STEP_DEBUG)
        keep_output(call, &r->debug);
    if (!kiln_options_make_spirv(options))
        return true;
    return check_version(r) && keep_one_entry(r) && (!kiln_options_need_names(options) || reflect(call, step));
}

bool kiln_external_compile(kiln_installed *installed, kiln_running_task *r) {
    kiln_call call = {.installed = installed, .r = r};
    bool ok = compile(&call);
    kiln_call_end(&call);
    return ok;
}

/* A failure here is not reported: the whole compile that follows says it properly. */
bool kiln_external_optimize(kiln_installed *installed, kiln_running_task *r) {
    kiln_text_list arguments = {0};
    for (kiln_cursor words = kiln_cursor_over(r->options.arguments); words.left;)
        KILN_PUSH(arguments, kiln_take_text(&words));
    kiln_host_file module = {"", r->task->module};
    kiln_host_request request = {KILN_HOST_OPTIMIZE, arguments.items, arguments.count, &module, 1};
    kiln_host_reply reply = {0};
    bool ok = *installed->external.host && !kiln_ask_host(installed, &request, &r->arena, &reply) &&
              reply.status == KILN_HOST_SUCCEEDED && kiln_inputs_unchanged(&installed->external.files, NULL);
    if (ok)
        kiln_buffer_add(&r->code, reply.output.data, reply.output.size);
    kiln_host_reply_free(&reply);
    free(arguments.items);
    return ok;
}
