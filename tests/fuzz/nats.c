/* Kiln's protocol over NATS, with no server. An input is messages: a letter for the subject, then a span. */
#include "nats.h"

#include "pipeline/farm/controllers/nats/controller.c" /* NOLINT(bugprone-suspicious-include) */

bool fuzz_nats_next(kiln_cursor *input, const char *reply, natsMsg **message) {
    const char *letter = kiln_take(input, 1);
    kiln_span body = kiln_take_span(input);
    if (input->failed)
        return false;
    const char *subject = *letter == 'h'   ? KILN_NATS_BUILDS "x.here"
                          : *letter == 'q' ? KILN_NATS_BUILDS "x.queued.2"
                                           : KILN_NATS_BUILDS "x.call";
    FUZZ_CHECK(natsMsg_Create(message, subject, reply, body.data, (int)body.size) == NATS_OK);
    return true;
}

static bool tell_build(kiln_cursor input) {
    farm *f = KILN_NEW(farm, 1);
    *f = (farm){.id = "x", .mutex = kiln_mutex_create(), .changed = kiln_condition_create(), .is_unsubscribed = true};
    for (uint64_t id = 1; id <= 2; id++) {
        batch b = {.id = id};
        kiln_buffer_add_text(&b.input, "a batch");
        KILN_PUSH(f->batches, b);
    }
    for (natsMsg *message; fuzz_nats_next(&input, "reply", &message);)
        on_message(NULL, NULL, message, f);
    bool finished = slots_for(f, "tool") && f->batches.items[0].has_ended && !f->batches.items[0].failure;
    stop(f);
    return finished;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    nats_Open(-1); /* Messages cannot be destroyed before. */
    kiln_cursor input = kiln_cursor_over((kiln_span){(const char *)data, size});
    fuzz_accepted = tell_build(input);
    fuzz_accepted |= fuzz_nats_tell_worker(input);
    return 0;
}
