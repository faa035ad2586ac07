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
    KILN_GPU_RECORD_TRACE,
    KILN_GPU_RECORD_BUILD,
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

/* The parts of a draw or dispatch, as bits. */
enum {
    KILN_GPU_PART_ARGUMENT_0 = 1 << 0,
    KILN_GPU_PART_VERTICES_0 = 1 << KILN_GPU_MAX_ARGUMENTS,
    KILN_GPU_PART_PIPELINE = KILN_GPU_PART_VERTICES_0 << KILN_GPU_MAX_VERTEX_BUFFERS,
    KILN_GPU_PART_INDICES = KILN_GPU_PART_PIPELINE << 1,
    KILN_GPU_PART_VIEWPORT = KILN_GPU_PART_PIPELINE << 2,
    KILN_GPU_PART_SCISSOR = KILN_GPU_PART_PIPELINE << 3,
    KILN_GPU_PART_STENCIL = KILN_GPU_PART_PIPELINE << 4,
    KILN_GPU_PART_INDIRECT = KILN_GPU_PART_PIPELINE << 5,
    KILN_GPU_PART_ARGUMENTS = KILN_GPU_PART_VERTICES_0 - 1,
    KILN_GPU_PART_VERTICES = KILN_GPU_PART_PIPELINE - KILN_GPU_PART_VERTICES_0,
    KILN_GPU_PART_RASTER = KILN_GPU_PART_VIEWPORT | KILN_GPU_PART_SCISSOR | KILN_GPU_PART_STENCIL,

    /* Not parts, but they share the field. */
    KILN_GPU_INDEXED = KILN_GPU_PART_PIPELINE << 6,
    KILN_GPU_SHORT_INDICES = KILN_GPU_PART_PIPELINE << 7,
};

/* A draw, a dispatch or a trace. The parts that it has follow, lowest bit first. To keep it small, those up to INDICES
 * are left out when they equal the ones before, so read records in order with kiln_gpu_follow_work. */
typedef struct kiln_gpu_work_record {
    kiln_gpu_record record;
    union {
        struct {
            uint32_t count, first, instance_count;
        };
        uint32_t groups[3];
    };
    uint32_t first_instance;
    int32_t base_vertex;
    uint32_t has;
} kiln_gpu_work_record;

/* All the parts of a draw or dispatch; those that it was not given are zero, as all are before the first. */
typedef struct kiln_gpu_work {
    kiln_gpu_argument arguments[KILN_GPU_MAX_ARGUMENTS];
    kiln_gpu_address vertex_buffers[KILN_GPU_MAX_VERTEX_BUFFERS];
    kiln_gpu_pipeline pipeline; /* Of a trace, the handle of its shader table. */
    kiln_gpu_address indices;   /* Only means something in an indexed draw. */
    const kiln_gpu_viewport *viewport;
    const kiln_gpu_rect *scissor;
    const uint64_t *stencil_reference;
    const kiln_gpu_indirect *indirect;
} kiln_gpu_work;

static inline bool kiln_gpu_is_work(const kiln_gpu_record *record) {
    return record->type == KILN_GPU_RECORD_DRAW || record->type == KILN_GPU_RECORD_DISPATCH ||
           record->type == KILN_GPU_RECORD_TRACE;
}

static inline const void *kiln_gpu_step(const unsigned char **at, bool present, size_t size) {
    const void *here = *at;
    *at += present ? size : 0;
    return present ? here : NULL;
}

KILN_GPU_HOT void kiln_gpu_follow_work(kiln_gpu_work *work, const kiln_gpu_work_record *record) {
    const unsigned char *at = (const unsigned char *)(record + 1);
    uint32_t has = record->has;
    for (uint32_t left = has & KILN_GPU_PART_ARGUMENTS; left; left &= left - 1, at += sizeof *work->arguments)
        memcpy(&work->arguments[kiln_gpu_lowest_bit(left)], at, sizeof *work->arguments);
    for (uint32_t left = has & KILN_GPU_PART_VERTICES; left; left &= left - 1, at += sizeof *work->vertex_buffers)
        memcpy(&work->vertex_buffers[kiln_gpu_lowest_bit(left) - KILN_GPU_MAX_ARGUMENTS], at,
               sizeof *work->vertex_buffers);
    if (has & KILN_GPU_PART_PIPELINE)
        memcpy(&work->pipeline, kiln_gpu_step(&at, true, sizeof work->pipeline), sizeof work->pipeline);
    if (has & KILN_GPU_PART_INDICES)
        memcpy(&work->indices, kiln_gpu_step(&at, true, sizeof work->indices), sizeof work->indices);
    work->viewport = NULL;
    work->scissor = NULL;
    work->stencil_reference = NULL;
    work->indirect = NULL;
    if (!(has & (KILN_GPU_PART_RASTER | KILN_GPU_PART_INDIRECT)))
        return;
    work->viewport = kiln_gpu_step(&at, has & KILN_GPU_PART_VIEWPORT, sizeof *work->viewport);
    work->scissor = kiln_gpu_step(&at, has & KILN_GPU_PART_SCISSOR, sizeof *work->scissor);
    work->stencil_reference = kiln_gpu_step(&at, has & KILN_GPU_PART_STENCIL, sizeof *work->stencil_reference);
    work->indirect = kiln_gpu_step(&at, has & KILN_GPU_PART_INDIRECT, sizeof *work->indirect);
}

/* The size of one draw's or dispatch's parameters in an indirect buffer. */
static inline uint32_t kiln_gpu_indirect_size(const kiln_gpu_work_record *record) {
    return record->record.type == KILN_GPU_RECORD_DISPATCH ? 12 : record->has & KILN_GPU_INDEXED ? 20 : 16;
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

typedef struct kiln_gpu_build_record {
    kiln_gpu_record record;
    kiln_gpu_structure structure;
    uint64_t update;
    uint32_t source_count, instance_count;
    kiln_gpu_geometry_source sources[]; /* Then the instances. */
} kiln_gpu_build_record;

static inline const kiln_gpu_instance *kiln_gpu_build_instances(const kiln_gpu_build_record *build) {
    return (const void *)(build->sources + build->source_count);
}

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
