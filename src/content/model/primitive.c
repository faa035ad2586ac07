/* One glTF primitive as indexed triangles, with the normals and tangents that it lacks. */
#include "content/model/access.h"

static void read_into(kiln_model *model, const char *where, const json_t *index, uint32_t fewest, uint32_t most,
                      uint32_t count, void *first, size_t stride) {
    kiln_accessor from = index ? kiln_model_read(model, where, index, fewest, most, count) : (kiln_accessor){0};
    for (size_t i = 0; i < (size_t)from.count * from.width; i++)
        ((float *)((char *)first + i / from.width * stride))[i % from.width] = (float)from.values[i];
}

static void read_vertices(kiln_model *model, const char *where, const json_t *json, kiln_primitive *it) {
    const json_t *attributes = GET(json, "attributes"), *targets = GET(json, "targets");
    kiln_accessor positions = kiln_model_read(model, where, GET(attributes, "POSITION"), 3, 3, 0);
    uint32_t count = it->vertex_count = positions.count;
    if (targets && !json_is_array(targets))
        kiln_model_fail(model, where, "`targets` must be an array");
    it->target_count = (uint32_t)json_array_size(targets);
    it->vertices = kiln_model_allocate(model, count, sizeof *it->vertices);
    it->deltas = kiln_model_allocate(model, (uint64_t)count * it->target_count, sizeof *it->deltas);
    if (model->failed)
        return;
    for (size_t i = 0; i < count; i++) {
        const double *at = positions.values + i * 3;
        it->vertices[i] = (kiln_vertex){
            .position = {(float)at[0], (float)at[1], (float)at[2]}, .color = {1, 1, 1, 1}, .weights = {1}};
    }
#define ATTRIBUTE(name, field, fewest)                                                             \
    read_into(model, where, GET(attributes, name), fewest, KILN_COUNT(it->vertices->field), count, \
              it->vertices->field, sizeof *it->vertices)
    ATTRIBUTE("NORMAL", normal, 3);
    ATTRIBUTE("TANGENT", tangent, 4);
    ATTRIBUTE("TEXCOORD_0", uv0, 2);
    ATTRIBUTE("TEXCOORD_1", uv1, 2);
    ATTRIBUTE("COLOR_0", color, 3);
    ATTRIBUTE("WEIGHTS_0", weights, 4);
    kiln_accessor joints = GET(attributes, "JOINTS_0")
                               ? kiln_model_read(model, where, GET(attributes, "JOINTS_0"), 4, 4, count)
                               : (kiln_accessor){0};
    for (size_t i = 0; i < (size_t)joints.count * 4; i++)
        it->vertices[i / 4].joints[i % 4] = (uint32_t)fmin(fabs(joints.values[i]), UINT32_MAX);
    for (size_t i = 0; i < it->target_count; i++) {
        kiln_morph_delta *deltas = it->deltas + i * count;
        const json_t *target = json_array_get(targets, i);
        read_into(model, where, GET(target, "POSITION"), 3, 3, count, deltas->position, sizeof *deltas);
        read_into(model, where, GET(target, "NORMAL"), 3, 3, count, deltas->normal, sizeof *deltas);
        read_into(model, where, GET(target, "TANGENT"), 3, 3, count, deltas->tangent, sizeof *deltas);
    }
}

static void read_triangles(kiln_model *model, const char *where, const json_t *index, uint64_t mode,
                           kiln_primitive *it) {
    kiln_accessor from =
        index ? kiln_model_read(model, where, index, 1, 1, 0) : (kiln_accessor){.count = it->vertex_count};
    uint64_t count = (uint64_t)(mode == KILN_GLTF_TRIANGLES ? from.count / 3 : KILN_MAX(from.count, 2u) - 2) * 3;
    if (!count || count > UINT32_MAX)
        kiln_model_fail(model, where, "it has no whole triangle, or too many");
    it->indices = kiln_model_allocate(model, count, sizeof *it->indices);
    it->index_count = (uint32_t)count;
    for (uint32_t i = 0; !model->failed && i < count; i++) {
        uint32_t triangle = i / 3, corner = i % 3, place = i;
        if (mode == KILN_GLTF_TRIANGLE_STRIP)
            place = triangle + (triangle % 2 && corner ? 3 - corner : corner);
        else if (mode == KILN_GLTF_TRIANGLE_FAN)
            place = corner ? triangle + corner : 0;
        double vertex = from.values ? from.values[place] : place;
        if (vertex >= 0 && vertex < it->vertex_count)
            it->indices[i] = (uint32_t)vertex;
        else
            kiln_model_fail(model, where, "index %.0f is past its %u vertices", vertex, it->vertex_count);
    }
}

/* glTF asks for flat shading, so no vertex is shared. */
static void add_normals(kiln_model *model, kiln_primitive *it) {
    kiln_vertex *vertices = kiln_model_allocate(model, it->index_count, sizeof *vertices);
    kiln_morph_delta *deltas = kiln_model_allocate(model, (uint64_t)it->index_count * it->target_count, sizeof *deltas);
    if (model->failed)
        return;
    for (uint32_t i = 0; i < it->index_count; i++) {
        vertices[i] = it->vertices[it->indices[i]];
        for (size_t target = 0; target < it->target_count; target++)
            deltas[target * it->index_count + i] = it->deltas[target * it->vertex_count + it->indices[i]];
        it->indices[i] = i;
    }
    for (kiln_vertex *corners = vertices; corners < vertices + it->index_count; corners += 3) {
        vec3 u, v;
        glm_vec3_sub(corners[1].position, corners[0].position, u);
        glm_vec3_sub(corners[2].position, corners[0].position, v);
        for (int i = 0; i < 3; i++)
            glm_vec3_crossn(u, v, corners[i].normal);
    }
    it->vertices = vertices;
    it->deltas = deltas;
    it->vertex_count = it->index_count;
}

/* Sums each triangle's direction of rising u. v runs down the image, and the bitangent up it. */
static void add_tangents(kiln_primitive *it) {
    for (uint32_t i = 0; i < it->index_count; i++) {
        const uint32_t *corners = it->indices + i / 3 * 3;
        kiln_vertex *a = &it->vertices[corners[i % 3]], *b = &it->vertices[corners[(i + 1) % 3]],
                    *c = &it->vertices[corners[(i + 2) % 3]];
        float u1 = b->uv0[0] - a->uv0[0], v1 = b->uv0[1] - a->uv0[1], u2 = c->uv0[0] - a->uv0[0],
              v2 = c->uv0[1] - a->uv0[1];
        float area = u1 * v2 - u2 * v1;
        for (int axis = 0; axis < 3; axis++)
            a->tangent[axis] += glm_signf(area) * ((b->position[axis] - a->position[axis]) * v2 -
                                                   (c->position[axis] - a->position[axis]) * v1);
        a->tangent[3] -= area;
    }
    for (kiln_vertex *vertex = it->vertices; vertex < it->vertices + it->vertex_count; vertex++) {
        glm_vec3_muladds(vertex->normal, -glm_vec3_dot(vertex->normal, vertex->tangent), vertex->tangent);
        if (glm_vec3_norm2(vertex->tangent) < 1e-30f)
            glm_vec3_cross(vertex->normal, fabsf(vertex->normal[1]) < 0.9f ? GLM_YUP : GLM_XUP, vertex->tangent);
        glm_vec3_normalize(vertex->tangent);
        vertex->tangent[3] = vertex->tangent[3] < 0 ? -1 : 1;
    }
}

void kiln_primitive_decode(kiln_model *model, const char *where, const json_t *json, uint64_t mode,
                           kiln_primitive *it) {
    read_vertices(model, where, json, it);
    read_triangles(model, where, GET(json, "indices"), mode, it);
    if (!model->failed && !GET(GET(json, "attributes"), "NORMAL"))
        add_normals(model, it);
    if (model->failed)
        return;
    if (!GET(GET(json, "attributes"), "TANGENT"))
        add_tangents(it);
    glm_aabb_invalidate(it->box);
    for (kiln_vertex *vertex = it->vertices; vertex < it->vertices + it->vertex_count; vertex++) {
        glm_vec3_minv(it->box[0], vertex->position, it->box[0]);
        glm_vec3_maxv(it->box[1], vertex->position, it->box[1]);
    }
}
