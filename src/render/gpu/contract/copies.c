#include "render/gpu/contract/copies.h"

static kiln_gpu_copy_end in_buffer(const kiln_gpu_object *list, kiln_gpu_address at, kiln_gpu_rows rows) {
    return (kiln_gpu_copy_end){
        .object = kiln_gpu_checked_part(list, at.buffer.bits), .offset = at.offset, .rows = rows};
}

static kiln_gpu_copy_end in_texture(const kiln_gpu_object *list, kiln_gpu_region region) {
    kiln_gpu_copy_end end = {.object = kiln_gpu_checked_part(list, region.texture.bits)};
    end.region = kiln_gpu_complete_region(&end.object->texture, region);
    end.rows = kiln_gpu_packed_rows(end.object->texture.format, &end.region);
    return end;
}

static kiln_gpu_rows pitched_like(const kiln_gpu_copy_end *texture, const kiln_gpu_copy_record *record) {
    return kiln_gpu_pitched_rows(texture->object->texture.format, &texture->region, (uint32_t)record->row_pitch);
}

kiln_gpu_copy kiln_gpu_resolve_copy(const kiln_gpu_object *list, const kiln_gpu_copy_record *record) {
    kiln_gpu_rows bytes = {record->size, record->size, 1, record->size};
    kiln_gpu_copy copy = {.from.rows = bytes};
    switch (record->record.type) {
    case KILN_GPU_RECORD_UPDATE_BUFFER: copy.to = in_buffer(list, record->to.address, bytes); break;
    case KILN_GPU_RECORD_UPDATE_TEXTURE:
        copy.to = in_texture(list, record->to.region);
        copy.from.rows = copy.to.rows;
        break;
    case KILN_GPU_RECORD_COPY_BUFFER:
        copy.from = in_buffer(list, record->from.address, bytes);
        copy.to = in_buffer(list, record->to.address, bytes);
        break;
    case KILN_GPU_RECORD_COPY_TEXTURE:
        copy.from = in_texture(list, record->from.region);
        copy.to = in_texture(list, kiln_gpu_sized_like(record->to.region, &copy.from.region));
        break;
    case KILN_GPU_RECORD_BUFFER_TO_TEXTURE:
        copy.to = in_texture(list, record->to.region);
        copy.from = in_buffer(list, record->from.address, pitched_like(&copy.to, record));
        break;
    default:
        copy.from = in_texture(list, record->from.region);
        copy.to = in_buffer(list, record->to.address, pitched_like(&copy.from, record));
        break;
    }
    return copy;
}
