/* What each command is, and its serialised form:
 *
 *   recording = "KGPU" version:number count:number record*
 *   record    = type:number field* (element's field* | payload bytes)*
 *
 * Every field is a LEB128 number (a float as its bits), in the order of the shapes below. */
#include "render/gpu/contract/records.h"

#include "core/cursor.h"

enum {
    VERSION = 1,
    GRAPHICS = 1 << KILN_GPU_QUEUE_GRAPHICS,
    SHADING = GRAPHICS | 1 << KILN_GPU_QUEUE_COMPUTE,
    ANY = KILN_GPU_ALL_QUEUES,
    MAX_TAILS = 8,
};

static const char magic[4] = {'K', 'G', 'P', 'U'};

/* An array after the fixed part. `fields` has a digit for the size of each field, or is empty for plain bytes. */
typedef struct tail {
    const char *fields;
    size_t count_offset, count_size;
    uint64_t limit;
    uint32_t mask; /* If set, the count is how many of these bits the field has. */
} tail;

typedef struct shape {
    const char *name;
    uint32_t queues;
    const char *fields; /* After the kiln_gpu_record. */
    tail tails[MAX_TAILS];
} shape;

#define ARRAY(type, count, fields, limit) \
    { (fields), offsetof(type, count), sizeof((type *)0)->count, (limit), 0 }
#define PART(name, fields) \
    { (fields), offsetof(kiln_gpu_work_record, has), 4, UINT32_MAX, KILN_GPU_PART_##name }
#define ADDRESS "88"
#define PLACE ADDRESS "844444444"
#define COPY PLACE PLACE "88"
#define TARGET "8844444444"
#define PAYLOAD(type) ARRAY(type, size, "", KILN_GPU_MAX_PAYLOAD)
#define INSTANCE "84444444444444444"
#define WORK "444444"
#define WORK_TAILS                                                                                \
    PART(ARGUMENTS, "888"), PART(VERTICES, ADDRESS), PART(PIPELINE, "8"), PART(INDICES, ADDRESS), \
        PART(VIEWPORT, "444444"), PART(SCISSOR, "4444"), PART(STENCIL, "8"), PART(INDIRECT, ADDRESS ADDRESS "44")

static const shape shapes[KILN_GPU_RECORD_TYPE_COUNT] = {
    [KILN_GPU_RECORD_DRAW] = {"draw", GRAPHICS, WORK, {WORK_TAILS}},
    [KILN_GPU_RECORD_DISPATCH] = {"dispatch", SHADING, WORK, {WORK_TAILS}},
    [KILN_GPU_RECORD_BEGIN_PASS] = {"begin_pass",
                                    GRAPHICS,
                                    "44",
                                    {ARRAY(kiln_gpu_pass_record, color_count, TARGET, KILN_GPU_MAX_COLOR_TARGETS),
                                     ARRAY(kiln_gpu_pass_record, depth_count, TARGET, 1)}},
    [KILN_GPU_RECORD_END_PASS] = {"end_pass", GRAPHICS, "", {{0}}},
    [KILN_GPU_RECORD_BARRIERS] = {"barriers",
                                  ANY,
                                  "8",
                                  {ARRAY(kiln_gpu_barriers_record, count, "884444448", KILN_GPU_MAX_BARRIERS)}},
    [KILN_GPU_RECORD_UPDATE_BUFFER] = {"update_buffer", ANY, COPY, {PAYLOAD(kiln_gpu_copy_record)}},
    [KILN_GPU_RECORD_UPDATE_TEXTURE] = {"update_texture", ANY, COPY, {PAYLOAD(kiln_gpu_copy_record)}},
    [KILN_GPU_RECORD_COPY_BUFFER] = {"copy_buffer", ANY, COPY, {{0}}},
    [KILN_GPU_RECORD_COPY_TEXTURE] = {"copy_texture", ANY, COPY, {{0}}},
    [KILN_GPU_RECORD_BUFFER_TO_TEXTURE] = {"copy_buffer_to_texture", ANY, COPY, {{0}}},
    [KILN_GPU_RECORD_TEXTURE_TO_BUFFER] = {"copy_texture_to_buffer", ANY, COPY, {{0}}},
    [KILN_GPU_RECORD_TIMESTAMP] = {"timestamp", SHADING, "88", {{0}}},
    [KILN_GPU_RECORD_BEGIN_MARKER] = {"begin_marker", ANY, "8", {PAYLOAD(kiln_gpu_marker_record)}},
    [KILN_GPU_RECORD_END_MARKER] = {"end_marker", ANY, "", {{0}}},
    [KILN_GPU_RECORD_TRACE] = {"trace", SHADING, WORK, {WORK_TAILS}},
    [KILN_GPU_RECORD_BUILD] = {"build",
                               SHADING,
                               "8844",
                               {ARRAY(kiln_gpu_build_record, source_count, ADDRESS ADDRESS, KILN_GPU_MAX_GEOMETRIES),
                                ARRAY(kiln_gpu_build_record, instance_count, INSTANCE, KILN_GPU_MAX_INSTANCES)}},
};

const char *kiln_gpu_record_name(const kiln_gpu_record *record) {
    return shapes[record->type].name;
}

uint32_t kiln_gpu_record_queues(const kiln_gpu_record *record) {
    if (record->type != KILN_GPU_RECORD_BARRIERS)
        return shapes[record->type].queues;
    const kiln_gpu_barriers_record *batch = (const void *)record;
    kiln_gpu_states states = 0;
    for (uint64_t i = 0; i < batch->count; i++)
        states |= batch->barriers[i].before | batch->barriers[i].after;
    if (states & ~(kiln_gpu_states)KILN_GPU_COMPUTE_STATES)
        return GRAPHICS;
    return states & ~(kiln_gpu_states)KILN_GPU_COPY_STATES ? SHADING : ANY;
}

typedef union record_field {
    uint32_t word;
    uint64_t wide;
} record_field;

static uint64_t load_field(const unsigned char *at, size_t size) {
    record_field value = {.wide = 0};
    memcpy(&value, at, size);
    return size == 4 ? value.word : value.wide;
}

static uint64_t tail_count(const tail *array, const unsigned char *record) {
    uint64_t count = load_field(record + array->count_offset, array->count_size);
    if (!array->mask)
        return count;
    uint64_t present = 0;
    for (count &= array->mask; count; count &= count - 1)
        present++;
    return present;
}

/* Either direction: stops doing anything at the first failure, so that it is checked once. */
typedef struct coder {
    const kiln_gpu_host *host;
    kiln_gpu_vector *out;
    bool out_of_memory;
} coder;

static void put_bytes(coder *writer, const void *bytes, size_t size) {
    writer->out_of_memory =
        writer->out_of_memory || kiln_gpu_vector_add(writer->host, writer->out, bytes, size) != KILN_OK;
}

static void put_number(coder *writer, uint64_t value) {
    unsigned char bytes[10];
    size_t size = 0;
    for (; value >= 0x80; value >>= 7)
        bytes[size++] = (unsigned char)(value | 0x80);
    bytes[size++] = (unsigned char)value;
    put_bytes(writer, bytes, size);
}

static const unsigned char *put_fields(coder *writer, const unsigned char *at, const char *fields) {
    for (; *fields; at += *fields++ - '0')
        put_number(writer, load_field(at, (size_t)(*fields - '0')));
    return at;
}

static void put_record(coder *writer, const kiln_gpu_record *record) {
    const shape *form = &shapes[record->type];
    put_number(writer, record->type);
    const unsigned char *at = put_fields(writer, (const unsigned char *)(record + 1), form->fields);
    for (const tail *array = form->tails; array < form->tails + MAX_TAILS && array->fields; array++) {
        uint64_t count = tail_count(array, (const unsigned char *)record);
        if (!*array->fields)
            put_bytes(writer, at, (size_t)count);
        for (uint64_t i = 0; *array->fields && i < count; i++)
            at = put_fields(writer, at, array->fields);
    }
}

kiln_result kiln_gpu_encode_records(const kiln_gpu_host *host, const kiln_gpu_vector *records, kiln_gpu_vector *out) {
    coder writer = {host, out, false};
    uint64_t count = 0;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record));)
        count++;
    out->size = 0;
    put_bytes(&writer, magic, sizeof magic);
    put_number(&writer, VERSION);
    put_number(&writer, count);
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record));)
        put_record(&writer, record);
    return writer.out_of_memory ? KILN_ERROR_MEMORY : KILN_OK;
}

static void take_fields(coder *reader, kiln_cursor *cursor, const char *fields) {
    for (; *fields; fields++) {
        record_field value;
        if (*fields == '4')
            value.word = kiln_take_below(cursor, UINT64_MAX);
        else
            value.wide = kiln_take_number(cursor);
        put_bytes(reader, &value, (size_t)(*fields - '0'));
    }
}

static bool take_record(coder *reader, kiln_cursor *cursor) {
    kiln_gpu_vector *out = reader->out;
    size_t start = out->size;
    kiln_gpu_record record = {.type = kiln_take_below(cursor, KILN_GPU_RECORD_TYPE_COUNT)};
    const shape *form = &shapes[record.type];
    put_bytes(reader, &record, sizeof record);
    take_fields(reader, cursor, form->fields);
    for (const tail *array = form->tails; array < form->tails + MAX_TAILS && array->fields; array++) {
        if (reader->out_of_memory)
            return false;
        uint64_t count = tail_count(array, out->data + start);
        if (count > array->limit || count > cursor->left)
            return false;
        if (!*array->fields)
            put_bytes(reader, kiln_take(cursor, count), (size_t)count);
        for (uint64_t i = 0; *array->fields && i < count && !cursor->failed; i++)
            take_fields(reader, cursor, array->fields);
    }
    put_bytes(reader, &(uint64_t){0}, (size_t)kiln_gpu_align(out->size, 8) - out->size);
    if (reader->out_of_memory || cursor->failed)
        return false;
    record.size = (uint32_t)(out->size - start);
    memcpy(out->data + start, &record, sizeof record);
    return true;
}

kiln_result kiln_gpu_decode_records(const kiln_gpu_host *host, const void *bytes, size_t size, kiln_gpu_vector *out) {
    out->size = 0;
    kiln_cursor cursor = kiln_cursor_over((kiln_span){bytes, size});
    const char *start = kiln_take(&cursor, sizeof magic);
    uint64_t version = kiln_take_number(&cursor);
    if (cursor.failed || memcmp(start, magic, sizeof magic) != 0)
        return KILN_GPU_FAIL(host, KILN_ERROR_CORRUPT, "gpu.corrupt", "these bytes are not serialised commands");
    if (version != VERSION)
        return KILN_GPU_FAIL(host, KILN_ERROR_VERSION, "gpu.version",
                             "the commands were serialised as version %llu, and this Kiln reads version %d",
                             (unsigned long long)version, VERSION);
    coder reader = {host, out, false};
    uint32_t count = kiln_take_count(&cursor), taken = 0;
    while (taken < count && take_record(&reader, &cursor))
        taken++;
    if (taken == count && !cursor.failed && !cursor.left)
        return KILN_OK;
    out->size = 0;
    if (reader.out_of_memory)
        return KILN_ERROR_MEMORY;
    return KILN_GPU_FAIL(host, KILN_ERROR_CORRUPT, "gpu.corrupt", "serialised commands are damaged at command %u",
                         (unsigned)taken);
}
