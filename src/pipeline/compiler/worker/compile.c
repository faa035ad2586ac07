#include "pipeline/compiler/worker/compile.h"

#include "core/log.h"
#include "pipeline/compiler/worker/call.h"
#include "pipeline/compiler/worker/task.h"
#include "pipeline/spirv/reflection.h"
#include "pipeline/spirv/varyings.h"
#include "system/thread.h"

#include <shaderc/shaderc.h>

struct kiln_compiler {
    shaderc_compiler_t shaderc; /* Its built-in tables take longer to make than most shaders to compile. */
    kiln_table blobs;           /* Digest -> kiln_span. */
    kiln_arena blob_bytes;
    kiln_table installed; /* Identity -> kiln_installed. */
};

kiln_compiler *kiln_compiler_create(void) {
    shaderc_compiler_t shaderc = shaderc_compiler_initialize();
    if (!shaderc)
        return NULL;
    kiln_compiler *compiler = KILN_NEW(kiln_compiler, 1);
    compiler->shaderc = shaderc;
    return compiler;
}

void kiln_compiler_destroy(kiln_compiler *compiler) {
    if (!compiler)
        return;
    kiln_compiler_forget(compiler);
    for (size_t i = 0; i < compiler->installed.count; i++) {
        kiln_installed *installed = compiler->installed.entries[i].pointer;
        kiln_end_host(installed);
        kiln_process_pool_destroy(installed->runs);
        kiln_external_free(&installed->external);
        free(installed->slang);
        free(installed);
    }
    kiln_table_free(&compiler->installed);
    shaderc_compiler_release(compiler->shaderc);
    free(compiler);
}

bool kiln_compiler_keep_blob(kiln_compiler *compiler, kiln_span frame) {
    if (frame.size < KILN_DIGEST_SIZE)
        return false;
    kiln_span *blob = KILN_ARENA_NEW(&compiler->blob_bytes, kiln_span, 1);
    blob->size = frame.size - KILN_DIGEST_SIZE;
    blob->data = kiln_arena_copy(&compiler->blob_bytes, frame.data + KILN_DIGEST_SIZE, blob->size);
    kiln_table_insert(&compiler->blobs, (kiln_span){frame.data, KILN_DIGEST_SIZE}, NULL)->pointer = blob;
    return true;
}

bool kiln_compiler_keep_external(kiln_compiler *compiler, kiln_span frame) {
    kiln_cursor cursor = kiln_cursor_over(frame);
    kiln_external external = {0};
    kiln_take_external(&cursor, &external);
    kiln_table_entry *entry = kiln_table_insert(&compiler->installed, kiln_digest_span(&external.identity), NULL);
    if (!entry->pointer)
        entry->pointer = KILN_NEW(kiln_installed, 1);
    kiln_installed *installed = entry->pointer;
    kiln_external_free(&installed->external);
    installed->external = external;
    return !cursor.failed;
}

void kiln_compiler_forget(kiln_compiler *compiler) {
    for (size_t i = 0; i < compiler->installed.count; i++)
        kiln_installed_forget(compiler->installed.entries[i].pointer);
    kiln_table_free(&compiler->blobs);
    kiln_arena_free(&compiler->blob_bytes);
}

bool kiln_task_fail(kiln_running_task *r, const char *id, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kiln_report_list(&r->reporter, KILN_SEVERITY_ERROR, id, KILN_IN_FILE(r->listing.files[0].name), format, arguments);
    va_end(arguments);
    return false;
}

void kiln_running_task_free(kiln_running_task *r) {
    kiln_buffer_free(&r->log);
    kiln_buffer_free(&r->code);
    kiln_buffer_free(&r->debug);
    kiln_buffer_free(&r->declared);
    kiln_arena_free(&r->arena);
}

static bool find_blob(const kiln_compiler *compiler, const kiln_digest *digest, kiln_span *blob) {
    const kiln_table_entry *entry = kiln_table_find(&compiler->blobs, kiln_digest_span(digest));
    if (entry)
        *blob = *(const kiln_span *)entry->pointer;
    return entry != NULL;
}

static bool find_sources(const kiln_compiler *compiler, kiln_running_task *r) {
    kiln_span listing;
    if (!find_blob(compiler, &r->task->listing, &listing) || !kiln_listing_read(listing, &r->arena, &r->listing))
        return false;
    r->texts = KILN_ARENA_NEW(&r->arena, kiln_span, r->listing.file_count);
    for (uint32_t i = 0; i < r->listing.file_count; i++)
        if (!find_blob(compiler, &r->listing.files[i].digest, &r->texts[i]))
            return false;
    return true;
}

static bool compile(void *user, kiln_running_task *r) {
    kiln_compiler *compiler = user;
    if (r->options.compiler == KILN_COMPILER_SHADERC)
        return kiln_embedded_compile(compiler->shaderc, r);
    return kiln_external_compile(
        kiln_table_find(&compiler->installed, kiln_digest_span(&r->options.compiler_identity))->pointer, r);
}

/* From the compiler's SPIR-V to what is shipped. */
static bool finish(kiln_compiler *compiler, kiln_running_task *r, kiln_buffer *reflection) {
    const kiln_options *options = &r->options;
    if (*options->varyings)
        kiln_varyings_apply(options->varyings, options->stage, &r->code, &r->declared);
    kiln_buffer spirv = {0}, declared = {0};
    if (*options->varyings && r->debug.size &&
        kiln_reflect(kiln_buffer_span(&r->debug), r->listing.files[0].name, NULL, &declared))
        kiln_varyings_apply(options->varyings, options->stage, &r->debug, &declared);
    kiln_buffer_free(&declared);
    kiln_buffer_add(&spirv, r->code.data, r->code.size);
    bool ok = kiln_check_bindings(r, compile, compiler) && (options->format == KILN_CODE_SPIRV || kiln_translate(r));
    if (ok && options->reflect)
        kiln_reflection_keep_used(kiln_buffer_span(&r->declared), kiln_buffer_span(&spirv), reflection);
    kiln_buffer_free(&spirv);
    return ok;
}

static void run(kiln_compiler *compiler, kiln_running_task *r, kiln_buffer *reflection) {
    kiln_phase phase = r->task->phase;
    bool is_embedded = r->options.compiler == KILN_COMPILER_SHADERC;
    const kiln_table_entry *installed =
        kiln_table_find(&compiler->installed, kiln_digest_span(&r->options.compiler_identity));
    if (!is_embedded && !installed) {
        kiln_report(&r->reporter, KILN_SEVERITY_ERROR, "compiler.missing", KILN_NOWHERE,
                    "this worker does not have the %s that the job needs", kiln_compiler_name(r->options.compiler));
    } else if (phase == KILN_PHASE_OPTIMIZE) {
        bool is_optimized = is_embedded ? kiln_embedded_optimize(r) : kiln_external_optimize(installed->pointer, r);
        /* After a failure here the job is compiled whole, and that has the names to say what is wrong. */
        r->outcome.succeeded = is_optimized && !kiln_bindings_are_in_doubt(r);
    } else if (phase == KILN_PHASE_PREPROCESS && is_embedded) {
        kiln_embedded_preprocess(compiler->shaderc, r);
    } else if (phase == KILN_PHASE_PREPROCESS) {
        kiln_external_preprocess(installed->pointer, r);
    } else {
        r->outcome.succeeded = compile(compiler, r);
        if (r->outcome.succeeded && phase != KILN_PHASE_FRONT_END && kiln_options_make_spirv(&r->options))
            r->outcome.succeeded = finish(compiler, r, reflection);
    }
}

bool kiln_compiler_run(kiln_compiler *compiler, const kiln_received_task *task, kiln_buffer *answer) {
    kiln_cursor options = kiln_cursor_over(task->options);
    kiln_running_task r = {.task = task, .options = kiln_take_options(&options)};
    r.reporter = kiln_log_reporter(&r.log);
    kiln_buffer reflection = {0};
    bool well_formed = !options.failed && (task->phase == KILN_PHASE_OPTIMIZE || find_sources(compiler, &r));
    if (well_formed) {
        uint64_t started = kiln_clock_ns();
        run(compiler, &r, &reflection);
        r.outcome.compile_ns = kiln_clock_ns() - started;
        r.outcome.log = kiln_buffer_span(&r.log);
        r.outcome.code = kiln_buffer_span(&r.code);
        r.outcome.debug = kiln_buffer_span(&r.debug);
        r.outcome.reflection = kiln_buffer_span(task->phase == KILN_PHASE_FRONT_END ? &r.declared : &reflection);
        kiln_batch_add_outcome(answer, &r.outcome);
    }
    kiln_buffer_free(&reflection);
    kiln_running_task_free(&r);
    return well_formed;
}
