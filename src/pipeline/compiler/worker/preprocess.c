/* The keys of a job for an external compiler, from that compiler's own preprocessor. */
#include "pipeline/compiler/worker/call.h"

#include "core/log.h"
#include "pipeline/compiler/worker/messages.h"
#include "pipeline/compiler/worker/tokens.h"
#include "pipeline/source/defines.h"
#include "pipeline/source/lines.h"

/* In the preprocessed text, what follows this tells which branches were taken. */
#define BRANCHES_FOLLOW "kiln_branches_follow"

void kiln_installed_forget(kiln_installed *installed) {
    kiln_table_free(&installed->marked);
    kiln_arena_free(&installed->marked_bytes);
}

static const kiln_marked_file *marked_file(kiln_installed *installed, const kiln_running_task *r, uint32_t file) {
    kiln_table_entry *entry =
        kiln_table_insert(&installed->marked, kiln_digest_span(&r->listing.files[file].digest), NULL);
    if (!entry->pointer) {
        kiln_marked_file marked = kiln_mark_file(r->texts[file], &installed->marked_bytes);
        entry->pointer = kiln_arena_copy(&installed->marked_bytes, &marked, sizeof marked);
    }
    return entry->pointer;
}

/* Replaces the task's texts with marked ones, and adds what they were to `positions`. */
static void mark_sources(kiln_installed *installed, kiln_running_task *r, kiln_key *positions) {
    kiln_buffer source = {0};
    kiln_span own = marked_file(installed, r, 0)->text;
    kiln_buffer_add(&source, own.data, own.size);
    kiln_buffer_add_text(&source, "\nkiln_macros_follow");
    kiln_add_macros_of_compiler(&r->options, &source);
    kiln_buffer_add_text(&source, "\n" BRANCHES_FOLLOW);
    bool sets_lines = kiln_listing_sets_lines(&r->listing);
    for (uint32_t i = 0; i < r->listing.file_count; i++) {
        const kiln_marked_file *marked = marked_file(installed, r, i);
        kiln_key_add_digest(positions, r->listing.files[i].name,
                            sets_lines ? &r->listing.files[i].digest : &marked->code_lines);
        kiln_buffer_add(&source, marked->branches.data, marked->branches.size);
        kiln_buffer_add_char(&source, '\n');
        r->texts[i] = marked->text;
    }
    r->texts[0] = kiln_buffer_keep(&source, &r->arena);
}

/* A job that is warned about here shares only with those that are warned alike, wherever that is. */
static bool add_warnings(kiln_call *call, kiln_key *key) {
    kiln_buffer log = {0};
    bool has_error = kiln_read_printout(kiln_buffer_text(&call->messages), "", &call->r->arena, &log);
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&log));
    for (kiln_diagnostic warning; kiln_log_next(&cursor, &warning);)
        kiln_key_add(key, "warning", (kiln_span){warning.message, strcspn(warning.message, ";")});
    kiln_buffer_free(&log);
    return !has_error;
}

static const char *last_mark_in(const char *text) {
    const char *last = NULL;
    for (const char *at = text; (at = strstr(at, BRANCHES_FOLLOW)); at++)
        last = at;
    return last;
}

/* A failure here is not reported: the compile that follows says it properly. */
void kiln_external_preprocess(kiln_installed *installed, kiln_running_task *r) {
    kiln_key tokens = kiln_key_begin("tokens"), positions = kiln_key_begin("positions");
    r->outcome.token_bytes = r->texts[0].size;
    mark_sources(installed, r, &positions);
    kiln_call call = {.installed = installed, .r = r};
    /* When preprocessing fails dxc exits with 0, and only the missing text tells. */
    bool has_run = kiln_call_run(&call, KILN_STEP_PREPROCESS) && !call.failure;
    const char *text = kiln_buffer_text(&call.output), *branches = has_run ? last_mark_in(text) : NULL;
    r->outcome.succeeded = branches && add_warnings(&call, &tokens);
    if (r->outcome.succeeded) {
        kiln_span code = {text, (size_t)(branches - text)};
        kiln_digest digest =
            kiln_digest_tokens(code, r->options.compiler != KILN_COMPILER_GLSLC, &r->outcome.token_bytes);
        kiln_key_add_digest(&tokens, "text", &digest);
        /* Slang names a module after its file, and exports symbols under that name. */
        if (r->options.compiler == KILN_COMPILER_SLANGC)
            kiln_key_add_text(&tokens, "module", r->listing.files[0].name);
        r->outcome.tokens = kiln_key_end(&tokens);
        digest = kiln_digest_tokens(kiln_span_of(branches), true, &(uint64_t){0});
        kiln_key_add_digest(&positions, "branches", &digest);
        kiln_key_add_digest(&positions, "tokens", &r->outcome.tokens);
        r->outcome.exact = kiln_key_end(&positions);
    }
    kiln_buffer_truncate(&r->log, 0);
    kiln_call_end(&call);
}
