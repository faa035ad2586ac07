#include "render/gpu/backends/vulkan/context.h"

typedef struct stage_constants {
    VkSpecializationInfo info;
    VkSpecializationMapEntry *entries;
} stage_constants;

/* What lives only while a pipeline is created. */
typedef struct stages {
    uint32_t count;
    VkPipelineShaderStageCreateInfo *infos;
    stage_constants *constants;
    VkPipelineCreationFeedback *feedbacks;
    VkPipelineCache cache;
    VkPipelineCreationFeedbackCreateInfo feedback;
    bool is_untrusted;
} stages;

static kiln_result check_limits(const vulkan_device *device, const kiln_gpu_object *pipeline) {
    const VkPhysicalDeviceLimits *limits = &device->adapter->limits;
    const struct {
        VkDescriptorType type;
        uint32_t most;
        const char *name;
    } kinds[] = {
        {VK_DESCRIPTOR_TYPE_SAMPLER, limits->maxPerStageDescriptorSamplers, "samplers"},
        {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, limits->maxPerStageDescriptorSampledImages, "textures"},
        {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, limits->maxPerStageDescriptorStorageImages, "writable textures"},
        {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, limits->maxPerStageDescriptorStorageBuffers, "buffers"},
        {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, device->adapter->max_structures, "structures"},
    };
    for (size_t kind = 0; kind < KILN_COUNT(kinds); kind++) {
        uint64_t count = 0;
        for (uint32_t i = 0; i < pipeline->pipeline.argument_count; i++) {
            const kiln_gpu_layout *layout = &pipeline->pipeline.layouts[i]->layout;
            for (const kiln_gpu_slot *slot = layout->slots; slot < layout->slots + layout->slot_count; slot++)
                count += vulkan_descriptor_type(slot->type) == kinds[kind].type ? slot->count : 0;
        }
        if (count > kinds[kind].most)
            return KILN_GPU_FAIL(device->host, KILN_ERROR_LIMIT, "gpu.limit",
                                 "pipeline '%s': its arguments have %llu %s, and the device allows %u", pipeline->label,
                                 (unsigned long long)count, kinds[kind].name, (unsigned)kinds[kind].most);
    }
    const kiln_gpu_target_formats *targets = &pipeline->pipeline.targets;
    if ((targets->colors[0] && !(targets->samples & limits->framebufferColorSampleCounts)) ||
        (targets->depth && !(targets->samples & limits->framebufferDepthSampleCounts)))
        return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.format",
                             "pipeline '%s': the device cannot draw with %u samples", pipeline->label,
                             (unsigned)targets->samples);
    return KILN_OK;
}

static kiln_result check_blends(const vulkan_device *device, const char *label, const kiln_gpu_color_output *colors) {
    for (int i = 0; i < KILN_GPU_MAX_COLOR_TARGETS && colors[i].format; i++) {
        VkFormatProperties format;
        device->instance->vk.GetPhysicalDeviceFormatProperties(device->adapter->handle, vulkan_format(colors[i].format),
                                                               &format);
        if (colors[i].blend && !(format.optimalTilingFeatures & VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT))
            return KILN_GPU_FAIL(device->host, KILN_ERROR_UNSUPPORTED, "gpu.format",
                                 "pipeline '%s': the device cannot blend %s", label,
                                 kiln_gpu_format_describe(colors[i].format)->name);
    }
    return KILN_OK;
}

static kiln_result create_module(const vulkan_device *device, const uint32_t *code, size_t size, VkShaderModule *out) {
    VkShaderModuleCreateInfo info = {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, NULL, 0, size, code};
    VULKAN_CREATE(device, ShaderModule, &info, *out);
    return KILN_OK;
}

static kiln_result create_untrusted_module(const vulkan_device *device, const uint32_t *code, size_t size,
                                           VkShaderStageFlagBits stage, VkShaderModule *out) {
    if (!(stage & (VK_SHADER_STAGE_COMPUTE_BIT | VULKAN_CALLING_STAGES)))
        return create_module(device, code, size, out);
    kiln_gpu_vector safe = {0};
    size_t count = size / sizeof *code;
    kiln_result result = stage == VK_SHADER_STAGE_COMPUTE_BIT ? vulkan_zero_workgroups(device->host, code, count, &safe)
                                                              : vulkan_clamp_records(device->host, code, count, &safe);
    if (result == KILN_OK)
        result = create_module(device, KILN_GPU_ITEMS(uint32_t, safe), safe.size, out);
    kiln_gpu_vector_free(device->host, &safe);
    return result;
}

static kiln_result add_stage(const vulkan_device *device, stages *all, const kiln_gpu_shader *shader,
                             VkShaderStageFlagBits stage) {
    if (!shader->code)
        return KILN_OK;
    uint32_t at = all->count++, count = shader->specialization_count;
    VkSpecializationMapEntry *entries = all->constants[at].entries =
        kiln_gpu_allocate(device->host, count, sizeof *entries);
    /* The caller's code need not be aligned. */
    uint32_t *code = entries ? kiln_gpu_allocate(device->host, shader->size, 1) : NULL;
    if (!code)
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < count; i++) {
        size_t offset = i * sizeof *shader->specializations + offsetof(kiln_specialization, value);
        entries[i] = (VkSpecializationMapEntry){shader->specializations[i].id, (uint32_t)offset, sizeof(uint32_t)};
    }
    all->constants[at].info =
        (VkSpecializationInfo){count, entries, count * sizeof *shader->specializations, shader->specializations};
    all->infos[at] = (VkPipelineShaderStageCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                                       .stage = stage,
                                                       .pName = shader->entry,
                                                       .pSpecializationInfo = count ? &all->constants[at].info : NULL};
    memcpy(code, shader->code, shader->size);
    VkShaderModule *module = &all->infos[at].module;
    kiln_result result = all->is_untrusted ? create_untrusted_module(device, code, shader->size, stage, module)
                                           : create_module(device, code, shader->size, module);
    kiln_gpu_free(device->host, code);
    return result;
}

/* Kiln's blend factors and operations, stencil operations and cull modes have Vulkan's numbers. */
_Static_assert((int)KILN_GPU_FACTOR_INVERSE_DEST_ALPHA == (int)VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA &&
                   (int)KILN_GPU_BLEND_MAX == (int)VK_BLEND_OP_MAX &&
                   (int)KILN_GPU_STENCIL_DECREMENT_WRAP == (int)VK_STENCIL_OP_DECREMENT_AND_WRAP &&
                   (int)KILN_GPU_CULL_BACK == (int)VK_CULL_MODE_BACK_BIT,
               "an enumeration has left Vulkan's order");

static VkStencilOpState describe_stencil(const kiln_gpu_depth_stencil *depth, kiln_gpu_stencil_face face) {
    return (VkStencilOpState){.failOp = (VkStencilOp)face.fail,
                              .passOp = (VkStencilOp)face.pass,
                              .depthFailOp = (VkStencilOp)face.depth_fail,
                              .compareOp = vulkan_compare(face.compare),
                              .compareMask = (uint8_t)~depth->stencil_ignore_mask,
                              .writeMask =
                                  face.fail || face.pass || face.depth_fail ? (uint8_t)~depth->stencil_keep_mask : 0};
}

static VkPipelineDepthStencilStateCreateInfo describe_depth(const kiln_gpu_depth_stencil *depth) {
    VkStencilOpState front = describe_stencil(depth, depth->front), back = describe_stencil(depth, depth->back);
    return (VkPipelineDepthStencilStateCreateInfo){
        .sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
        .depthTestEnable = depth->compare || depth->write,
        .depthWriteEnable = depth->write,
        .depthCompareOp = vulkan_compare(depth->compare),
        .stencilTestEnable = depth->front.compare || depth->back.compare || front.writeMask || back.writeMask,
        .front = front,
        .back = back,
    };
}

static VkPipelineColorBlendAttachmentState describe_blend(const kiln_gpu_color_output *output) {
    return (VkPipelineColorBlendAttachmentState){
        output->blend,
        (VkBlendFactor)output->color.source,
        (VkBlendFactor)output->color.dest,
        (VkBlendOp)output->color.op,
        (VkBlendFactor)output->alpha.source,
        (VkBlendFactor)output->alpha.dest,
        (VkBlendOp)output->alpha.op,
        ~output->keep_mask & 15,
    };
}

typedef struct vertex_input {
    VkVertexInputBindingDescription streams[KILN_GPU_MAX_VERTEX_BUFFERS];
    VkVertexInputAttributeDescription attributes[KILN_GPU_MAX_ATTRIBUTES];
    VkPipelineVertexInputStateCreateInfo info;
} vertex_input;

static void describe_vertices(const kiln_gpu_pipeline_desc *desc, uint32_t stream_mask, vertex_input *out) {
    out->info =
        (VkPipelineVertexInputStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
                                               .pVertexBindingDescriptions = out->streams,
                                               .pVertexAttributeDescriptions = out->attributes};
    for (uint32_t i = 0; stream_mask >> i; i++)
        if (stream_mask >> i & 1)
            out->streams[out->info.vertexBindingDescriptionCount++] = (VkVertexInputBindingDescription){
                i, desc->streams[i].stride,
                desc->streams[i].per_instance ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX};
    for (uint32_t i = 0; i < KILN_GPU_MAX_ATTRIBUTES; i++)
        if (desc->attributes[i].format)
            out->attributes[out->info.vertexAttributeDescriptionCount++] = (VkVertexInputAttributeDescription){
                i, desc->attributes[i].stream, vulkan_format(desc->attributes[i].format), desc->attributes[i].offset};
}

static VkResult create_graphics(const vulkan_device *device, const kiln_gpu_object *object,
                                const kiln_gpu_pipeline_desc *desc, const stages *all, VkPipeline *out) {
    static const VkPrimitiveTopology topologies[] = {
        VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP, VK_PRIMITIVE_TOPOLOGY_LINE_LIST,
        VK_PRIMITIVE_TOPOLOGY_LINE_STRIP, VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
    static const VkDynamicState dynamic[] = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR,
                                             VK_DYNAMIC_STATE_STENCIL_REFERENCE};
    VkFormat formats[KILN_GPU_MAX_COLOR_TARGETS], depth_format = vulkan_format(desc->depth.format);
    VkPipelineColorBlendAttachmentState blends[KILN_GPU_MAX_COLOR_TARGETS];
    uint32_t colors = 0;
    for (; colors < KILN_GPU_MAX_COLOR_TARGETS && desc->colors[colors].format; colors++) {
        formats[colors] = vulkan_format(desc->colors[colors].format);
        blends[colors] = describe_blend(&desc->colors[colors]);
    }
    vertex_input vertices;
    describe_vertices(desc, object->pipeline.stream_mask, &vertices);
    VkPipelineDepthStencilStateCreateInfo depth = describe_depth(&desc->depth);
    VkGraphicsPipelineCreateInfo info = {
        .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
        .pNext = &(VkPipelineRenderingCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                  .pNext = &all->feedback,
                                                  .colorAttachmentCount = colors,
                                                  .pColorAttachmentFormats = formats,
                                                  .depthAttachmentFormat = depth_format,
                                                  .stencilAttachmentFormat =
                                                      kiln_gpu_format_describe(desc->depth.format)->stencil
                                                          ? depth_format
                                                          : VK_FORMAT_UNDEFINED},
        .stageCount = all->count,
        .pStages = all->infos,
        .pVertexInputState = &vertices.info,
        .pInputAssemblyState =
            &(VkPipelineInputAssemblyStateCreateInfo){.sType =
                                                          VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                                                      .topology = topologies[desc->topology]},
        .pViewportState =
            &(VkPipelineViewportStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1},
        .pRasterizationState =
            &(VkPipelineRasterizationStateCreateInfo){
                .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
                .cullMode = (VkCullModeFlags)desc->cull,
                .frontFace = desc->front_clockwise ? VK_FRONT_FACE_CLOCKWISE : VK_FRONT_FACE_COUNTER_CLOCKWISE,
                .depthBiasEnable = desc->depth.bias != 0 || desc->depth.slope_bias != 0,
                .depthBiasConstantFactor = desc->depth.bias,
                .depthBiasSlopeFactor = desc->depth.slope_bias,
                .lineWidth = 1},
        .pMultisampleState =
            &(VkPipelineMultisampleStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                                                    .rasterizationSamples = (VkSampleCountFlagBits)desc->samples,
                                                    .alphaToCoverageEnable = desc->alpha_to_coverage},
        .pDepthStencilState = &depth,
        .pColorBlendState =
            &(VkPipelineColorBlendStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                                                   .attachmentCount = colors,
                                                   .pAttachments = blends},
        .pDynamicState =
            &(VkPipelineDynamicStateCreateInfo){.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO,
                                                .dynamicStateCount = KILN_COUNT(dynamic),
                                                .pDynamicStates = dynamic},
        .layout = ((vulkan_pipeline *)object->native)->layout,
    };
    return device->vk.CreateGraphicsPipelines(device->handle, all->cache, 1, &info, NULL, out);
}

static kiln_result add_stages(const vulkan_device *device, const kiln_gpu_pipeline_desc *desc, stages *all) {
    static const VkShaderStageFlagBits ray_stages[] = {
        VK_SHADER_STAGE_RAYGEN_BIT_KHR,      VK_SHADER_STAGE_INTERSECTION_BIT_KHR, VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
        VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, VK_SHADER_STAGE_MISS_BIT_KHR,         VK_SHADER_STAGE_CALLABLE_BIT_KHR};
    size_t most = 2 + (size_t)desc->ray_group_count * 3;
    if (!(all->infos = kiln_gpu_allocate(device->host, most, sizeof *all->infos)) ||
        !(all->constants = kiln_gpu_allocate(device->host, most, sizeof *all->constants)) ||
        !(all->feedbacks = kiln_gpu_allocate(device->host, most, sizeof *all->feedbacks)))
        return KILN_ERROR_MEMORY;
    for (uint32_t i = 0; i < desc->ray_group_count; i++)
        for (kiln_stage stage = KILN_STAGE_RAY_GENERATION; stage <= KILN_STAGE_CALLABLE; stage++)
            KILN_TRY(add_stage(device, all, kiln_gpu_group_shader(&desc->ray_groups[i], stage),
                               ray_stages[stage - KILN_STAGE_RAY_GENERATION]));
    KILN_TRY(add_stage(device, all, &desc->compute, VK_SHADER_STAGE_COMPUTE_BIT));
    KILN_TRY(add_stage(device, all, &desc->vertex, VK_SHADER_STAGE_VERTEX_BIT));
    return add_stage(device, all, &desc->pixel, VK_SHADER_STAGE_FRAGMENT_BIT);
}

static kiln_result create_from_stages(vulkan_device *device, kiln_gpu_object *object,
                                      const kiln_gpu_pipeline_desc *desc, stages *all) {
    vulkan_pipeline *pipeline = object->native;
    KILN_TRY(add_stages(device, desc, all));
    VkPipelineCreationFeedback whole = {0};
    all->cache = vulkan_pipeline_cache(device);
    all->feedback = (VkPipelineCreationFeedbackCreateInfo){VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO,
                                                           NULL, &whole, all->count, all->feedbacks};
    VkComputePipelineCreateInfo compute = {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                           .pNext = &all->feedback,
                                           .stage = all->infos[0],
                                           .layout = pipeline->layout};
    VkRayTracingPipelineCreateInfoKHR rays = {
        .pNext = &all->feedback, .stageCount = all->count, .pStages = all->infos, .layout = pipeline->layout};
    if (desc->ray_group_count)
        KILN_TRY(vulkan_create_ray_pipeline(device, object, desc, all->cache, rays));
    else if (object->pipeline.compute)
        VULKAN_TRY(device,
                   device->vk.CreateComputePipelines(device->handle, all->cache, 1, &compute, NULL, &pipeline->handle),
                   "create a pipeline");
    else
        VULKAN_TRY(device, create_graphics(device, object, desc, all, &pipeline->handle), "create a pipeline");
    device->pipeline_cache_hits +=
        (whole.flags & VK_PIPELINE_CREATION_FEEDBACK_APPLICATION_PIPELINE_CACHE_HIT_BIT) != 0;
    vulkan_set_name(device, VK_OBJECT_TYPE_PIPELINE, (uint64_t)pipeline->handle, object->label);
    return KILN_OK;
}

kiln_result vulkan_create_pipeline(void *native, kiln_gpu_object *object, const void *desc) {
    vulkan_device *device = native;
    KILN_TRY(check_limits(device, object));
    if (!object->pipeline.compute)
        KILN_TRY(check_blends(device, object->label, ((const kiln_gpu_pipeline_desc *)desc)->colors));
    VkDescriptorSetLayout sets[KILN_GPU_MAX_ARGUMENTS];
    for (uint32_t i = 0; i < object->pipeline.argument_count; i++)
        sets[i] = ((vulkan_layout *)object->pipeline.layouts[i]->native)->handle;
    VkPushConstantRange bounds = {VULKAN_CALLING_STAGES, 0, sizeof(vulkan_table_bounds)};
    VkPipelineLayoutCreateInfo layout = {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                         .setLayoutCount = object->pipeline.argument_count,
                                         .pSetLayouts = sets,
                                         .pushConstantRangeCount = object->is_untrusted && object->pipeline.group_count,
                                         .pPushConstantRanges = &bounds};
    VULKAN_CREATE(device, PipelineLayout, &layout, ((vulkan_pipeline *)object->native)->layout);
    stages all = {.is_untrusted = object->is_untrusted};
    kiln_result result = create_from_stages(device, object, desc, &all);
    for (uint32_t i = 0; i < all.count; i++) {
        device->vk.DestroyShaderModule(device->handle, all.infos[i].module, NULL);
        kiln_gpu_free(device->host, all.constants[i].entries);
    }
    kiln_gpu_free(device->host, all.infos);
    kiln_gpu_free(device->host, all.constants);
    kiln_gpu_free(device->host, all.feedbacks);
    return result;
}

void vulkan_destroy_pipeline(void *native, kiln_gpu_object *object) {
    const vulkan_device *device = native;
    const vulkan_pipeline *pipeline = object->native;
    device->vk.DestroyPipeline(device->handle, pipeline->handle, NULL);
    device->vk.DestroyPipelineLayout(device->handle, pipeline->layout, NULL);
    kiln_gpu_free(device->host, pipeline->group_handles);
}
