/* Running a list that has passed its checks. */
#include "render/gpu/backends/mock/mock.h"

enum {
    GARBAGE = 0xDD, /* What is left of discarded contents. */
    COMMAND_NS = 1000,
};

static unsigned char *row_at(const kiln_gpu_copy_end *end, uint64_t row) {
    if (end->object->kind == KILN_GPU_KIND_BUFFER)
        return ((mock_resource *)end->object->native)->bytes + end->offset + row * end->rows.pitch;
    const kiln_gpu_region *region = &end->region;
    const kiln_gpu_texture_desc *texture = &end->object->texture;
    const kiln_gpu_format_info *format = kiln_gpu_format_describe(texture->format);
    kiln_gpu_rows mip;
    unsigned char *texels = mock_texels(end->object, region->mip, region->layer, &mip);
    uint64_t region_rows = end->rows.count / region->depth;
    uint64_t slice_rows = mip.count / kiln_gpu_mip_size(texture->depth, region->mip);
    uint64_t y = (region->z + row / region_rows) * slice_rows + region->y / format->block_side + row % region_rows;
    return texels + y * mip.pitch + (uint64_t)(region->x / format->block_side) * format->block_bytes;
}

static void run_copy(const kiln_gpu_object *list, const kiln_gpu_copy_record *record) {
    kiln_gpu_copy copy = kiln_gpu_resolve_copy(list, record);
    for (uint64_t row = 0; row < copy.to.rows.count; row++)
        memmove(row_at(&copy.to, row),
                copy.from.object ? row_at(&copy.from, row) : record->data + row * copy.from.rows.pitch,
                (size_t)copy.to.rows.row_size);
}

static void discard_mip(const kiln_gpu_object *texture, uint32_t mip, uint32_t layer) {
    kiln_gpu_rows rows;
    unsigned char *texels = mock_texels(texture, mip, layer, &rows);
    memset(texels, GARBAGE, (size_t)rows.size);
}

static void run_discard(const kiln_gpu_object *resource, kiln_gpu_subresources range) {
    if (resource->kind == KILN_GPU_KIND_BUFFER) {
        memset(((mock_resource *)resource->native)->bytes, GARBAGE, (size_t)resource->buffer.size);
        return;
    }
    range = kiln_gpu_complete_subresources(&resource->texture, range);
    for (uint32_t i = 0; i < range.mip_count * range.layer_count; i++)
        discard_mip(resource, range.mip + i % range.mip_count, range.layer + i / range.mip_count);
}

/* With no draws to run, a pass can end as soon as it begins. */
static void run_target(const kiln_gpu_object *list, const kiln_gpu_target *target) {
    const kiln_gpu_object *texture = kiln_gpu_checked_part(list, target->texture.bits);
    kiln_gpu_rows rows, resolved;
    unsigned char *texels = mock_texels(texture, target->mip, target->layer, &rows), texel[16];
    if (target->load == KILN_GPU_LOAD_CLEAR) {
        size_t size = kiln_gpu_format_describe(texture->texture.format)->block_bytes;
        mock_encode_texel(texture->texture.format, target->clear, texel);
        for (uint64_t at = 0; at < rows.size; at += size)
            memcpy(texels + at, texel, size);
    } else if (target->load == KILN_GPU_LOAD_DISCARD) {
        discard_mip(texture, target->mip, target->layer);
    }
    if (target->resolve.bits)
        memmove(mock_texels(kiln_gpu_checked_part(list, target->resolve.bits), 0, 0, &resolved), texels,
                (size_t)rows.size);
    if (target->store == KILN_GPU_STORE_DISCARD)
        discard_mip(texture, target->mip, target->layer);
}

void mock_execute(mock_device *device, const kiln_gpu_object *list) {
    const kiln_gpu_vector *records = &((mock_list *)list->native)->records;
    for (const kiln_gpu_record *record = NULL; (record = kiln_gpu_next_record(records, record));) {
        const void *command = record;
        device->time_ns += COMMAND_NS;
        if (kiln_gpu_is_copy(record)) {
            run_copy(list, command);
        } else if (record->type == KILN_GPU_RECORD_BEGIN_PASS) {
            const kiln_gpu_pass_record *pass = command;
            for (uint32_t i = 0; i < pass->color_count + pass->depth_count; i++)
                run_target(list, &pass->targets[i]);
        } else if (record->type == KILN_GPU_RECORD_BARRIERS) {
            const kiln_gpu_barriers_record *batch = command;
            for (const kiln_gpu_barrier *barrier = batch->barriers; barrier < batch->barriers + batch->count; barrier++)
                if (!barrier->before)
                    run_discard(kiln_gpu_barrier_resource(list, barrier), barrier->subresources);
        } else if (record->type == KILN_GPU_RECORD_TIMESTAMP) {
            const kiln_gpu_timestamp_record *stamp = command;
            ((mock_timer *)kiln_gpu_checked_part(list, stamp->timer.bits)->native)->stamps[stamp->index] =
                device->time_ns;
        }
    }
}
