#include "runtime/live/state.h"

#include "core/report.h"
#include "runtime/library/format.h"

void kiln_encode_bytes(kiln_encoder *encoder, const void *bytes, size_t size) {
    if (size && encoder->size <= encoder->capacity && size <= encoder->capacity - encoder->size)
        memcpy(encoder->to + encoder->size, bytes, size);
    encoder->size += size;
}

void kiln_encode_number(kiln_encoder *encoder, uint64_t value) {
    do {
        unsigned char byte = (unsigned char)((value & 0x7F) | (value > 0x7F ? 0x80 : 0));
        kiln_encode_bytes(encoder, &byte, 1);
        value >>= 7;
    } while (value);
}

void kiln_encode_span(kiln_encoder *encoder, kiln_span span) {
    kiln_encode_number(encoder, span.size);
    kiln_encode_bytes(encoder, span.data, span.size);
    kiln_encode_bytes(encoder, "", 1);
}

static kiln_result check_stage(const kiln_reporter *reporter, const kiln_pipeline_stage *stage) {
    if (!stage->name || (stage->value_count && !stage->values))
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                         "a pipeline's stage needs a name, and as many values as it counts");
    if (stage->value_count > KILN_MAX_AXES)
        return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "live.limit", KILN_NOWHERE,
                         "'%s' is given %u values, and a shader has at most %d axes", stage->name,
                         (unsigned)stage->value_count, KILN_MAX_AXES);
    for (const kiln_axis_value *at = stage->values; stage->value_count && at < stage->values + stage->value_count;
         at++) {
        if (!at->axis || !at->value)
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                             "'%s' is given a null axis or value", stage->name);
        for (const kiln_axis_value *earlier = stage->values; earlier < at; earlier++)
            if (strcmp(earlier->axis, at->axis) == 0)
                return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "live.repeated-axis", KILN_NOWHERE,
                                 "axis %s of '%s' is given twice", at->axis, stage->name);
    }
    return KILN_OK;
}

static void write_stage(kiln_encoder *encoder, const kiln_pipeline_stage *stage) {
    const kiln_axis_value *sorted[KILN_MAX_AXES];
    for (uint32_t i = 0; i < stage->value_count; i++) {
        uint32_t at = i;
        for (; at && strcmp(sorted[at - 1]->axis, stage->values[i].axis) > 0; at--)
            sorted[at] = sorted[at - 1];
        sorted[at] = &stage->values[i];
    }
    kiln_encode_span(encoder, kiln_span_of(stage->name));
    kiln_encode_number(encoder, stage->optional);
    kiln_encode_number(encoder, stage->value_count);
    for (uint32_t i = 0; i < stage->value_count; i++) {
        kiln_encode_span(encoder, kiln_span_of(sorted[i]->axis));
        kiln_encode_span(encoder, kiln_span_of(sorted[i]->value));
    }
}

static kiln_span write_key(kiln_encoder encoder, const kiln_pipeline_state *state, bool shader_only) {
    kiln_encode_number(&encoder, shader_only);
    kiln_encode_number(&encoder, state->description_format);
    kiln_encode_number(&encoder, state->stage_count);
    for (uint32_t i = 0; i < state->stage_count; i++)
        write_stage(&encoder, &state->stages[i]);
    kiln_encode_span(&encoder, (kiln_span){state->description, state->description_size});
    return (kiln_span){encoder.to, encoder.size};
}

static kiln_result fail_too_large(const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_LIMIT, "live.limit", KILN_NOWHERE,
                     "a pipeline may have at most %d stages, and %d bytes of names, values and description",
                     KILN_PIPELINE_MAX_STAGES, KILN_PIPELINE_MAX_BYTES);
}

kiln_result kiln_state_key_make(const kiln_allocator *allocator, const kiln_reporter *reporter,
                                const kiln_pipeline_state *their_state, bool shader_only, kiln_state_key *key) {
    kiln_pipeline_state state;
    kiln_desc_read(&state, sizeof state, their_state);
    if (!state.stages || !state.stage_count || (state.description_size && !state.description) ||
        (shader_only && state.stage_count != 1))
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                         "a pipeline needs a stage at least, a shader exactly one, and a description its bytes");
    if (state.stage_count > KILN_PIPELINE_MAX_STAGES || state.description_size > KILN_PIPELINE_MAX_BYTES)
        return fail_too_large(reporter);
    for (uint32_t i = 0; i < state.stage_count; i++)
        KILN_TRY(check_stage(reporter, &state.stages[i]));
    key->span = write_key((kiln_encoder){key->room, 0, sizeof key->room}, &state, shader_only);
    if (key->span.size <= sizeof key->room)
        return KILN_OK;
    if (key->span.size > KILN_PIPELINE_MAX_BYTES)
        return fail_too_large(reporter);
    char *bytes = kiln_allocator_allocate(allocator, key->span.size);
    if (!bytes)
        return KILN_FAIL(reporter, KILN_ERROR_MEMORY, "live.memory", KILN_NOWHERE, "out of memory");
    key->span = write_key((kiln_encoder){bytes, 0, key->span.size}, &state, shader_only);
    return KILN_OK;
}

void kiln_state_key_release(const kiln_allocator *allocator, kiln_state_key *key) {
    if (key->span.data != key->room)
        kiln_allocator_release(allocator, (void *)key->span.data);
}

/* Only the shortest form of a number is valid, or else one state would have several keys. */
static uint32_t take_shortest(kiln_cursor *cursor, uint64_t limit) {
    size_t before = cursor->left;
    uint32_t value = kiln_take_below(cursor, limit);
    kiln_encoder measure = {0};
    kiln_encode_number(&measure, value);
    cursor->failed |= before - cursor->left != measure.size;
    return value;
}

static kiln_span take_bytes(kiln_cursor *cursor) {
    uint32_t size = take_shortest(cursor, cursor->left);
    const char *bytes = kiln_take(cursor, (uint64_t)size + 1);
    cursor->failed |= !bytes || bytes[size];
    return cursor->failed ? (kiln_span){"", 0} : (kiln_span){bytes, size};
}

static const char *take_name(kiln_cursor *cursor) {
    kiln_span text = take_bytes(cursor);
    cursor->failed |= strlen(text.data) != text.size;
    return text.data;
}

/* Stores the stages and values if there is somewhere to. Gives the number of values, or SIZE_MAX for a bad key. */
static size_t read_key(kiln_span key, kiln_owned_state *out, kiln_pipeline_stage *stages, kiln_axis_value *values) {
    kiln_cursor cursor = kiln_cursor_over(key);
    *out = (kiln_owned_state){.state = {.struct_size = sizeof out->state, .stages = stages}, .key = key};
    out->shader_only = take_shortest(&cursor, 2);
    out->state.description_format = take_shortest(&cursor, UINT64_MAX);
    out->state.stage_count = take_shortest(&cursor, out->shader_only ? 2 : KILN_PIPELINE_MAX_STAGES + 1);
    size_t value_count = 0;
    for (uint32_t i = 0; i < out->state.stage_count; i++) {
        kiln_pipeline_stage stage = {.name = take_name(&cursor), .values = values ? values + value_count : NULL};
        stage.optional = take_shortest(&cursor, 2);
        stage.value_count = take_shortest(&cursor, KILN_MAX_AXES + 1);
        const char *previous = NULL;
        for (uint32_t at = 0; at < stage.value_count; at++, value_count++) {
            kiln_axis_value value = {.axis = take_name(&cursor)};
            value.value = take_name(&cursor);
            cursor.failed |= previous && strcmp(previous, value.axis) >= 0;
            previous = value.axis;
            if (values)
                values[value_count] = value;
        }
        if (stages)
            stages[i] = stage;
    }
    kiln_span description = take_bytes(&cursor);
    out->state.description = description.data;
    out->state.description_size = description.size;
    return cursor.failed || cursor.left || !out->state.stage_count ? SIZE_MAX : value_count;
}

bool kiln_state_key_is_valid(kiln_span key) {
    return key.size <= KILN_PIPELINE_MAX_BYTES && read_key(key, &(kiln_owned_state){0}, NULL, NULL) != SIZE_MAX;
}

kiln_owned_state *kiln_state_from_key(const kiln_allocator *allocator, kiln_span key) {
    kiln_owned_state shape;
    size_t value_count = read_key(key, &shape, NULL, NULL);
    size_t key_at =
        sizeof shape + shape.state.stage_count * sizeof(kiln_pipeline_stage) + value_count * sizeof(kiln_axis_value);
    /* The key is placed so that the description within it is aligned. */
    key_at += (0 - key_at - (size_t)((const char *)shape.state.description - key.data)) % 8;
    kiln_owned_state *owned = kiln_allocator_allocate(allocator, key_at + key.size);
    if (!owned)
        return NULL;
    key.data = memcpy((char *)owned + key_at, key.data, key.size);
    kiln_pipeline_stage *stages = (kiln_pipeline_stage *)(owned + 1);
    read_key(key, owned, stages, (kiln_axis_value *)(stages + shape.state.stage_count));
    return owned;
}
