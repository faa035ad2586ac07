#include "pipeline/compiler/envelope.h"

#include "core/checksum.h"
#include "core/text.h"

#define BATCH_MAGIC "KLNB"
#define OUTCOMES_MAGIC "KLNR"
#define DAMAGED "truncated or damaged"

enum {
    VERSION = 1,
    START_SIZE = 8,
    CHECKSUM_SIZE = 8
};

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
    kiln_buffer_add_text(bytes, BATCH_MAGIC);
    kiln_put_u32(bytes, VERSION);
    kiln_put_digest(bytes, &envelope->compiler);
    kiln_put_digest(bytes, &envelope->external);
    kiln_put_u32(bytes, envelope->timeout_ms);
}

void kiln_envelope_begin_outcomes(kiln_buffer *bytes, const kiln_digest *batch) {
    kiln_buffer_add_text(bytes, OUTCOMES_MAGIC);
    kiln_put_u32(bytes, VERSION);
    kiln_put_digest(bytes, batch);
}

void kiln_envelope_seal(kiln_buffer *bytes) {
    kiln_put_u64(bytes, kiln_checksum(bytes->data, bytes->size));
}

static const char *unseal(kiln_span bytes, const char *magic, kiln_cursor *inside) {
    if (bytes.size < START_SIZE + CHECKSUM_SIZE || memcmp(bytes.data, magic, 4) != 0)
        return DAMAGED;
    if (kiln_load_u32(bytes.data + 4) != VERSION)
        return "from another version of Kiln";
    size_t checked = bytes.size - CHECKSUM_SIZE;
    *inside = kiln_cursor_over((kiln_span){bytes.data + START_SIZE, checked - START_SIZE});
    return kiln_load_u64(bytes.data + checked) == kiln_checksum(bytes.data, checked) ? NULL : DAMAGED;
}

const char *kiln_envelope_open_batch(kiln_span bytes, kiln_envelope *envelope, kiln_span *frames) {
    kiln_cursor cursor;
    const char *fault = unseal(bytes, BATCH_MAGIC, &cursor);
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
    const char *fault = unseal(bytes, OUTCOMES_MAGIC, &cursor);
    if (fault)
        return fault;
    kiln_digest answered = kiln_take_digest(&cursor);
    *frames = (kiln_span){cursor.at, cursor.left};
    return cursor.failed ? DAMAGED : kiln_digest_equal(&answered, batch) ? NULL : "that of another batch";
}
