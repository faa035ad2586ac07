/* Moving a model's nodes by its first animation, and its draws with them. */
#include "content/model/rig.h"

#include "core/text.h"

void kiln_pose_to_matrix(kiln_pose it, mat4 out) {
    glm_quat_normalize(it.rotation);
    glm_quat_mat4(it.rotation, out);
    glm_scale(out, it.scale);
    glm_vec3_copy(it.translation, out[3]);
}

static bool is_text(const json_t *json, const char *text) {
    return json_is_string(json) && kiln_text_equal(json_string_value(json), text);
}

static void add_channel(kiln_model *model, const char *where, const json_t *sampler, float *out, uint32_t width,
                        bool is_list) {
    kiln_rig *rig = model->rig;
    kiln_rig_channel it = {.out = out,
                           .width = width,
                           .is_cubic = is_text(GET(sampler, "interpolation"), "CUBICSPLINE"),
                           .is_step = is_text(GET(sampler, "interpolation"), "STEP"),
                           .is_rotation = width == 4 && !is_list};
    it.times = kiln_model_read(model, where, GET(sampler, "input"), 1, 1, 0);
    it.values = kiln_model_read(model, where, GET(sampler, "output"), is_list ? 1 : width, is_list ? 1 : width, 0);
    if ((uint64_t)it.values.count * it.values.width != (uint64_t)it.times.count * width * (it.is_cubic ? 3 : 1))
        kiln_model_fail(model, where, "its sampler's output does not match its times");
    if (model->failed || !it.times.values || !it.values.values)
        return;
    rig->channels[rig->channel_count++] = it;
    rig->duration = fmaxf(rig->duration, (float)it.times.values[it.times.count - 1]);
}

/* Not before it is needed: a model at rest is drawn whatever its animations hold. */
static bool read_channels(kiln_model *model) {
    kiln_rig *rig = model->rig;
    if (rig->has_read_channels)
        return !rig->has_faulty_channels;
    const json_t *animation = json_array_get(GET(model->gltf.json, "animations"), 0),
                 *channels = kiln_model_list(model, "animations[0]", animation, "channels");
    rig->channels = KILN_ARENA_NEW(&model->arena, kiln_rig_channel, json_array_size(channels));
    for (size_t i = 0; i < json_array_size(channels); i++) {
        const json_t *channel = json_array_get(channels, i), *target = GET(channel, "target"),
                     *path = GET(target, "path");
        const char *where = kiln_arena_format(&model->arena, "animations[0].channels[%zu]", i);
        const json_t *sampler =
            json_array_get(GET(animation, "samplers"), (size_t)kiln_model_whole(model, where, channel, "sampler"));
        if (!sampler || !GET(channel, "sampler"))
            kiln_model_fail(model, where, "it needs the index of one of the animation's `samplers`");
        if (!GET(target, "node") || !kiln_model_item(model, where, "nodes", GET(target, "node")))
            continue;
        kiln_rig_node *it = &rig->nodes[json_integer_value(GET(target, "node"))];
        if (is_text(path, "weights"))
            add_channel(model, where, sampler, it->weights, (uint32_t)it->weight_count, true);
        else if (is_text(path, "rotation"))
            add_channel(model, where, sampler, it->pose.rotation, 4, false);
        else if (is_text(path, "scale") || is_text(path, "translation"))
            add_channel(model, where, sampler, is_text(path, "scale") ? it->pose.scale : it->pose.translation, 3,
                        false);
    }
    rig->has_read_channels = true;
    rig->has_faulty_channels = model->failed;
    return !model->failed;
}

static void sample(const kiln_rig_channel *it, double time) {
    const double *times = it->times.values;
    size_t width = it->width, step = width * (it->is_cubic ? 3 : 1), key = 0;
    for (size_t end = it->times.count; end - key > 1;) {
        size_t middle = key + (end - key) / 2;
        *(times[middle] <= time ? &key : &end) = middle;
    }
    size_t next = KILN_MIN(key + 1, it->times.count - 1);
    double span = times[next] - times[key], t = span > 0 && !it->is_step ? fmax(time - times[key], 0) / span : 0;
    const double *a = it->values.values + key * step, *b = it->values.values + next * step;
    double from = 1 - t, to = t, dot = it->is_rotation ? a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] : 1;
    if (fabs(dot) < 0.9999) {
        from = sin(from * acos(fabs(dot)));
        to = sin(to * acos(fabs(dot)));
    }
    for (size_t i = 0; i < width; i++)
        it->out[i] = (float)(it->is_cubic ? a[width + i] + t * t * (3 - 2 * t) * (b[width + i] - a[width + i]) +
                                                span * t * (1 - t) * ((1 - t) * a[2 * width + i] - t * b[i])
                                          : from * a[i] + copysign(to, dot) * b[i]);
}

static void place_nodes(kiln_rig *rig, float time) {
    for (kiln_rig_node *it = rig->nodes; it < rig->nodes + rig->node_count; it++) {
        it->pose = it->rest;
        memcpy(it->weights, it->rest_weights, it->weight_count * sizeof(float));
    }
    for (size_t i = 0; time >= 0 && i < rig->channel_count; i++)
        sample(&rig->channels[i], (double)time);
    for (size_t i = 0; i < rig->node_count; i++) {
        kiln_rig_node *it = rig->order[i];
        if (it->has_matrix)
            glm_mat4_copy(it->matrix, it->to_world);
        else
            kiln_pose_to_matrix(it->pose, it->to_world);
        if (it->parent)
            glm_mat4_mul(it->parent->to_world, it->to_world, it->to_world);
    }
}

static void measure_deformed(const kiln_model_draw *draw, vec3 box[2]) {
    const kiln_primitive *primitive = draw->primitive;
    glm_aabb_invalidate(box);
    for (uint32_t i = 0; i < primitive->vertex_count; i++) {
        kiln_vertex *vertex = &primitive->vertices[i];
        vec3 morphed, skinned = {0}, moved;
        glm_vec3_copy(vertex->position, morphed);
        for (size_t target = 0; target < primitive->target_count; target++)
            glm_vec3_muladds(primitive->deltas[target * primitive->vertex_count + i].position, draw->weights[target],
                             morphed);
        for (int n = 0; draw->joints && n < 4; n++) {
            glm_mat4_mulv3(draw->joints[vertex->joints[n]], morphed, 1, moved);
            glm_vec3_muladds(moved, vertex->weights[n], skinned);
        }
        glm_vec3_minv(box[0], draw->joints ? skinned : morphed, box[0]);
        glm_vec3_maxv(box[1], draw->joints ? skinned : morphed, box[1]);
    }
}

static void enclose(vec3 box[2], float *point) {
    glm_vec3_minv(box[0], point, box[0]);
    glm_vec3_maxv(box[1], point, box[1]);
}

void kiln_rig_measure(kiln_model *model, kiln_rig_shape *shape) {
    const kiln_model_draw *draw = &shape->whole;
    const kiln_primitive *primitive = draw->primitive;
    shape->target_boxes = kiln_model_allocate(model, primitive->target_count, sizeof *shape->target_boxes);
    shape->joint_boxes = kiln_model_allocate(model, draw->joint_count, sizeof *shape->joint_boxes);
    if (model->failed)
        return;
    for (size_t i = 0; i < (size_t)primitive->target_count * primitive->vertex_count; i++)
        enclose(shape->target_boxes[i / primitive->vertex_count], primitive->deltas[i].position);
    for (uint32_t i = 0; i < draw->joint_count; i++)
        glm_aabb_invalidate(shape->joint_boxes[i]);
    for (uint32_t i = 0; draw->joints && shape->joint_boxes && i < primitive->vertex_count; i++) {
        kiln_vertex *vertex = &primitive->vertices[i];
        for (int n = 0; n < 4; n++)
            if (vertex->weights[n] > 0)
                enclose(shape->joint_boxes[vertex->joints[n]], vertex->position);
        if (glm_vec4_min(vertex->weights) < 0 || fabsf(glm_vec4_hadd(vertex->weights) - 1) > 1e-4f)
            shape->joint_boxes = NULL;
    }
}

/* A skinned vertex is a mean of the places where its joints would each put it. */
static void bound_deformed(const kiln_rig_shape *shape, vec3 box[2]) {
    const kiln_model_draw *draw = &shape->whole;
    vec3 shift[2] = {{0}};
    for (uint32_t i = 0; i < draw->primitive->target_count; i++)
        for (int side = 0; side < 2; side++)
            glm_vec3_muladds(shape->target_boxes[i][side ^ (draw->weights[i] < 0)], draw->weights[i], shift[side]);
    for (int side = 0; side < 2; side++)
        glm_vec3_add(box[side], shift[side], box[side]);
    if (draw->joints)
        glm_aabb_invalidate(box);
    for (uint32_t i = 0; draw->joints && i < draw->joint_count; i++) {
        vec3 own[2], moved[2];
        if (!glm_aabb_isvalid(shape->joint_boxes[i]))
            continue;
        for (int side = 0; side < 2; side++)
            glm_vec3_add(shape->joint_boxes[i][side], shift[side], own[side]);
        glm_aabb_transform(own, draw->joints[i], moved);
        glm_aabb_merge(box, moved, box);
    }
}

static void place_shape(kiln_model *model, kiln_rig_shape *shape, bool quickly) {
    kiln_model_draw *draw = &shape->whole;
    /* A skin ignores its own node's place. */
    glm_mat4_copy(draw->joints ? GLM_MAT4_IDENTITY : shape->node->to_world, draw->to_world);
    for (size_t i = 0; draw->joints && i < draw->joint_count; i++)
        glm_mat4_mul(shape->joints[i]->to_world, shape->inverse_binds[i], draw->joints[i]);
    vec3 box[2];
    memcpy(box, draw->primitive->box, sizeof box);
    if (quickly && shape->joint_boxes)
        bound_deformed(shape, box);
    else if (draw->joints || draw->primitive->target_count)
        measure_deformed(draw, box);
    for (uint32_t i = 0; i < draw->instance_count; i++) {
        mat4 to_world;
        glm_mat4_mul(draw->to_world, draw->instances[i], to_world);
        glm_aabb_transform(box, to_world, draw->boxes[i]);
        if (!(glm_aabb_size(draw->boxes[i]) + glm_vec3_norm(draw->boxes[i][0]) < 1e15f))
            kiln_model_fail(model, shape->where, "it lies too far out to draw");
        glm_aabb_merge(model->box, draw->boxes[i], model->box);
    }
    for (size_t i = 0; i < shape->draw_count; i++)
        glm_mat4_copy(draw->to_world, model->draws.items[shape->first_draw + i].to_world);
}

static kiln_result pose(kiln_model *model, float time, bool quickly) {
    model->failed = false;
    if (time >= 0 && !read_channels(model))
        return KILN_ERROR_INPUT;
    place_nodes(model->rig, time);
    glm_aabb_invalidate(model->box);
    for (size_t i = 0; i < model->rig->shapes.count; i++)
        place_shape(model, &model->rig->shapes.items[i], quickly);
    return model->failed ? KILN_ERROR_INPUT : KILN_OK;
}

kiln_result kiln_model_pose(kiln_model *model, float time) {
    return pose(model, time, false);
}

kiln_result kiln_model_pose_quickly(kiln_model *model, float time) {
    return pose(model, time, true);
}

float kiln_model_duration(kiln_model *model) {
    model->failed = false;
    return read_channels(model) ? model->rig->duration : 0;
}
