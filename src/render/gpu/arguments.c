/* What shader arguments are made of: layouts, samplers and views. */
#include "render/gpu/front.h"

static kiln_result check_sampler(const kiln_gpu_object *object, const kiln_gpu_sampler_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    bool valid = (unsigned)(desc->minify | desc->magnify | desc->mip) <= KILN_GPU_FILTER_NEAREST &&
                 (unsigned)desc->compare <= KILN_GPU_COMPARE_ALWAYS && desc->mip_bias >= -16 && desc->mip_bias <= 16;
    for (int axis = 0; axis < 3; axis++)
        valid = valid && (unsigned)desc->wrap[axis] <= KILN_GPU_WRAP_CLAMP;
    return valid ? KILN_OK
                 : KILN_GPU_REJECT(&subject, "gpu.desc", "a filter, wrap, comparison or bias is out of range");
}

kiln_result kiln_gpu_load_sampler(kiln_gpu_device *device, const kiln_gpu_sampler_desc *desc,
                                  kiln_gpu_sampler *handle) {
    kiln_gpu_sampler_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_SAMPLER, ours.label, (kiln_gpu_handle *)handle, &object));
    kiln_result result = check_sampler(object, &ours);
    return kiln_gpu_end_load(object, result ? result : kiln_gpu_object_create(object, &ours), &handle->bits);
}

/* Fills `slots` in the order of their bindings, so that equal layouts compare equal however they were written. */
static kiln_result sort_slots(const kiln_gpu_subject *subject, const kiln_gpu_adapter_info *info,
                              const kiln_gpu_layout *layout, kiln_gpu_slot slots[KILN_GPU_MAX_SLOTS]) {
    if (layout->slot_count > KILN_GPU_MAX_SLOTS || (layout->slot_count && !layout->slots))
        return KILN_GPU_REJECT(subject, "gpu.desc", "a layout's slots are missing, or more than %d",
                               KILN_GPU_MAX_SLOTS);
    uint64_t view_count = 0;
    for (uint32_t i = 0; i < layout->slot_count; i++) {
        kiln_gpu_slot slot = layout->slots[i];
        if ((unsigned)slot.type > KILN_GPU_SLOT_STRUCTURE)
            return KILN_GPU_REJECT(subject, "gpu.desc", "slot %u has no valid type", (unsigned)i);
        kiln_gpu_states state = kiln_gpu_slot_state(slot.type);
        int letter = state == KILN_GPU_STATE_SHADER_WRITE ? 'u' : state ? 't' : 's';
        unsigned limit = letter == 't'   ? KILN_GPU_SHIFT_S - KILN_GPU_SHIFT_T
                         : letter == 's' ? KILN_GPU_SHIFT_U - KILN_GPU_SHIFT_S
                                         : KILN_GPU_BINDING_LIMIT - KILN_GPU_SHIFT_U;
        if (slot.index >= limit)
            return KILN_GPU_REJECT(subject, "gpu.desc", "register %c%u is past %c%u", letter, (unsigned)slot.index,
                                   letter, limit - 1);
        slot.count = KILN_MAX(slot.count, 1U);
        view_count += slot.count;
        uint32_t at = i, binding = kiln_gpu_slot_binding(&slot);
        for (; at && kiln_gpu_slot_binding(&slots[at - 1]) > binding; at--)
            slots[at] = slots[at - 1];
        if (at && kiln_gpu_slot_binding(&slots[at - 1]) == binding)
            return KILN_GPU_REJECT(subject, "gpu.binding", "two slots collide on register %c%u", letter,
                                   (unsigned)slot.index);
        slots[at] = slot;
    }
    if (view_count > info->max_views || layout->constant_size > info->max_constant_size)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit",
                               "the device allows an argument %u views and %u bytes of constants",
                               (unsigned)info->max_views, (unsigned)info->max_constant_size);
    return KILN_OK;
}

static kiln_result create_layout(kiln_gpu_object *object, const kiln_gpu_layout *layout) {
    kiln_gpu_device *device = object->device;
    kiln_gpu_slot *slots = kiln_gpu_allocate(device->host, layout->slot_count, sizeof *slots);
    if (!slots)
        return KILN_ERROR_MEMORY;
    object->layout = *layout;
    object->layout.slots = memcpy(slots, layout->slots, layout->slot_count * sizeof *slots);
    KILN_TRY(kiln_gpu_object_create(object, &object->layout));
    return kiln_gpu_vector_add(device->host, &device->layouts, &object, sizeof object);
}

static kiln_result find_or_add_layout(kiln_gpu_device *device, const kiln_gpu_layout *layout,
                                      const kiln_gpu_object **out) {
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_object *, device->layouts); i++) {
        *out = KILN_GPU_ITEMS(kiln_gpu_object *, device->layouts)[i];
        const kiln_gpu_layout *known = &(*out)->layout;
        if (known->constant_size == layout->constant_size && known->slot_count == layout->slot_count &&
            memcmp(known->slots, layout->slots, layout->slot_count * sizeof *layout->slots) == 0)
            return KILN_OK;
    }
    kiln_gpu_object *object = kiln_gpu_object_new(device, KILN_GPU_KIND_LAYOUT, NULL);
    kiln_result result = object ? create_layout(object, layout) : KILN_ERROR_MEMORY;
    if (result != KILN_OK)
        kiln_gpu_drop(object);
    *out = result == KILN_OK ? object : NULL;
    return result;
}

kiln_result kiln_gpu_intern_layout(const kiln_gpu_subject *subject, kiln_gpu_device *device,
                                   const kiln_gpu_layout *layout, const kiln_gpu_object **out) {
    kiln_gpu_slot slots[KILN_GPU_MAX_SLOTS];
    KILN_TRY(sort_slots(subject, &device->info, layout, slots));
    for (uint32_t i = 0; i < layout->slot_count; i++)
        if (slots[i].type == KILN_GPU_SLOT_STRUCTURE)
            KILN_TRY(kiln_gpu_need_rays(subject, device, KILN_GPU_FEATURE_RAY_TRACING));
    kiln_mutex_lock(device->gpu->lock);
    kiln_result result =
        find_or_add_layout(device, &(kiln_gpu_layout){layout->constant_size, layout->slot_count, slots}, out);
    kiln_mutex_unlock(device->gpu->lock);
    return result;
}

static bool shape_suits(const kiln_gpu_texture_desc *texture, kiln_gpu_shape shape, uint32_t layers) {
    bool cube = texture->shape == KILN_GPU_SHAPE_CUBE || texture->shape == KILN_GPU_SHAPE_CUBE_ARRAY;
    bool flat = texture->shape != KILN_GPU_SHAPE_3D;
    switch (shape) {
    case KILN_GPU_SHAPE_2D: return flat && layers == 1;
    case KILN_GPU_SHAPE_2D_ARRAY: return flat;
    case KILN_GPU_SHAPE_CUBE: return cube && layers == 6;
    case KILN_GPU_SHAPE_CUBE_ARRAY: return cube && layers % 6 == 0;
    case KILN_GPU_SHAPE_3D: return !flat;
    case KILN_GPU_SHAPE_DEFAULT: break;
    }
    return false;
}

static kiln_result bind_texture(const kiln_gpu_subject *subject, kiln_gpu_object *views, kiln_gpu_bound_view *bound) {
    kiln_gpu_view *view = &bound->view;
    bool writes = bound->slot->type == KILN_GPU_SLOT_RW_TEXTURE;
    if (writes && !view->subresources.mip_count)
        view->subresources.mip_count = 1;
    KILN_TRY(kiln_gpu_use_texture(subject, views, view->texture, view->subresources,
                                  kiln_gpu_slot_state(bound->slot->type), &bound->object));
    const kiln_gpu_texture_desc *texture = &bound->object->texture;
    view->subresources = kiln_gpu_complete_subresources(texture, view->subresources);
    view->shape = view->shape ? view->shape : texture->shape;
    if (!shape_suits(texture, view->shape, view->subresources.layer_count))
        return KILN_GPU_REJECT(subject, "gpu.desc", "%u layers of texture '%s' cannot be seen in that shape",
                               (unsigned)view->subresources.layer_count, bound->object->label);
    if (writes && view->subresources.mip_count != 1)
        return KILN_GPU_REJECT(subject, "gpu.desc", "a writable view of '%s' must have one mip", bound->object->label);
    uint8_t traits =
        kiln_gpu_texture_traits(view->shape, texture->samples > 1, kiln_gpu_format_describe(texture->format)->integer);
    views->views.traits[bound->slot - views->views.layout->layout.slots] = traits;
    views->views.unusual_textures |= traits != KILN_GPU_USUAL_TEXTURE;
    return KILN_OK;
}

static kiln_result refuse_texture(const kiln_gpu_subject *subject, const kiln_gpu_object *pipeline,
                                  const kiln_gpu_object *views, kiln_gpu_texture_need need) {
    static const char *const shapes[] = {"", "2D", "2D array", "cube", "cube array", "3D"};
    const kiln_gpu_bound_view *bound = views->views.items;
    while (bound->slot != &views->views.layout->layout.slots[need.slot])
        bound++;
    const kiln_gpu_texture_desc *texture = &bound->object->texture;
    return KILN_GPU_REJECT(
        subject, "gpu.binding",
        "pipeline '%s' needs a %s%s texture of %s in %c%u of argument %u, and views '%s' show '%s' as %s%s %s",
        pipeline->label, need.traits & KILN_GPU_TRAIT_SAMPLES ? "multisampled " : "",
        shapes[need.traits & KILN_GPU_TRAIT_SHAPE], need.traits & KILN_GPU_TRAIT_INTEGER ? "integers" : "floats",
        bound->slot->type == KILN_GPU_SLOT_TEXTURE ? 't' : 'u', (unsigned)bound->slot->index, (unsigned)need.argument,
        views->label, texture->label, texture->samples > 1 ? "multisampled " : "", shapes[bound->view.shape],
        kiln_gpu_format_describe(texture->format)->name);
}

kiln_result kiln_gpu_check_texture_needs(const kiln_gpu_subject *subject, const kiln_gpu_bindings *bindings) {
    const kiln_gpu_vector *needs = &bindings->pipeline->pipeline.texture_needs;
    for (size_t i = 0; i < KILN_GPU_LENGTH(kiln_gpu_texture_need, *needs); i++) {
        kiln_gpu_texture_need need = KILN_GPU_ITEMS(kiln_gpu_texture_need, *needs)[i];
        const kiln_gpu_object *views = bindings->arguments[need.argument].views;
        if (views->views.traits[need.slot] != need.traits)
            return refuse_texture(subject, bindings->pipeline, views, need);
    }
    return KILN_OK;
}

static kiln_result bind_buffer(const kiln_gpu_subject *subject, kiln_gpu_object *views, kiln_gpu_bound_view *bound) {
    kiln_gpu_view *view = &bound->view;
    KILN_TRY(kiln_gpu_use_buffer(subject, views, (kiln_gpu_address){view->buffer, view->offset},
                                 KILN_MAX(view->size, 1U), KILN_GPU_CONSTANT_ALIGNMENT,
                                 kiln_gpu_slot_state(bound->slot->type), &bound->object));
    view->size = view->size ? view->size : bound->object->buffer.size - view->offset;
    if (view->size > views->device->info.max_buffer_view_size)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit", "a view of buffer '%s' may have %llu bytes",
                               bound->object->label, (unsigned long long)views->device->info.max_buffer_view_size);
    return KILN_OK;
}

static kiln_result bind_structure(const kiln_gpu_subject *subject, kiln_gpu_object *views, kiln_gpu_bound_view *bound) {
    KILN_TRY(kiln_gpu_use(subject, views, bound->view.structure.bits, KILN_GPU_KIND_STRUCTURE, &bound->object));
    views->views.has_structures = true;
    if (!kiln_gpu_is_top_level(bound->object))
        return KILN_GPU_REJECT(subject, "gpu.structure",
                               "shaders see only structures of instances, and '%s' is not one", bound->object->label);
    return KILN_OK;
}

static kiln_result bind_view(const kiln_gpu_subject *subject, kiln_gpu_object *views, kiln_gpu_bound_view *bound) {
    const kiln_gpu_view *view = &bound->view;
    if (!(view->texture.bits | view->buffer.bits | view->sampler.bits | view->structure.bits) &&
        bound->slot->count > 1 && views->device->info.features & KILN_GPU_FEATURE_BINDLESS)
        return KILN_OK;
    switch (bound->slot->type) {
    case KILN_GPU_SLOT_TEXTURE:
    case KILN_GPU_SLOT_RW_TEXTURE: return bind_texture(subject, views, bound);
    case KILN_GPU_SLOT_BUFFER:
    case KILN_GPU_SLOT_RW_BUFFER: return bind_buffer(subject, views, bound);
    case KILN_GPU_SLOT_STRUCTURE: return bind_structure(subject, views, bound);
    case KILN_GPU_SLOT_SAMPLER: break;
    }
    return kiln_gpu_use(subject, views, view->sampler.bits, KILN_GPU_KIND_SAMPLER, &bound->object);
}

static kiln_result create_views(kiln_gpu_object *object, const kiln_gpu_views_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    KILN_TRY(kiln_gpu_intern_layout(&subject, object->device, &desc->layout, &object->views.layout));
    const kiln_gpu_layout *sorted = &object->views.layout->layout;
    uint32_t count = 0;
    for (uint32_t i = 0; i < sorted->slot_count; i++)
        count += sorted->slots[i].count;
    if (!count || !desc->views || desc->view_count != count)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "it has %u views, and its layout %u; it needs one at least",
                               desc->views ? (unsigned)desc->view_count : 0, (unsigned)count);
    object->views.items = kiln_gpu_allocate(subject.host, count, sizeof *object->views.items);
    if (!object->views.items)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < desc->layout.slot_count; i++) {
        const kiln_gpu_slot *slot = sorted->slots;
        while (kiln_gpu_slot_binding(slot) != kiln_gpu_slot_binding(&desc->layout.slots[i]))
            slot++;
        for (uint32_t element = 0; element < slot->count; element++, object->views.count++) {
            kiln_gpu_bound_view *bound = &object->views.items[object->views.count];
            *bound = (kiln_gpu_bound_view){NULL, slot, element, desc->views[object->views.count]};
            KILN_TRY(bind_view(&subject, object, bound));
        }
    }
    return kiln_gpu_object_create(object, desc);
}

kiln_result kiln_gpu_load_views(kiln_gpu_device *device, const kiln_gpu_views_desc *desc, kiln_gpu_views *handle) {
    kiln_gpu_views_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_VIEWS, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_views(object, &ours), &handle->bits);
}
