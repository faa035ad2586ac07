/* Recorded commands. A recording is a run of records, each a fixed part followed by its arrays and padded with zeros
 * to eight bytes. No struct here has a pointer or hidden padding. */
#ifndef KILN_RENDER_GPU_CONTRACT_RECORDS_H
#define KILN_RENDER_GPU_CONTRACT_RECORDS_H

#include "render/gpu/contract/formats.h"
#include "render/gpu/contract/host.h"

/* The numbers are part of the serialised form: add at the end. */
typedef enum kiln_gpu_record_type {
    KILN_GPU_RECORD_DRAW,
    KILN_GPU_RECORD_DISPATCH,
    KILN_GPU_RECORD_BEGIN_PASS,
    KILN_GPU_RECORD_END_PASS,
    KILN_GPU_RECORD_BARRIERS,
    KILN_GPU_RECORD_UPDATE_BUFFER,
    KILN_GPU_RECORD_UPDATE_TEXTURE,
    KILN_GPU_RECORD_COPY_BUFFER,
    KILN_GPU_RECORD_COPY_TEXTURE,
    KILN_GPU_RECORD_BUFFER_TO_TEXTURE,
    KILN_GPU_RECORD_TEXTURE_TO_BUFFER,
    KILN_GPU_RECORD_TIMESTAMP,
    KILN_GPU_RECORD_BEGIN_MARKER,
    KILN_GPU_RECORD_END_MARKER,
    KILN_GPU_RECORD_TYPE_COUNT
} kiln_gpu_record_type;

enum {
    KILN_GPU_MAX_PAYLOAD = 1 << 30,
    KILN_GPU_MAX_BARRIERS = 1 << 20,
    KILN_GPU_ALL_QUEUES = (1 << KILN_GPU_QUEUE_COUNT) - 1,
};

typedef struct kiln_gpu_record {
    uint32_t type;
    uint32_t size; /* To the next record. */
} kiln_gpu_record;

/* A draw or a dispatch. The arrays of kiln_gpu_work follow, in its order. */
typedef struct kiln_gpu_work_record {
    kiln_gpu_record record;
    kiln_gpu_pipeline pipeline;
    union {
        struct {
            uint32_t count, first, instance_count;
        };
        uint32_t groups[3];
    };
    uint32_t first_instance;
    int32_t base_vertex;
    uint8_t argument_count, vertex_buffer_count;
    uint8_t has;
    uint8_t stencil_reference;
} kiln_gpu_work_record;

enum {
    KILN_GPU_HAS_INDICES = 1 << 0,
    KILN_GPU_HAS_INDIRECT = 1 << 1,
    KILN_GPU_HAS_VIEWPORT = 1 << 2,
    KILN_GPU_HAS_SCISSOR = 1 << 3,
    KILN_GPU_HAS_SHORT_INDICES = 1 << 4,
};

/* The arrays of a work record; those that it lacks are null. */
typedef struct kiln_gpu_work {
    const kiln_gpu_argument *arguments;
    const kiln_gpu_address *vertex_buffers, *indices;
    const kiln_gpu_indirect *indirect;
    const kiln_gpu_viewport *viewport;
    const kiln_gpu_rect *scissor;
} kiln_gpu_work;

static inline const void *kiln_gpu_step(const unsigned char **at, bool present, size_t size) {
    const void *here = *at;
    *at += present ? size : 0;
    return present ? here : NULL;
}

static inline kiln_gpu_work kiln_gpu_work_of(const kiln_gpu_work_record *record) {
    const unsigned char *at = (const unsigned char *)(record + 1);
    kiln_gpu_work work;
    work.arguments = kiln_gpu_step(&at, true, record->argument_count * sizeof *work.arguments);
    work.vertex_buffers = kiln_gpu_step(&at, true, record->vertex_buffer_count * sizeof *work.vertex_buffers);
    work.indices = kiln_gpu_step(&at, record->has & KILN_GPU_HAS_INDICES, sizeof *work.indices);
    work.indirect = kiln_gpu_step(&at, record->has & KILN_GPU_HAS_INDIRECT, sizeof *work.indirect);
    work.viewport = kiln_gpu_step(&at, record->has & KILN_GPU_HAS_VIEWPORT, sizeof *work.viewport);
    work.scissor = kiln_gpu_step(&at, record->has & KILN_GPU_HAS_SCISSOR, sizeof *work.scissor);
    return work;
}

/* The size of one draw's or dispatch's parameters in an indirect buffer. */
static inline uint32_t kiln_gpu_indirect_size(const kiln_gpu_work_record *record) {
    return record->record.type == KILN_GPU_RECORD_DISPATCH ? 12 : record->has & KILN_GPU_HAS_INDICES ? 20 : 16;
}

static inline uint64_t kiln_gpu_indirect_span(const kiln_gpu_work_record *record, const kiln_gpu_indirect *indirect) {
    return (uint64_t)(indirect->draw_count - 1) * indirect->stride + kiln_gpu_indirect_size(record);
}

typedef struct kiln_gpu_pass_record {
    kiln_gpu_record record;
    uint32_t color_count, depth_count;
    kiln_gpu_target targets[]; /* The colours, then depth. */
} kiln_gpu_pass_record;

static inline kiln_gpu_states kiln_gpu_target_state(const kiln_gpu_pass_record *pass, uint32_t index) {
    if (index < pass->color_count)
        return KILN_GPU_STATE_COLOR_TARGET;
    return pass->targets[index].store == KILN_GPU_STORE_READ_ONLY ? KILN_GPU_STATE_DEPTH_READ
                                                                  : KILN_GPU_STATE_DEPTH_WRITE;
}

typedef struct kiln_gpu_barriers_record {
    kiln_gpu_record record;
    uint64_t count;
    kiln_gpu_barrier barriers[];
} kiln_gpu_barriers_record;

/* One end of a copy: whichever of the two the record's type says. */
typedef struct kiln_gpu_place {
    kiln_gpu_address address;
    kiln_gpu_region region;
} kiln_gpu_place;

/* Every update and copy. */
typedef struct kiln_gpu_copy_record {
    kiln_gpu_record record;
    kiln_gpu_place to, from;
    uint64_t size; /* Of `data`, or of a copy between buffers. */
    uint64_t row_pitch;
    unsigned char data[];
} kiln_gpu_copy_record;

typedef struct kiln_gpu_timestamp_record {
    kiln_gpu_record record;
    kiln_gpu_timer timer;
    uint64_t index;
} kiln_gpu_timestamp_record;

typedef struct kiln_gpu_marker_record {
    kiln_gpu_record record;
    uint64_t size; /* With the NUL. */
    char name[];
} kiln_gpu_marker_record;

/* The record after `record`, the first if that is null, and null at the end. */
static inline const kiln_gpu_record *kiln_gpu_next_record(const kiln_gpu_vector *records,
                                                          const kiln_gpu_record *record) {
    size_t offset = record ? (size_t)((const unsigned char *)record - records->data) + record->size : 0;
    return offset < records->size ? (const void *)(records->data + offset) : NULL;
}

const char *kiln_gpu_record_name(const kiln_gpu_record *record);
/* Where it may run, as bits `1 << queue`. */
uint32_t kiln_gpu_record_queues(const kiln_gpu_record *record);

/* Both replace what `out` holds. Decoded records are well formed, but their meaning is unchecked. */
kiln_result kiln_gpu_encode_records(const kiln_gpu_host *host, const kiln_gpu_vector *records, kiln_gpu_vector *out);
kiln_result kiln_gpu_decode_records(const kiln_gpu_host *host, const void *bytes, size_t size, kiln_gpu_vector *out);

#endif
