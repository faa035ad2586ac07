/* Checking a pipeline's descriptor. */
#include "render/gpu/front.h"

#include <math.h>

enum {
    MAX_VERTEX_STRIDE = 2048
};

static kiln_result check_arguments(const kiln_gpu_subject *subject, kiln_gpu_object *object,
                                   const kiln_gpu_pipeline_desc *desc) {
    kiln_gpu_device *device = object->device;
    for (uint32_t i = 0; i < KILN_GPU_MAX_ARGUMENTS; i++)
        if (desc->arguments[i].constant_size || desc->arguments[i].slot_count) {
            object->pipeline.argument_count = i + 1;
            object->pipeline.parts |= (uint32_t)KILN_GPU_PART_ARGUMENT_0 << i;
        }
    if (object->pipeline.argument_count > device->gpu->argument_count)
        return KILN_GPU_REFUSE(subject, KILN_ERROR_LIMIT, "gpu.limit",
                               "it has %u shader arguments, and kiln_gpu_desc.argument_count allows %u",
                               (unsigned)object->pipeline.argument_count, (unsigned)device->gpu->argument_count);
    for (uint32_t i = 0; i < object->pipeline.argument_count; i++)
        KILN_TRY(kiln_gpu_intern_layout(subject, device, &desc->arguments[i], &object->pipeline.layouts[i]));
    return KILN_OK;
}

static kiln_result check_format(const kiln_gpu_subject *subject, kiln_gpu_device *device, kiln_gpu_format format,
                                kiln_gpu_states use) {
    if (kiln_gpu_format_usage(device, format) & use)
        return KILN_OK;
    return KILN_GPU_REFUSE(subject, KILN_ERROR_UNSUPPORTED, "gpu.format", "device '%s' cannot use %s as %s",
                           device->label, kiln_gpu_format_describe(format)->name, kiln_gpu_name_states(use).text);
}

static kiln_result check_vertices(const kiln_gpu_subject *subject, kiln_gpu_object *object,
                                  const kiln_gpu_pipeline_desc *desc) {
    for (unsigned location = 0; location < KILN_GPU_MAX_ATTRIBUTES; location++) {
        const kiln_gpu_attribute *attribute = &desc->attributes[location];
        if (!attribute->format)
            continue;
        KILN_TRY(check_format(subject, object->device, attribute->format, KILN_GPU_STATE_VERTICES));
        uint32_t size = kiln_gpu_format_describe(attribute->format)->block_bytes;
        uint32_t stride = attribute->stream < KILN_GPU_MAX_VERTEX_BUFFERS ? desc->streams[attribute->stream].stride : 0;
        if (stride > MAX_VERTEX_STRIDE || !kiln_gpu_fits(attribute->offset, size, stride) ||
            (attribute->offset | stride) % KILN_MIN(size, 4U))
            return KILN_GPU_REJECT(subject, "gpu.desc",
                                   "attribute %u must lie, aligned, within the stride of its stream (%d at most)",
                                   location, MAX_VERTEX_STRIDE);
        object->pipeline.stream_mask |= 1U << attribute->stream;
    }
    return KILN_OK;
}

static bool is_blend(kiln_gpu_blend blend) {
    return (unsigned)blend.source <= KILN_GPU_FACTOR_INVERSE_DEST_ALPHA &&
           (unsigned)blend.dest <= KILN_GPU_FACTOR_INVERSE_DEST_ALPHA && (unsigned)blend.op <= KILN_GPU_BLEND_MAX;
}

static bool is_stencil_face(kiln_gpu_stencil_face face) {
    return (unsigned)face.compare <= KILN_GPU_COMPARE_ALWAYS &&
           (unsigned)(face.fail | face.depth_fail | face.pass) <= KILN_GPU_STENCIL_DECREMENT_WRAP;
}

static bool writes_stencil(kiln_gpu_stencil_face face) {
    return face.fail || face.depth_fail || face.pass;
}

static kiln_result check_outputs(const kiln_gpu_subject *subject, kiln_gpu_object *object,
                                 const kiln_gpu_pipeline_desc *desc) {
    kiln_gpu_target_formats *targets = &object->pipeline.targets;
    for (unsigned i = 0; i < KILN_GPU_MAX_COLOR_TARGETS && desc->colors[i].format; i++) {
        const kiln_gpu_color_output *color = &desc->colors[i];
        KILN_TRY(check_format(subject, object->device, color->format, KILN_GPU_STATE_COLOR_TARGET));
        if (!is_blend(color->color) || !is_blend(color->alpha) || color->keep_mask > 15 ||
            (color->blend && kiln_gpu_format_describe(color->format)->integer))
            return KILN_GPU_REJECT(subject, "gpu.desc", "colour %u has a blend or mask that it cannot have", i);
        targets->colors[i] = color->format;
    }
    const kiln_gpu_depth_stencil *depth = &desc->depth;
    bool stencil_written = writes_stencil(depth->front) || writes_stencil(depth->back);
    if (depth->format)
        KILN_TRY(check_format(subject, object->device, depth->format, KILN_GPU_STATE_DEPTH_WRITE));
    if ((unsigned)depth->compare > KILN_GPU_COMPARE_ALWAYS || !is_stencil_face(depth->front) ||
        !is_stencil_face(depth->back) || !isfinite(depth->bias) || !isfinite(depth->slope_bias))
        return KILN_GPU_REJECT(subject, "gpu.desc", "a depth or stencil setting is out of range");
    if (((depth->compare || depth->write) && !depth->format) ||
        ((stencil_written || depth->front.compare || depth->back.compare) &&
         !kiln_gpu_format_describe(depth->format)->stencil))
        return KILN_GPU_REJECT(subject, "gpu.desc", "it uses depth or stencil that `depth.format` does not have");
    if (!targets->colors[0] && !depth->format)
        return KILN_GPU_REJECT(subject, "gpu.desc", "it needs a colour or a depth format");
    targets->depth = depth->format;
    targets->samples = desc->samples;
    object->pipeline.writes_depth = depth->write || stencil_written;
    return KILN_OK;
}

static kiln_result create_pipeline(kiln_gpu_object *object, kiln_gpu_pipeline_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(object);
    object->pipeline.compute = !desc->vertex.code;
    if (!!desc->compute.code + !!desc->vertex.code + !!desc->ray_group_count != 1 ||
        (desc->pixel.code && !desc->vertex.code))
        return KILN_GPU_REJECT(&subject, "gpu.desc",
                               "it needs a compute shader alone, or a vertex shader, or ray groups alone");
    KILN_TRY(check_arguments(&subject, object, desc));
    if (desc->ray_group_count)
        return kiln_gpu_create_ray_pipeline(object, desc);
    if (!object->pipeline.compute) {
        desc->samples = KILN_MAX(desc->samples, 1U);
        if ((unsigned)desc->topology > KILN_GPU_TOPOLOGY_POINTS || (unsigned)desc->cull > KILN_GPU_CULL_BACK ||
            desc->samples > 64 || desc->samples & (desc->samples - 1))
            return KILN_GPU_REJECT(&subject, "gpu.desc", "`topology`, `cull` or `samples` is out of range");
        KILN_TRY(check_vertices(&subject, object, desc));
        KILN_TRY(check_outputs(&subject, object, desc));
        object->pipeline.parts |= object->pipeline.stream_mask * KILN_GPU_PART_VERTICES_0 | KILN_GPU_PART_RASTER;
    }
    KILN_TRY(kiln_gpu_complete_shader(&subject, &desc->compute, KILN_STAGE_COMPUTE));
    KILN_TRY(kiln_gpu_complete_shader(&subject, &desc->vertex, KILN_STAGE_VERTEX));
    KILN_TRY(kiln_gpu_complete_shader(&subject, &desc->pixel, KILN_STAGE_PIXEL));
    if (strcmp(object->device->info.code_format, "spirv") == 0)
        KILN_TRY(kiln_gpu_check_spirv(object, desc));
    return kiln_gpu_object_create(object, desc);
}

kiln_result kiln_gpu_load_pipeline(kiln_gpu_device *device, const kiln_gpu_pipeline_desc *desc,
                                   kiln_gpu_pipeline *handle) {
    kiln_gpu_pipeline_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_PIPELINE, ours.label, (kiln_gpu_handle *)handle, &object));
    KILN_TRY(kiln_gpu_end_load(object, create_pipeline(object, &ours), &handle->bits));
    device->pipelines++;
    return KILN_OK;
}
