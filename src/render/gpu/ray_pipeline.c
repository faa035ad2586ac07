/* The groups of a ray-tracing pipeline, and shader tables. */
#include "render/gpu/front.h"

static kiln_result check_group(kiln_gpu_object *pipeline, kiln_gpu_ray_group *group, uint32_t index) {
    kiln_gpu_subject subject = kiln_gpu_about(pipeline);
    kiln_gpu_group_info *info = &pipeline->pipeline.groups[index];
    bool hits = group->closest_hit.code || group->any_hit.code || group->intersection.code;
    if (hits + !!group->generation.code + !!group->miss.code + !!group->callable.code > 1)
        return KILN_GPU_REJECT(&subject, "gpu.desc",
                               "group %u must be one generation, miss or callable shader, or only shaders for a hit",
                               (unsigned)index);
    info->section = group->generation.code ? KILN_GPU_SECTION_GENERATION
                    : group->miss.code     ? KILN_GPU_SECTION_MISS
                    : group->callable.code ? KILN_GPU_SECTION_CALLABLE
                                           : KILN_GPU_SECTION_HIT;
    for (kiln_stage stage = KILN_STAGE_RAY_GENERATION; stage <= KILN_STAGE_CALLABLE; stage++) {
        kiln_gpu_shader *shader = (kiln_gpu_shader *)kiln_gpu_group_shader(group, stage);
        KILN_TRY(kiln_gpu_complete_shader(&subject, shader, stage));
        if (strcmp(pipeline->device->info.code_format, "spirv") == 0)
            KILN_TRY(kiln_gpu_check_ray_spirv(pipeline, shader, stage, &info->data_size));
    }
    return KILN_OK;
}

static kiln_result create_from_copy(kiln_gpu_object *pipeline, kiln_gpu_pipeline_desc *desc,
                                    kiln_gpu_ray_group *groups) {
    bool generates = false;
    desc->ray_groups = memcpy(groups, desc->ray_groups, desc->ray_group_count * sizeof *groups);
    for (uint32_t i = 0; i < desc->ray_group_count; i++) {
        KILN_TRY(check_group(pipeline, &groups[i], i));
        generates |= groups[i].generation.code != NULL;
    }
    kiln_gpu_subject subject = kiln_gpu_about(pipeline);
    if (generates)
        return kiln_gpu_object_create(pipeline, desc);
    return KILN_GPU_REJECT(&subject, "gpu.desc", "it needs a ray generation shader");
}

kiln_result kiln_gpu_create_ray_pipeline(kiln_gpu_object *pipeline, kiln_gpu_pipeline_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(pipeline);
    const kiln_gpu_device *device = pipeline->device;
    KILN_TRY(kiln_gpu_need_rays(&subject, device, KILN_GPU_FEATURE_RAY_PIPELINES));
    desc->ray_depth = KILN_MAX(desc->ray_depth, 1U);
    if (!desc->ray_groups)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "its ray groups are null");
    if (desc->ray_group_count > KILN_GPU_MAX_RAY_GROUPS || desc->ray_depth > device->info.max_ray_depth)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_LIMIT, "gpu.limit", "it may have %d groups and a ray depth of %u",
                               KILN_GPU_MAX_RAY_GROUPS, (unsigned)device->info.max_ray_depth);
    pipeline->pipeline.group_count = desc->ray_group_count;
    pipeline->pipeline.groups = kiln_gpu_allocate(device->host, desc->ray_group_count, sizeof(kiln_gpu_group_info));
    kiln_gpu_ray_group *groups =
        pipeline->pipeline.groups ? kiln_gpu_allocate(device->host, desc->ray_group_count, sizeof *groups) : NULL;
    kiln_result result = groups ? create_from_copy(pipeline, desc, groups) : KILN_ERROR_MEMORY;
    kiln_gpu_free(device->host, groups);
    return result;
}

static kiln_result check_section(kiln_gpu_object *table, const kiln_gpu_shader_table_desc *desc,
                                 kiln_gpu_section section) {
    static const char *const names[] = {"generation", "miss", "hit", "callable"};
    kiln_gpu_subject subject = kiln_gpu_about(table);
    const kiln_gpu_object *pipeline = table->table.pipeline;
    uint32_t count;
    const kiln_gpu_shader_record *records = kiln_gpu_section_records(desc, section, &count);
    if (count && !records)
        return KILN_GPU_REJECT(&subject, "gpu.desc", "its %s records are null", names[section]);
    if (count > KILN_GPU_MAX_RECORDS)
        return KILN_GPU_REFUSE(&subject, KILN_ERROR_LIMIT, "gpu.limit", "it may have %d %s records",
                               KILN_GPU_MAX_RECORDS, names[section]);
    table->table.counts[section] = count;
    for (unsigned i = 0; i < count; i++) {
        const kiln_gpu_shader_record *record = &records[i];
        if (record->group >= pipeline->pipeline.group_count ||
            pipeline->pipeline.groups[record->group].section != section)
            return KILN_GPU_REJECT(&subject, "gpu.binding", "%s record %u: group %u is not a %s group of pipeline '%s'",
                                   names[section], i, (unsigned)record->group, names[section], pipeline->label);
        uint64_t needed = pipeline->pipeline.groups[record->group].data_size;
        if (record->size > (record->data ? KILN_GPU_MAX_RECORD_DATA : 0) || record->size < needed)
            return KILN_GPU_REJECT(
                &subject, "gpu.binding",
                "%s record %u has %u bytes of data; its shaders read at least %llu, and %d is the most", names[section],
                i, record->data ? (unsigned)record->size : 0, (unsigned long long)needed, KILN_GPU_MAX_RECORD_DATA);
    }
    return KILN_OK;
}

static kiln_result create_table(kiln_gpu_object *table, const kiln_gpu_shader_table_desc *desc) {
    kiln_gpu_subject subject = kiln_gpu_about(table);
    KILN_TRY(kiln_gpu_use(&subject, table, desc->pipeline.bits, KILN_GPU_KIND_PIPELINE, &table->table.pipeline));
    for (int section = 0; section < KILN_GPU_SECTION_COUNT; section++)
        KILN_TRY(check_section(table, desc, (kiln_gpu_section)section));
    return kiln_gpu_object_create(table, desc);
}

kiln_result kiln_gpu_load_shader_table(kiln_gpu_device *device, const kiln_gpu_shader_table_desc *desc,
                                       kiln_gpu_shader_table *handle) {
    kiln_gpu_shader_table_desc ours;
    kiln_gpu_object *object;
    kiln_desc_read(&ours, sizeof ours, desc);
    KILN_TRY(kiln_gpu_begin_load(device, KILN_GPU_KIND_SHADER_TABLE, ours.label, (kiln_gpu_handle *)handle, &object));
    return kiln_gpu_end_load(object, create_table(object, &ours), &handle->bits);
}
