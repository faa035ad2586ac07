#include "pipeline/compiler/envelope.h"

#include "core/text.h"

#define DAMAGED "truncated or damaged"

static const kiln_sealed_format batch_format = {.magic = "KLNB", .version = 1};
static const kiln_sealed_format outcomes_format = {.magic = "KLNR", .version = 1};

kiln_tool_name kiln_tool_name_of(const kiln_digest *compiler, const kiln_digest *external) {
    kiln_key key = kiln_key_begin("tool on a farm");
    kiln_key_add_digest(&key, "compiler", compiler);
    kiln_key_add_digest(&key, "external", external);
    kiln_digest digest = kiln_key_end(&key);
    kiln_tool_name name;
    kiln_to_hex(name.text, digest.bytes, sizeof name.text / 2);
    return name;
}

void kiln_envelope_begin_batch(kiln_buffer *bytes, const kiln_envelope *envelope) {
    kiln_sealed_begin(bytes, &batch_format);
    kiln_put_digest(bytes, &envelope->compiler);
    kiln_put_digest(bytes, &envelope->external);
    kiln_put_u32(bytes, envelope->timeout_ms);
}

void kiln_envelope_begin_outcomes(kiln_buffer *bytes, const kiln_digest *batch) {
    kiln_sealed_begin(bytes, &outcomes_format);
    kiln_put_digest(bytes, batch);
}

static const char *unseal(kiln_span bytes, const kiln_sealed_format *format, kiln_cursor *inside) {
    kiln_span body;
    kiln_result result = kiln_unseal(format, bytes, &body);
    if (result)
        return result == KILN_ERROR_VERSION ? "from another version of Kiln" : DAMAGED;
    *inside = kiln_cursor_over(body);
    return NULL;
}

const char *kiln_envelope_open_batch(kiln_span bytes, kiln_envelope *envelope, kiln_span *frames) {
    kiln_cursor cursor;
    const char *fault = unseal(bytes, &batch_format, &cursor);
    if (fault)
        return fault;
    envelope->compiler = kiln_take_digest(&cursor);
    envelope->external = kiln_take_digest(&cursor);
    envelope->timeout_ms = kiln_take_u32(&cursor);
    *frames = (kiln_span){cursor.at, cursor.left};
    return cursor.failed ? DAMAGED : NULL;
}

const char *kiln_envelope_open_outcomes(kiln_span bytes, const kiln_digest *batch, kiln_span *frames) {
    kiln_cursor cursor;
    const char *fault = unseal(bytes, &outcomes_format, &cursor);
    if (fault)
        return fault;
    kiln_digest answered = kiln_take_digest(&cursor);
    *frames = (kiln_span){cursor.at, cursor.left};
    return cursor.failed ? DAMAGED : kiln_digest_equal(&answered, batch) ? NULL : "that of another batch";
}
