/* A set of pipeline states, and its file, which is sealed: count (runs first_tick span(key))... */
#include "runtime/precache/recording.h"

#include "core/report.h"
#include "core/sealed.h"
#include "runtime/library/format.h"
#include "runtime/precache/whole_file.h"

#include <stdlib.h>

static const kiln_sealed_format recording_format = {.magic = "KLPR", .version = 1, .checksum_first = true};

typedef struct item {
    kiln_keyed keyed;
    kiln_recorded public;
    kiln_owned_state *state;
} item;

struct kiln_recording {
    kiln_recording_desc desc;
    kiln_index index;
    item **items;
    size_t capacity;
    bool is_sorted;
};

static kiln_result fail_memory(const kiln_recording_desc *desc) {
    return KILN_FAIL(&desc->reporter, KILN_ERROR_MEMORY, "live.memory", KILN_NOWHERE, "out of memory");
}

static kiln_result fail_argument(const kiln_recording *recording, const char *what) {
    return KILN_FAIL(recording ? &recording->desc.reporter : NULL, KILN_ERROR_ARGUMENT, "live.argument", KILN_NOWHERE,
                     "%s", what);
}

kiln_result kiln_recording_create(const kiln_recording_desc *their_desc, kiln_recording **out) {
    kiln_recording model = {0};
    kiln_desc_read(&model.desc, sizeof model.desc, their_desc);
    if (out)
        *out = NULL;
    if (!out || !model.desc.files.open != !model.desc.files.read)
        return fail_argument(&model, "a recording needs somewhere to put it, and both or neither of `files.open` and "
                                     "`files.read`");
    *out = kiln_allocator_allocate(&model.desc.allocator, sizeof model);
    if (!*out)
        return fail_memory(&model.desc);
    **out = model;
    return KILN_OK;
}

void kiln_recording_destroy(kiln_recording *recording) {
    if (!recording)
        return;
    kiln_allocator allocator = recording->desc.allocator;
    for (size_t i = 0; i < recording->index.count; i++)
        kiln_allocator_release(&allocator, recording->items[i]->state);
    kiln_index_clear(&recording->index, &allocator, true);
    kiln_allocator_release(&allocator, recording->items);
    kiln_allocator_release(&allocator, recording);
}

static item *add_item(kiln_recording *recording, kiln_span key, kiln_id id) {
    const kiln_allocator *allocator = &recording->desc.allocator;
    item **items =
        kiln_allocator_grow(allocator, recording->items, recording->index.count, &recording->capacity, sizeof(item *));
    if (!items)
        return NULL;
    recording->items = items;
    item *added = kiln_allocator_allocate(allocator, sizeof *added);
    kiln_owned_state *state = added ? kiln_state_from_key(allocator, key) : NULL;
    if (!state) {
        kiln_allocator_release(allocator, added);
        return NULL;
    }
    *added =
        (item){.keyed.id = id, .public = {.state = &state->state, .shader_only = state->shader_only}, .state = state};
    recording->items[recording->index.count] = added;
    kiln_index_add(&recording->index, allocator, &added->keyed);
    return added;
}

kiln_result kiln_recording_merge(kiln_recording *recording, kiln_span key, uint32_t runs, uint64_t first_tick) {
    kiln_id id = kiln_id_of(key.data, key.size);
    item *found = (item *)kiln_index_find(&recording->index, id);
    found = found ? found : add_item(recording, key, id);
    if (!found)
        return KILN_ERROR_MEMORY;
    kiln_recorded *recorded = &found->public;
    if (runs && (!recorded->runs || first_tick < recorded->first_tick))
        recorded->first_tick = first_tick;
    recorded->runs += KILN_MIN(runs, UINT32_MAX - recorded->runs);
    recording->is_sorted = false;
    return KILN_OK;
}

bool kiln_recording_holds(kiln_recording *recording, kiln_id key_id) {
    return kiln_index_find(&recording->index, key_id) != NULL;
}

kiln_result kiln_recording_merge_all(kiln_recording *recording, const kiln_recording *other) {
    for (size_t i = 0; i < other->index.count; i++) {
        const item *at = other->items[i];
        KILN_TRY(kiln_recording_merge(recording, at->state->key, at->public.runs, at->public.first_tick));
    }
    return KILN_OK;
}

kiln_span kiln_recorded_key(const kiln_recorded *recorded) {
    return KILN_OWNER(recorded, item, public)->state->key;
}

kiln_result kiln_recording_add(kiln_recording *recording, const kiln_pipeline_state *state, bool shader_only,
                               uint32_t runs, uint64_t first_tick) {
    if (!recording)
        return KILN_ERROR_ARGUMENT;
    const kiln_recording_desc *desc = &recording->desc;
    kiln_state_key key;
    KILN_TRY(kiln_state_key_make(&desc->allocator, &desc->reporter, state, shader_only, &key));
    kiln_result result = kiln_recording_merge(recording, key.span, runs, first_tick);
    kiln_state_key_release(&desc->allocator, &key);
    return result ? fail_memory(desc) : KILN_OK;
}

size_t kiln_recording_count(const kiln_recording *recording) {
    return recording ? recording->index.count : 0;
}

static int compare_items(const void *first, const void *second) {
    const item *a = *(const item *const *)first, *b = *(const item *const *)second;
    if (!a->public.runs != !b->public.runs)
        return a->public.runs ? -1 : 1;
    if (a->public.first_tick != b->public.first_tick)
        return a->public.first_tick < b->public.first_tick ? -1 : 1;
    if (a->public.runs != b->public.runs)
        return a->public.runs > b->public.runs ? -1 : 1;
    /* No key is the start of another. */
    return memcmp(a->state->key.data, b->state->key.data, KILN_MIN(a->state->key.size, b->state->key.size));
}

const kiln_recorded *kiln_recording_get(kiln_recording *recording, size_t index) {
    if (index >= kiln_recording_count(recording))
        return NULL;
    if (!recording->is_sorted) {
        qsort(recording->items, recording->index.count, sizeof(item *), compare_items);
        recording->is_sorted = true;
    }
    return &recording->items[index]->public;
}

/* Without a recording it only checks. */
static kiln_result read_items(kiln_recording *recording, kiln_span body) {
    kiln_cursor cursor = kiln_cursor_over(body);
    for (uint64_t left = kiln_take_number(&cursor); left && !cursor.failed; left--) {
        uint32_t runs = kiln_take_below(&cursor, UINT64_MAX);
        uint64_t first_tick = kiln_take_number(&cursor);
        kiln_span key = kiln_take_span(&cursor);
        if (!recording)
            cursor.failed |= !kiln_state_key_is_valid(key);
        else if (kiln_recording_merge(recording, key, runs, first_tick))
            return fail_memory(&recording->desc);
    }
    return cursor.failed || cursor.left ? KILN_ERROR_CORRUPT : KILN_OK;
}

kiln_result kiln_recording_read(kiln_recording *recording, const void *bytes, size_t size, const char *path) {
    if (!recording || (size && !bytes))
        return fail_argument(recording, "reading a recording needs its bytes");
    const kiln_reporter *reporter = &recording->desc.reporter;
    kiln_span body;
    kiln_result result = kiln_unseal(&recording_format, (kiln_span){bytes, size}, &body);
    if (result == KILN_ERROR_VERSION)
        return KILN_FAIL(reporter, result, "recording.version", KILN_IN_FILE(path),
                         "the recording has format version %u, and this Kiln reads version %u",
                         (unsigned)kiln_sealed_version(bytes), (unsigned)recording_format.version);
    if (result == KILN_ERROR_INPUT)
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "recording.damaged", KILN_IN_FILE(path),
                         "it does not begin as a recording does");
    if (result || read_items(NULL, body))
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "recording.damaged", KILN_IN_FILE(path),
                         "the recording is damaged: %s",
                         result ? "its checksum does not match" : "an item is malformed");
    return read_items(recording, body);
}

kiln_result kiln_recording_load(kiln_recording *recording, const char *path) {
    if (!recording || !path)
        return fail_argument(recording, "loading a recording needs its path");
    kiln_span file;
    KILN_TRY(kiln_whole_file_read(&recording->desc, path, &file));
    kiln_result result = kiln_recording_read(recording, file.data, file.size, path);
    kiln_allocator_release(&recording->desc.allocator, (void *)file.data);
    return result;
}

static size_t write_items(kiln_recording *recording, kiln_encoder encoder) {
    kiln_encode_number(&encoder, recording->index.count);
    const kiln_recorded *recorded;
    for (size_t i = 0; (recorded = kiln_recording_get(recording, i)); i++) {
        kiln_encode_number(&encoder, recorded->runs);
        kiln_encode_number(&encoder, recorded->first_tick);
        kiln_encode_span(&encoder, kiln_recorded_key(recorded));
    }
    return encoder.size;
}

kiln_result kiln_recording_save(kiln_recording *recording, const char *path) {
    if (!recording || !path)
        return fail_argument(recording, "saving a recording needs its path");
    size_t size = write_items(recording, (kiln_encoder){.size = KILN_SEAL_SIZE});
    char *bytes = kiln_allocator_allocate(&recording->desc.allocator, size);
    if (!bytes)
        return fail_memory(&recording->desc);
    write_items(recording, (kiln_encoder){bytes, KILN_SEAL_SIZE, size});
    kiln_seal(&recording_format, bytes, size);
    kiln_result result = kiln_whole_file_write(&recording->desc, path, bytes, size);
    kiln_allocator_release(&recording->desc.allocator, bytes);
    return result;
}

static kiln_result predict(kiln_recording *recording, const char *material, const kiln_predicted_pass *pass,
                           uint32_t description_format) {
    if (pass->value_count > KILN_MAX_AXES - 3 || (pass->value_count && !pass->values))
        return fail_argument(recording, "a predicted pass needs as many values as it counts, and at most 253");
    kiln_axis_value values[2][KILN_MAX_AXES];
    for (int i = 0; i < 2; i++) {
        values[i][0] = (kiln_axis_value){"factory", pass->factory};
        values[i][1] = (kiln_axis_value){"pass", pass->pass};
        values[i][2] = (kiln_axis_value){"stage", i ? "pixel" : "vertex"};
        if (pass->value_count)
            memcpy(&values[i][3], pass->values, pass->value_count * sizeof *pass->values);
    }
    uint32_t count = 3 + pass->value_count;
    kiln_pipeline_stage stages[] = {{material, values[0], count, false}, {material, values[1], count, true}};
    kiln_pipeline_state state = {.stages = stages,
                                 .stage_count = 2,
                                 .description = pass->description,
                                 .description_size = pass->description_size,
                                 .description_format = description_format};
    return kiln_recording_add(recording, &state, false, 0, 0);
}

kiln_result kiln_recording_predict(kiln_recording *recording, const kiln_prediction_desc *their_desc) {
    kiln_prediction_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (!recording || (desc.material_count && !desc.materials) || (desc.pass_count && !desc.passes))
        return fail_argument(recording, "a prediction needs as many materials and passes as it counts");
    for (size_t i = 0; i < desc.material_count; i++)
        for (size_t pass = 0; pass < desc.pass_count; pass++)
            KILN_TRY(predict(recording, desc.materials[i], &desc.passes[pass], desc.description_format));
    return KILN_OK;
}
