/* The arithmetic of geometries, ray groups and shader tables. */
#ifndef KILN_RENDER_GPU_CONTRACT_RAYS_H
#define KILN_RENDER_GPU_CONTRACT_RAYS_H

#include <kiln/gpu.h>

enum {
    KILN_GPU_MOST_HIT_STEP = 15 /* Only four bits count of the offset and the stride that a ray gives. */
};

/* The parts of a shader table. */
typedef enum kiln_gpu_section {
    KILN_GPU_SECTION_GENERATION,
    KILN_GPU_SECTION_MISS,
    KILN_GPU_SECTION_HIT,
    KILN_GPU_SECTION_CALLABLE,
    KILN_GPU_SECTION_COUNT
} kiln_gpu_section;

static inline const kiln_gpu_shader_record *kiln_gpu_section_records(const kiln_gpu_shader_table_desc *desc,
                                                                     kiln_gpu_section section, uint32_t *count) {
    const kiln_gpu_shader_record *records[] = {&desc->generation, desc->misses, desc->hits, desc->callables};
    const uint32_t counts[] = {1, desc->miss_count, desc->hit_count, desc->callable_count};
    *count = counts[section];
    return records[section];
}

/* For the stages from KILN_STAGE_RAY_GENERATION to KILN_STAGE_CALLABLE. */
static inline const kiln_gpu_shader *kiln_gpu_group_shader(const kiln_gpu_ray_group *group, kiln_stage stage) {
    const kiln_gpu_shader *shaders[] = {&group->generation,  &group->intersection, &group->any_hit,
                                        &group->closest_hit, &group->miss,         &group->callable};
    return shaders[stage - KILN_STAGE_RAY_GENERATION];
}

/* Of a position or a box. */
static inline uint32_t kiln_gpu_point_size(const kiln_gpu_geometry *geometry) {
    return geometry->type == KILN_GPU_GEOMETRY_BOXES ? 24 : 12;
}

/* The rest are for a geometry that has passed its checks. */
static inline uint32_t kiln_gpu_point_count(const kiln_gpu_geometry *geometry) {
    return geometry->index_size ? geometry->vertex_count
                                : geometry->count * (geometry->type == KILN_GPU_GEOMETRY_BOXES ? 1 : 3);
}

static inline uint64_t kiln_gpu_points_span(const kiln_gpu_geometry *geometry) {
    return (uint64_t)(kiln_gpu_point_count(geometry) - 1) * geometry->stride + kiln_gpu_point_size(geometry);
}

static inline uint64_t kiln_gpu_indices_span(const kiln_gpu_geometry *geometry) {
    return (uint64_t)geometry->count * 3 * geometry->index_size;
}

#endif
