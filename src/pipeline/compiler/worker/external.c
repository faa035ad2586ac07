/* Tasks for a compiler that is a program of its own. */
#include "pipeline/compiler/worker/task.h"

#include "core/text.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/compiler/worker/printout.h"
#include "pipeline/compiler/worker/reflect.h"
#include "pipeline/compiler/worker/sandbox.h"
#include "pipeline/compiler/worker/slang.h"
#include "pipeline/compiler/worker/tokens.h"
#include "pipeline/source/scan.h"
#include "pipeline/spirv/module.h"
#include "system/child.h"
#include "system/path.h"

enum {
    LONGEST_QUOTE = 1500
};

typedef struct call {
    kiln_installed *installed;
    kiln_running_task *r;
    kiln_sandbox sandbox;
    kiln_child_end end;
    kiln_buffer output, printed, errors; /* Its file, its stdout and its stderr. */
} call;

static const char *result_path(call *c, const char *name) {
    return kiln_path_join(&c->r->arena, c->sandbox.top, name);
}

static void run_compiler(call *c, bool preprocess, bool with_debug) {
    kiln_running_task *r = c->r;
    kiln_installed *installed = c->installed;
    if (!installed->tried_slang && !r->options.plain) {
        installed->slang = kiln_slang_open(&installed->external);
        installed->tried_slang = true;
    }
    /* Relative, because dxc takes a leading '/' for an option. */
    kiln_invocation invocation = {.options = &r->options,
                                  .external = &installed->external,
                                  .defines = r->task->defines,
                                  .source = r->listing.files[0].name,
                                  .output = kiln_arena_format(&r->arena, "%soutput", c->sandbox.way_up),
                                  .preprocess = preprocess,
                                  .with_debug = with_debug,
                                  .pdb_folder = kiln_arena_format(&r->arena, "%spdb/", c->sandbox.way_up)};
    kiln_text_list arguments = {0};
    kiln_arguments_for(&invocation, &r->arena, &arguments);
    KILN_PUSH(arguments, NULL);
    kiln_file_remove(result_path(c, "output"));
    c->end = kiln_child_run(
        &(kiln_child_desc){arguments.items, c->sandbox.root, result_path(c, "stdout"), result_path(c, "stderr"),
                           installed->slang && !r->options.plain ? kiln_slang_main : NULL, installed->slang});
    free(arguments.items);
    kiln_file_read(result_path(c, "output"), &c->output, NULL);
    kiln_file_read(result_path(c, "stdout"), &c->printed, NULL);
    kiln_file_read(result_path(c, "stderr"), &c->errors, NULL);
}

static void end_call(call *c) {
    kiln_sandbox_remove(&c->sandbox);
    kiln_buffer_free(&c->output);
    kiln_buffer_free(&c->printed);
    kiln_buffer_free(&c->errors);
}

/* A failure here is not reported: the compile that follows says it properly. */
void kiln_external_preprocess(kiln_installed *installed, kiln_running_task *r) {
    r->outcome.token_bytes = r->texts[0].size;
    for (uint32_t i = 0; i < r->listing.file_count; i++)
        if (r->listing.files[i].hazards & KILN_HAZARD_EXTERNAL)
            return;
    call c = {.installed = installed, .r = r};
    if (kiln_sandbox_create(r, &c.sandbox))
        run_compiler(&c, true, false);
    /* When preprocessing fails dxc exits with 0, and only the missing file tells. */
    const kiln_buffer *text = r->options.compiler == KILN_COMPILER_SLANGC ? &c.printed : &c.output;
    r->outcome.succeeded =
        !c.end.status && text->size && !c.errors.size && kiln_inputs_unchanged(&installed->external.files, NULL);
    if (r->outcome.succeeded) {
        r->outcome.tokens = kiln_digest_tokens(kiln_buffer_span(text), &r->outcome.token_bytes);
        /* Slang's text has no positions, so a job with diagnostics shares them with no other. */
        kiln_key exact = kiln_key_begin("positions");
        kiln_key_add_digest(&exact, "sources", &r->task->listing);
        kiln_key_add(&exact, "defines", r->task->defines);
        r->outcome.exact = kiln_key_end(&exact);
    }
    end_call(&c);
}

static const char *fault_in_output(const call *c) {
    const kiln_options *options = &c->r->options;
    kiln_span output = kiln_buffer_span(&c->output);
    if (c->end.signal)
        return kiln_arena_format(&c->r->arena, "crashed (%s)", c->end.signal);
    if (c->end.status)
        return kiln_arena_format(&c->r->arena, "failed with exit status %d", c->end.status);
    if (!output.size)
        return "reported success and wrote no output";
    if (kiln_options_make_spirv(options))
        return kiln_spirv_has_header(output) ? NULL : "wrote something that is not SPIR-V";
    return options->format == KILN_CODE_OTHER || kiln_starts_with(output.data, "DXBC")
               ? NULL
               : "wrote something that is no DirectX container";
}

static bool judge(call *c) {
    kiln_running_task *r = c->r;
    kiln_diagnostic place = {.file = r->listing.files[0].name};
    kiln_unwrap_diagnostic(&place, &r->arena);
    kiln_buffer said = {0};
    kiln_sandbox_scrub(&c->sandbox, kiln_buffer_span(&c->printed), &said);
    kiln_sandbox_scrub(&c->sandbox, kiln_buffer_span(&c->errors), &said);
    bool has_error = kiln_read_printout(kiln_buffer_text(&said), place.file, &r->arena, &r->log);
    const char *fault = kiln_inputs_unchanged(&c->installed->external.files, NULL)
                            ? fault_in_output(c)
                            : "was replaced while it was in use; start again";
    for (size_t i = 0; i < said.size; i++)
        said.data[i] = (char)((unsigned char)said.data[i] < ' ' ? ' ' : said.data[i]);
    if (fault && (!has_error || c->end.signal))
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, c->end.signal ? "compiler.crash" : "compiler.error",
                    KILN_IN_FILE(place.file), "%s %s%s%.*s", kiln_path_name(c->installed->external.path), fault,
                    said.size ? ": " : "", LONGEST_QUOTE, kiln_buffer_text(&said));
    if (has_error && c->sandbox.has_computed_include)
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, "compiler.include", KILN_IN_FILE(place.file),
                    "if a file was not found: #include MACRO cannot be tracked, so name the file plainly");
    kiln_buffer_free(&said);
    return !fault && !has_error;
}

/* Debug info names files by their full paths, and Slang's records the command line with the compiler's own folder. */
static void scrub_string(void *user, kiln_span text, kiln_buffer *out) {
    call *c = user;
    kiln_arena *arena = &c->r->arena;
    const char *real = kiln_path_real(arena, c->installed->external.path);
    const char *own_folder = kiln_arena_format(arena, " -I \"%s\"", kiln_path_folder(arena, real ? real : "."));
    const char *found = strstr(text.data, own_folder);
    if (found) {
        kiln_sandbox_scrub(&c->sandbox, (kiln_span){text.data, (size_t)(found - text.data)}, out);
        text = kiln_span_of(found + strlen(own_folder));
    }
    kiln_sandbox_scrub(&c->sandbox, text, out);
}

static void keep_output(call *c, kiln_buffer *to) {
    if (kiln_options_make_spirv(&c->r->options))
        kiln_spirv_rewrite_strings(kiln_buffer_span(&c->output), scrub_string, c, to);
    else
        kiln_buffer_add(to, c->output.data, c->output.size);
}

/* The compiler names the file, after a hash that the code carries. */
static void keep_pdb(call *c) {
    kiln_text_list names = {0};
    kiln_folder_list(result_path(c, "pdb"), &c->r->arena, &names);
    if (names.count)
        kiln_file_read(kiln_path_join(&c->r->arena, result_path(c, "pdb"), names.items[0]), &c->r->debug, NULL);
    free(names.items);
}

static bool check_module(kiln_running_task *r) {
    const kiln_options *options = &r->options;
    const char *source = r->listing.files[0].name;
    unsigned minor = (unsigned char)r->code.data[5], most = kiln_options_spirv_minor(options);
    if (options->format == KILN_CODE_SPIRV && !options->given_whole && minor > most) {
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, "compiler.environment", KILN_IN_FILE(source),
                    "%s made SPIR-V 1.%u, and the target takes at most 1.%u; lower `profile` or raise `env`",
                    kiln_compiler_name(options->compiler), minor, most);
        return false;
    }
    return !kiln_options_need_names(options) ||
           kiln_reflect(kiln_buffer_span(&r->code), source, &r->reporter, &r->declared);
}

static bool passes_defines(kiln_running_task *r) {
    bool passes = r->options.compiler != KILN_COMPILER_COMMAND || !r->task->defines.size;
    for (kiln_cursor words = kiln_cursor_over(r->options.arguments); words.left;)
        passes |= strstr(kiln_take_text(&words), "{define}") != NULL;
    return passes ||
           !KILN_FAIL(&r->reporter, KILN_ERROR_INPUT, "options.argument", KILN_IN_FILE(r->listing.files[0].name),
                      "its `command` has no {define} for its axes and defines to go into");
}

bool kiln_external_compile(kiln_installed *installed, kiln_running_task *r) {
    call c = {.installed = installed, .r = r};
    bool is_spirv = kiln_options_make_spirv(&r->options);
    bool writes_pdb = r->options.debug_apart && !is_spirv && r->options.compiler != KILN_COMPILER_SLANGC;
    bool ok = passes_defines(r) && kiln_sandbox_create(r, &c.sandbox);
    if (ok && writes_pdb)
        kiln_folder_create(result_path(&c, "pdb"));
    if (ok) {
        run_compiler(&c, false, writes_pdb);
        ok = judge(&c);
    }
    if (ok)
        keep_output(&c, &r->code);
    if (ok && writes_pdb) {
        keep_pdb(&c);
    } else if (ok && r->options.debug_apart) {
        run_compiler(&c, false, true);
        ok = !fault_in_output(&c) || judge(&c);
        if (ok)
            keep_output(&c, &r->debug);
    }
    end_call(&c);
    return ok && (!is_spirv || check_module(r));
}
