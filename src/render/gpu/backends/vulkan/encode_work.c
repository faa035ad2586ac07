/* Draws and dispatches: the hot path. */
#include "render/gpu/backends/vulkan/context.h"

enum {
    KNOWN_SETS = 4096,
    SEARCHES_BEFORE_TABLE = 64,
};

static kiln_result search_set(vulkan_list *list, const kiln_gpu_object *layout, const kiln_gpu_bound_argument *argument,
                              vulkan_known_set *out) {
    *out = (vulkan_known_set){.owner = argument->views ? argument->views : layout, .constants = argument->constants};
    if (++list->set_searches == SEARCHES_BEFORE_TABLE &&
        !(list->known_sets = kiln_gpu_allocate(list->device->host, KNOWN_SETS, sizeof *list->known_sets)))
        return KILN_ERROR_MEMORY;
    return vulkan_find_set(list->device, layout, argument->views, argument->constants, &out->handle);
}

/* Leaves it in `last_sets`. */
KILN_GPU_HOT kiln_result find_set(vulkan_list *list, const kiln_gpu_bindings *bindings, uint32_t index) {
    const kiln_gpu_bound_argument *argument = &bindings->arguments[index];
    const kiln_gpu_object *layout = bindings->pipeline->pipeline.layouts[index];
    const kiln_gpu_object *owner = argument->views ? argument->views : layout, *constants = argument->constants;
    vulkan_known_set *last = &list->last_sets[index];
    if (last->owner == owner && last->constants == constants)
        return KILN_OK;
    if (!list->known_sets)
        return search_set(list, layout, argument, last);
    vulkan_known_set *known =
        &list->known_sets[(owner->number + (constants ? constants->number * 1571 : 0)) % KNOWN_SETS];
    if (known->owner != owner || known->constants != constants)
        KILN_TRY(search_set(list, layout, argument, known));
    *last = *known;
    return KILN_OK;
}

/* One call for each run of arguments that changed. */
KILN_GPU_HOT kiln_result bind_arguments(vulkan_list *list, const kiln_gpu_bindings *bindings,
                                        VkPipelineBindPoint point) {
    const kiln_gpu_object *pipeline = bindings->pipeline;
    uint32_t changed = bindings->changed & KILN_GPU_PART_ARGUMENTS;
    while (changed) {
        VkDescriptorSet sets[KILN_GPU_MAX_ARGUMENTS];
        uint32_t offsets[KILN_GPU_MAX_ARGUMENTS], first = kiln_gpu_lowest_bit(changed), count = 0, offset_count = 0;
        do {
            const kiln_gpu_bound_argument *argument = &bindings->arguments[first + count];
            KILN_TRY(find_set(list, bindings, first + count));
            sets[count] = list->last_sets[first + count].handle;
            offsets[offset_count] = argument->offset;
            offset_count += argument->constants != NULL;
            changed &= changed - 1;
        } while (changed >> (first + ++count) & 1);
        list->device->vk.CmdBindDescriptorSets(list->recorder.main, point,
                                               ((const vulkan_pipeline *)pipeline->native)->layout, first, count, sets,
                                               offset_count, offsets);
    }
    return KILN_OK;
}

KILN_GPU_HOT void set_draw_state(const vulkan_device_functions *vk, VkCommandBuffer commands,
                                 const kiln_gpu_bindings *bindings) {
    uint32_t changed = bindings->changed;
    uint32_t streams = (changed & KILN_GPU_PART_VERTICES) / KILN_GPU_PART_VERTICES_0;
    for (uint32_t i = 0; streams >> i; i++) {
        if (streams >> i & 1) {
            VkBuffer buffer = vulkan_buffer_of(bindings->vertex_buffers[i].buffer);
            vk->CmdBindVertexBuffers(commands, i, 1, &buffer, &bindings->vertex_buffers[i].offset);
        }
    }
    if (changed & KILN_GPU_PART_INDICES)
        vk->CmdBindIndexBuffer(commands, vulkan_buffer_of(bindings->indices.buffer), bindings->indices.offset,
                               bindings->short_indices ? VK_INDEX_TYPE_UINT16 : VK_INDEX_TYPE_UINT32);
    if (changed & KILN_GPU_PART_VIEWPORT) {
        /* Upside down, so that y points up in clip space as it does in D3D12 and Metal. */
        const kiln_gpu_viewport *view = &bindings->viewport;
        VkViewport flipped = {view->x,       view->y + view->height, view->width,
                              -view->height, view->min_depth,        view->max_depth};
        vk->CmdSetViewport(commands, 0, 1, &flipped);
    }
    if (changed & KILN_GPU_PART_SCISSOR) {
        const kiln_gpu_rect *rect = &bindings->scissor;
        vk->CmdSetScissor(commands, 0, 1,
                          &(VkRect2D){{(int32_t)rect->x, (int32_t)rect->y}, {rect->width, rect->height}});
    }
    if (changed & KILN_GPU_PART_STENCIL)
        vk->CmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK, bindings->stencil_reference);
}

static kiln_result encode_indirect(const kiln_gpu_object *object, const kiln_gpu_work_record *record,
                                   const kiln_gpu_bindings *bindings) {
    const vulkan_list *list = object->native;
    const vulkan_device_functions *vk = &list->device->vk;
    const kiln_gpu_indirect *indirect = bindings->indirect;
    VkBuffer buffer = vulkan_buffer_of(kiln_gpu_checked_part(object, indirect->parameters.buffer.bits));
    uint64_t offset = indirect->parameters.offset;
    bool indexed = record->has & KILN_GPU_INDEXED;
    uint32_t most = list->device->adapter->limits.maxDrawIndirectCount;
    if (indirect->draw_count > most)
        return KILN_GPU_FAIL(list->device->host, KILN_ERROR_LIMIT, "gpu.limit",
                             "list '%s': the device allows an indirect command %u draws", object->label,
                             (unsigned)most);
    if (indexed && bindings->indices.offset && list->device->adapter->ignores_indirect_index_offset)
        return KILN_GPU_FAIL(
            list->device->host, KILN_ERROR_UNSUPPORTED, "gpu.driver",
            "list '%s': this driver ignores the offset of `indices` in an indirect draw; put it in the parameters",
            object->label);
    if (record->record.type == KILN_GPU_RECORD_DISPATCH)
        vk->CmdDispatchIndirect(list->recorder.main, buffer, offset);
    else if (indirect->count.buffer.bits)
        (indexed ? vk->CmdDrawIndexedIndirectCount : vk->CmdDrawIndirectCount)(
            list->recorder.main, buffer, offset,
            vulkan_buffer_of(kiln_gpu_checked_part(object, indirect->count.buffer.bits)), indirect->count.offset,
            indirect->draw_count, indirect->stride);
    else
        (indexed ? vk->CmdDrawIndexedIndirect : vk->CmdDrawIndirect)(list->recorder.main, buffer, offset,
                                                                     indirect->draw_count, indirect->stride);
    return KILN_OK;
}

static kiln_result encode_trace(vulkan_list *list, const kiln_gpu_work_record *record,
                                const kiln_gpu_bindings *bindings) {
    const vulkan_device_functions *vk = &list->device->vk;
    const VkPipelineBindPoint point = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
    const vulkan_shader_table *table = bindings->table->native;
    const VkStridedDeviceAddressRegionKHR *sections = table->sections;
    if (bindings->changed & KILN_GPU_PART_PIPELINE)
        vk->CmdBindPipeline(list->recorder.main, point, ((const vulkan_pipeline *)bindings->pipeline->native)->handle);
    KILN_TRY(bind_arguments(list, bindings, point));
    if (bindings->pipeline->is_untrusted)
        vk->CmdPushConstants(list->recorder.main, ((const vulkan_pipeline *)bindings->pipeline->native)->layout,
                             VULKAN_CALLING_STAGES, 0, sizeof table->bounds, &table->bounds);
    vk->CmdTraceRaysKHR(list->recorder.main, &sections[KILN_GPU_SECTION_GENERATION], &sections[KILN_GPU_SECTION_MISS],
                        &sections[KILN_GPU_SECTION_HIT], &sections[KILN_GPU_SECTION_CALLABLE], record->groups[0],
                        record->groups[1], record->groups[2]);
    return KILN_OK;
}

KILN_GPU_HOT kiln_result encode(kiln_gpu_object *object, const kiln_gpu_work_record *record,
                                const kiln_gpu_bindings *bindings, bool compute) {
    vulkan_list *list = object->native;
    const vulkan_device_functions *vk = &list->device->vk;
    VkCommandBuffer commands = list->recorder.main;
    VkPipelineBindPoint point = compute ? VK_PIPELINE_BIND_POINT_COMPUTE : VK_PIPELINE_BIND_POINT_GRAPHICS;
    if (bindings->changed & KILN_GPU_PART_PIPELINE)
        vk->CmdBindPipeline(commands, point, ((const vulkan_pipeline *)bindings->pipeline->native)->handle);
    KILN_TRY(bind_arguments(list, bindings, point));
    if (!compute && bindings->changed & ~(uint32_t)(KILN_GPU_PART_ARGUMENTS | KILN_GPU_PART_PIPELINE))
        set_draw_state(vk, commands, bindings);
    if (record->has & KILN_GPU_PART_INDIRECT)
        return encode_indirect(object, record, bindings);
    if (compute)
        vk->CmdDispatch(commands, record->groups[0], record->groups[1], record->groups[2]);
    else if (record->has & KILN_GPU_INDEXED)
        vk->CmdDrawIndexed(commands, record->count, record->instance_count, record->first, record->base_vertex,
                           record->first_instance);
    else
        vk->CmdDraw(commands, record->count, record->instance_count, record->first, record->first_instance);
    return KILN_OK;
}

kiln_result vulkan_encode_work(kiln_gpu_object *object, const kiln_gpu_work_record *record,
                               const kiln_gpu_bindings *bindings) {
    if (record->record.type == KILN_GPU_RECORD_DRAW)
        return encode(object, record, bindings, false);
    return bindings->table ? encode_trace(object->native, record, bindings) : encode(object, record, bindings, true);
}
