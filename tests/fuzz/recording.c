/* A recording's body, sealed here so that it gets past the checksum, and then precached. */
#include "fuzz.h"

#include "../live/mock_source.h"
#include "core/checksum.h"

static kiln_result create_pipeline(void *user, const kiln_live_pipeline_parts *parts, const kiln_reporter *reporter,
                                   uint64_t *pipeline) {
    (void)user;
    (void)reporter;
    fuzz_touch(parts->state->description, parts->state->description_size);
    *pipeline = 1;
    return KILN_OK;
}

static void precache(kiln_recording *recording) {
    static mock_source *mock;
    mock = mock ? mock : mock_create(3, 4);
    kiln_live *live;
    kiln_live_precache *started;
    kiln_live_progress progress = {0};
    FUZZ_CHECK(!kiln_live_create(KILN_DESC(kiln_live_desc, .source = &mock->source, .create_pipeline = create_pipeline),
                                 &live));
    FUZZ_CHECK(!kiln_live_start_precache(live, KILN_DESC(kiln_live_precache_desc, .recording = recording), &started));
    kiln_live_finish_precache(started);
    kiln_live_get_progress(started, &progress);
    FUZZ_CHECK(progress.ready + progress.skipped + progress.failed == kiln_recording_count(recording));
    kiln_live_destroy(live);
    FUZZ_CHECK(!mock->snapshots);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    kiln_buffer file = {0};
    kiln_buffer_add_text(&file, "KLPR");
    kiln_put_u32(&file, 1);
    kiln_put_u64(&file, kiln_checksum(data, size));
    kiln_buffer_add(&file, data, size);
    kiln_recording *recording;
    FUZZ_CHECK(!kiln_recording_create(KILN_DESC(kiln_recording_desc, .reporter = fuzz_reporter), &recording));
    fuzz_accepted = fuzz_verdict(!kiln_recording_read(recording, file.data, file.size, "input"));
    kiln_buffer_free(&file);
    size_t count = kiln_recording_count(recording);
    FUZZ_CHECK(fuzz_accepted || !count);
    /* Each state has one key, so adding it again adds nothing. */
    for (size_t i = 0; i < count; i++) {
        const kiln_recorded *item = kiln_recording_get(recording, i);
        FUZZ_CHECK(!kiln_recording_add(recording, item->state, item->shader_only, 0, 0));
        FUZZ_CHECK(kiln_recording_count(recording) == count);
    }
    precache(recording);
    kiln_recording_destroy(recording);
    return 0;
}
