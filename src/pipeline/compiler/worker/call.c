#include "pipeline/compiler/worker/call.h"

#include "core/text.h"
#include "pipeline/compiler/environment.h"
#include "pipeline/compiler/worker/front_end.h"
#include "system/path.h"

#define SIDE_FOLDER "side"

enum {
    /* A library may keep a little of each compile. */
    MOST_CALLS_OF_A_HOST = 4000,
    STATUS_CANNOT_START = 127
};

static bool start_host(kiln_installed *installed, kiln_arena *arena) {
    const kiln_external *external = &installed->external;
    bool is_for_windows = kiln_ends_with(external->host, ".exe");
    const char *arguments[] = {"wine", external->host, kiln_compiler_name(external->compiler), external->library, NULL};
    kiln_buffer variables = {0};
    /* No dialogues, no debugger after a crash, and the library that was named in place of Wine's own. */
    if (is_for_windows)
        kiln_put_text(&variables, "WINEDLLOVERRIDES=mscoree,mshtml,winedbg.exe=;d3dcompiler_47=n");
    kiln_buffer_add(&variables, external->variables.data, external->variables.size);
    kiln_process_desc desc = {.arguments = is_for_windows ? arguments : arguments + 1,
                              .environment = kiln_compiler_environment(kiln_buffer_span(&variables), arena),
                              .folder = "/",
                              .streams = KILN_STREAMS_MESSAGES};
    bool started = !kiln_process_start(&desc, &installed->host);
    kiln_buffer_free(&variables);
    installed->host_calls = 0;
    return started;
}

kiln_process_end kiln_end_host(kiln_installed *installed) {
    kiln_process *host = installed->host;
    installed->host = NULL;
    return host ? kiln_process_finish(host) : (kiln_process_end){.status = STATUS_CANNOT_START};
}

static bool exchange(kiln_process *host, const kiln_host_request *request, kiln_host_reply *reply) {
    kiln_buffer bytes = {0};
    kiln_put_host_request(&bytes, request);
    bool answered = kiln_process_send_message(host, kiln_buffer_span(&bytes)) &&
                    kiln_process_receive_message(host, SIZE_MAX, &bytes) &&
                    kiln_host_reply_read(kiln_buffer_span(&bytes), reply);
    kiln_buffer_free(&bytes);
    return answered;
}

const char *kiln_ask_host(kiln_installed *installed, const kiln_host_request *request, kiln_arena *arena,
                          kiln_host_reply *reply) {
    if (installed->host_calls == MOST_CALLS_OF_A_HOST)
        kiln_end_host(installed);
    bool is_fresh = !installed->host;
    if ((!is_fresh || start_host(installed, arena)) && exchange(installed->host, request, reply)) {
        installed->host_calls++;
        return NULL;
    }
    kiln_process_end end = kiln_end_host(installed);
    /* An earlier job may have harmed it, so only a fresh one proves guilt. */
    if (!is_fresh)
        return kiln_ask_host(installed, request, arena, reply);
    if (end.status == STATUS_CANNOT_START)
        return kiln_arena_format(arena, "cannot be loaded, since %s does not start",
                                 kiln_ends_with(installed->external.host, ".exe") ? "wine" : installed->external.host);
    return kiln_arena_format(arena, "crashed (%s)", end.signal ? end.signal : end.text);
}

static kiln_invocation invocation_for(const kiln_call *call, kiln_step step) {
    const kiln_running_task *r = call->r;
    return (kiln_invocation){.options = &r->options,
                             .external = &call->installed->external,
                             .defines = r->task->defines,
                             .step = step,
                             .source = r->listing.files[0].name,
                             .side_folder = SIDE_FOLDER "/"};
}

/* Gives null, or the argument that only the program can carry out. */
static const char *run_library(kiln_call *call, kiln_step step) {
    kiln_running_task *r = call->r;
    kiln_invocation invocation = invocation_for(call, step);
    kiln_text_list arguments = {0};
    kiln_arguments_for(&invocation, &r->arena, &arguments);
    kiln_host_request request = {.action = step == KILN_STEP_PREPROCESS ? KILN_HOST_PREPROCESS : KILN_HOST_COMPILE,
                                 .arguments = arguments.items + 1,
                                 .argument_count = arguments.count - 1,
                                 .files = KILN_ARENA_NEW(&r->arena, kiln_host_file, r->listing.file_count),
                                 .file_count = r->listing.file_count};
    for (uint32_t i = 0; i < r->listing.file_count; i++)
        request.files[i] = (kiln_host_file){r->listing.files[i].name, r->texts[i]};
    kiln_host_reply reply = {0};
    call->failure = kiln_ask_host(call->installed, &request, &r->arena, &reply);
    call->crashed = call->failure != NULL;
    free(arguments.items);
    /* --check compares with a library that has compiled nothing before, and leaves none that has. */
    if (r->options.plain)
        kiln_end_host(call->installed);
    if (!call->crashed && reply.status == KILN_HOST_UNSUPPORTED) {
        const char *argument = kiln_arena_text(&r->arena, kiln_buffer_text(&reply.messages));
        kiln_host_reply_free(&reply);
        return argument;
    }
    if (!call->crashed && reply.status == KILN_HOST_FAILED)
        call->failure = "failed";
    call->output = reply.output;
    call->side_output = reply.side_output;
    call->messages = reply.messages;
    return NULL;
}

static const char *result_path(kiln_call *call, const char *name) {
    return kiln_path_join(&call->r->arena, call->sandbox.top.path, name);
}

/* A PDB is named by the compiler, after a hash. */
static void read_side_output(kiln_call *call) {
    const char *folder = result_path(call, SIDE_FOLDER);
    kiln_text_list names = {0};
    kiln_folder_list(folder, &call->r->arena, &names);
    if (names.count)
        kiln_file_read(kiln_path_join(&call->r->arena, folder, names.items[0]), &call->side_output, NULL);
    free(names.items);
}

static void read_results(kiln_call *call, kiln_step step) {
    bool output_is_printed = step == KILN_STEP_PREPROCESS && call->r->options.compiler == KILN_COMPILER_SLANGC;
    kiln_buffer printed = {0};
    kiln_file_read(result_path(call, output_is_printed ? "stdout" : "output"), &call->output, NULL);
    if (!output_is_printed && kiln_file_read(result_path(call, "stdout"), &printed, NULL) == 0)
        kiln_sandbox_scrub(&call->sandbox, kiln_buffer_span(&printed), &call->messages);
    if (kiln_file_read(result_path(call, "stderr"), &printed, NULL) == 0)
        kiln_sandbox_scrub(&call->sandbox, kiln_buffer_span(&printed), &call->messages);
    kiln_buffer_free(&printed);
    read_side_output(call);
}

static bool run_program(kiln_call *call, kiln_step step) {
    kiln_running_task *r = call->r;
    kiln_installed *installed = call->installed;
    const kiln_external *external = &installed->external;
    if (!call->sandbox.top.path && !kiln_sandbox_create(r, external, &call->sandbox))
        return false;
    bool may_fork = external->compiler == KILN_COMPILER_SLANGC && !r->options.plain;
    if (may_fork && !installed->tried_slang) {
        installed->slang = kiln_slang_open(external);
        installed->tried_slang = true;
    }
    /* Relative, because dxc takes a leading '/' for an option. */
    kiln_invocation invocation = invocation_for(call, step);
    invocation.output = kiln_arena_format(&r->arena, "%soutput", call->sandbox.way_up);
    invocation.side_folder = kiln_arena_format(&r->arena, "%s" SIDE_FOLDER "/", call->sandbox.way_up);
    kiln_text_list arguments = {0};
    kiln_arguments_for(&invocation, &r->arena, &arguments);
    KILN_PUSH(arguments, NULL);
    kiln_file_remove(result_path(call, "output"));
    if (external->compiler == KILN_COMPILER_DXC || external->compiler == KILN_COMPILER_FXC)
        kiln_folder_create(result_path(call, SIDE_FOLDER));
    kiln_process_desc desc = {.arguments = arguments.items,
                              .environment = kiln_compiler_environment(external->variables, &r->arena),
                              .folder = call->sandbox.root,
                              .streams = KILN_STREAMS_FILES,
                              .output_file = result_path(call, "stdout"),
                              .error_file = result_path(call, "stderr")};
    kiln_process_end end = {0};
    int error = may_fork && installed->slang ? kiln_process_fork(&desc, kiln_slang_main, installed->slang, &end)
                                             : kiln_process_run(&installed->runs, &desc, &end);
    free(arguments.items);
    call->crashed = end.signal != NULL;
    if (error)
        call->failure = kiln_arena_format(&r->arena, "cannot be started (%s)", kiln_os_error_text(error));
    else if (end.signal)
        call->failure = kiln_arena_format(&r->arena, "crashed (%s)", end.signal);
    else if (end.status)
        call->failure = kiln_arena_format(&r->arena, "failed with %s", end.text);
    read_results(call, step);
    return true;
}

/* The library sees only the sources, and not the files that arguments name. */
static const char *argument_that_names_file(const kiln_call *call) {
    const kiln_external *external = &call->installed->external;
    for (kiln_cursor words = kiln_cursor_over(call->r->options.arguments); words.left;) {
        const char *word = kiln_take_text(&words);
        for (size_t i = 0; i < external->companion_count; i++)
            if (kiln_ends_with(word, external->companions[i].word))
                return word;
    }
    return NULL;
}

static bool prefers_program(const kiln_call *call, kiln_step step) {
    const kiln_options *options = &call->r->options;
    if (!*call->installed->external.host)
        return true;
    /* dxc's debug info has the command line, as its program hands that to the library. */
    bool records_command =
        options->compiler == KILN_COMPILER_DXC && (step == KILN_STEP_DEBUG || kiln_arguments_record_source(options));
    return kiln_external_has_program(&call->installed->external) && (options->plain || records_command);
}

static void clear_results(kiln_call *call) {
    call->failure = NULL;
    kiln_buffer_free(&call->output);
    kiln_buffer_free(&call->side_output);
    kiln_buffer_free(&call->messages);
}

/* In a warm library that memory holds what earlier jobs left, so the result would not be the compiler's own. */
static bool redo_if_memory_shows(kiln_call *call, kiln_step step) {
    if (call->r->options.compiler != KILN_COMPILER_GLSLC || step == KILN_STEP_PREPROCESS || call->failure ||
        !kiln_narrows_a_constant(kiln_buffer_span(&call->output)))
        return true;
    clear_results(call);
    if (kiln_external_has_program(&call->installed->external))
        return run_program(call, step);
    kiln_end_host(call->installed);
    run_library(call, step);
    return true;
}

static bool run_either(kiln_call *call, kiln_step step) {
    if (prefers_program(call, step))
        return run_program(call, step);
    const char *declined = argument_that_names_file(call);
    if (!declined)
        declined = run_library(call, step);
    if (!declined)
        return redo_if_memory_shows(call, step);
    if (kiln_external_has_program(&call->installed->external))
        return run_program(call, step);
    const char *name = kiln_compiler_name(call->r->options.compiler);
    return kiln_task_fail(call->r, "options.argument",
                          "%s's library does not take '%s'; if the program does, give its path in `compiler`", name,
                          declined);
}

bool kiln_call_run(kiln_call *call, kiln_step step) {
    clear_results(call);
    if (!run_either(call, step))
        return false;
    if (!kiln_inputs_unchanged(&call->installed->external.files, NULL))
        call->failure = "was replaced while it was in use; start again";
    return true;
}

void kiln_call_end(kiln_call *call) {
    clear_results(call);
    kiln_temporary_folder_remove(&call->sandbox.top);
}
