/* What passes between a build and its workers: envelopes, frames, tasks, options, listings and outcomes. The input gets
 * a true checksum, which whoever forges a batch can give it too. */
#include "fuzz.h"

#include "core/table.h"
#include "pipeline/compiler/arguments.h"
#include "pipeline/compiler/batch.h"
#include "pipeline/compiler/envelope.h"
#include "pipeline/spirv/reflection.h"

static void try_task(const kiln_received_task *task, kiln_arena *arena) {
    kiln_cursor cursor = kiln_cursor_over(task->options);
    kiln_options options = kiln_take_options(&cursor);
    kiln_options_may_travel(task->options);
    fuzz_touch(task->module.data, task->module.size);
    if (cursor.failed)
        return;
    kiln_options_can_split(&options);
    kiln_options_spirv_minor(&options);
    fuzz_touch_text(kiln_options_output_entry(&options));
    kiln_text_list words = {0};
    if (options.compiler > KILN_COMPILER_SHADERC)
        kiln_arguments_for(
            &(kiln_invocation){&options, &(kiln_external){.path = "tool"}, task->defines,
                               task->phase == KILN_PHASE_PREPROCESS ? KILN_STEP_PREPROCESS : KILN_STEP_DEBUG, "a", "b",
                               "pdb/"},
            arena, &words);
    for (size_t i = 0; i < words.count; i++)
        fuzz_touch_text(words.items[i]);
    free(words.items);
}

static void try_listing(kiln_span bytes, kiln_arena *arena) {
    kiln_listing listing;
    if (!kiln_listing_read(bytes, arena, &listing))
        return;
    FUZZ_CHECK(listing.file_count);
    for (const kiln_bundled_file *file = listing.files; file < listing.files + listing.file_count; file++)
        for (uint32_t i = 0; i < file->include_count; i++)
            FUZZ_CHECK(file->includes[i].file < listing.file_count || file->includes[i].file == KILN_INCLUDE_FAILS);
}

static bool try_frame(kiln_frame_kind kind, kiln_span body, kiln_arena *arena) {
    kiln_received_task task;
    kiln_outcome outcome;
    kiln_cursor cursor = kiln_cursor_over(body);
    if (kind == KILN_FRAME_TASK && kiln_task_read(body, &task)) {
        try_task(&task, arena);
    } else if (kind == KILN_FRAME_BLOB && kiln_take(&cursor, KILN_DIGEST_SIZE)) {
        try_listing((kiln_span){cursor.at, cursor.left}, arena);
    } else if (kind == KILN_FRAME_OUTCOME && kiln_outcome_read(body, &outcome)) {
        kiln_buffer survivors = {0};
        fuzz_touch_log(outcome.log);
        kiln_reflection_keep_used(outcome.reflection, outcome.code, &survivors);
        kiln_buffer_free(&survivors);
    } else if (kind == KILN_FRAME_COMPILER) {
        kiln_external external = {0};
        kiln_take_external(&cursor, &external);
        kiln_external_free(&external);
    } else {
        return false;
    }
    return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_buffer sealed = {0};
    kiln_buffer_add(&sealed, data, size);
    kiln_sealed_end(&sealed);
    kiln_span frames, body, bytes = kiln_buffer_span(&sealed);
    fuzz_accepted = !kiln_envelope_open_batch(bytes, &(kiln_envelope){.timeout_ms = 0}, &frames) ||
                    !kiln_envelope_open_outcomes(bytes, &(kiln_digest){{0}}, &frames);
    kiln_cursor stream = kiln_cursor_over(fuzz_accepted ? frames : kiln_span_of(""));
    kiln_arena arena = {0};
    for (kiln_frame_kind kind; kiln_frame_take(&stream, &kind, &body);) {
        char *own = fuzz_text(body.data, body.size);
        fuzz_accepted &= try_frame(kind, (kiln_span){own, body.size}, &arena);
        free(own);
    }
    kiln_arena_free(&arena);
    kiln_buffer_free(&sealed);
    return 0;
}
