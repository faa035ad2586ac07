/* Posing the nodes of a glTF scene, and listing its draws. */
#include "content/model/access.h"

#include "core/text.h"

typedef struct pose {
    vec4 translation, rotation, scale;
} pose;

typedef struct node {
    const json_t *json;
    char where[32];
    pose pose;
    float *weights;
    size_t weight_count;
    mat4 to_world;
    bool has_parent, is_shown;
} node;

static const pose rest = {{0}, {0, 0, 0, 1}, {1, 1, 1}};

static void to_matrix(pose it, mat4 out) {
    glm_quat_normalize(it.rotation);
    glm_quat_mat4(it.rotation, out);
    glm_scale(out, it.scale);
    glm_vec3_copy(it.translation, out[3]);
}

static node *node_at(kiln_model *model, node *nodes, const char *where, const json_t *index) {
    return kiln_model_item(model, where, "nodes", index) ? &nodes[json_integer_value(index)] : NULL;
}

static const json_t *list_in(kiln_model *model, const char *where, const json_t *object, const char *key) {
    const json_t *list = GET(object, key);
    if (list && !json_is_array(list))
        kiln_model_fail(model, where, "`%s` must be an array", key);
    return list;
}

static void read_node(kiln_model *model, node *it) {
    if (!json_is_object(it->json))
        kiln_model_fail(model, it->where, "it must be an object");
    const json_t *mesh = kiln_gltf_item(&model->gltf, "meshes", GET(it->json, "mesh"));
    it->pose = rest;
    kiln_model_numbers(model, it->where, it->json, "translation", it->pose.translation, 3);
    kiln_model_numbers(model, it->where, it->json, "rotation", it->pose.rotation, 4);
    kiln_model_numbers(model, it->where, it->json, "scale", it->pose.scale, 3);
    it->weight_count = json_array_size(GET(json_array_get(GET(mesh, "primitives"), 0), "targets"));
    if ((it->weights = kiln_model_allocate(model, it->weight_count, sizeof(float))))
        kiln_model_numbers(model, it->where, GET(it->json, "weights") ? it->json : mesh, "weights", it->weights,
                           it->weight_count);
}

static bool is_text(const json_t *json, const char *text) {
    return json_is_string(json) && kiln_text_equal(json_string_value(json), text);
}

static void sample(kiln_model *model, const char *where, const json_t *sampler, double time, float *out, uint32_t width,
                   bool is_list) {
    bool is_cubic = is_text(GET(sampler, "interpolation"), "CUBICSPLINE"), is_rotation = width == 4 && !is_list;
    size_t step = (size_t)width * (is_cubic ? 3 : 1), key = 0;
    kiln_accessor times = kiln_model_read(model, where, GET(sampler, "input"), 1, 1, 0);
    kiln_accessor values =
        kiln_model_read(model, where, GET(sampler, "output"), is_list ? 1 : width, is_list ? 1 : width, 0);
    if ((uint64_t)values.count * values.width != times.count * step)
        kiln_model_fail(model, where, "its sampler's output does not match its times");
    if (model->failed || !times.values || !values.values)
        return;
    while (key + 1 < times.count && times.values[key + 1] <= time)
        key++;
    size_t next = KILN_MIN(key + 1, times.count - 1);
    double span = times.values[next] - times.values[key], t = span > 0 ? fmax(time - times.values[key], 0) / span : 0;
    t = is_text(GET(sampler, "interpolation"), "STEP") ? 0 : t;
    const double *a = values.values + key * step, *b = values.values + next * step;
    double from = 1 - t, to = t, dot = is_rotation ? a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] : 1;
    if (fabs(dot) < 0.9999) {
        from = sin(from * acos(fabs(dot)));
        to = sin(to * acos(fabs(dot)));
    }
    for (size_t i = 0; i < width; i++)
        out[i] = (float)(is_cubic ? a[width + i] + t * t * (3 - 2 * t) * (b[width + i] - a[width + i]) +
                                        span * t * (1 - t) * ((1 - t) * a[2 * width + i] - t * b[i])
                                  : from * a[i] + copysign(to, dot) * b[i]);
}

static void animate(kiln_model *model, node *nodes, float time) {
    const json_t *animation = json_array_get(GET(model->gltf.json, "animations"), 0),
                 *channels = list_in(model, "animations[0]", animation, "channels");
    for (size_t i = 0; i < json_array_size(channels); i++) {
        const json_t *channel = json_array_get(channels, i), *target = GET(channel, "target"),
                     *path = GET(target, "path");
        const char *where = kiln_arena_format(&model->arena, "animations[0].channels[%zu]", i);
        const json_t *sampler =
            json_array_get(GET(animation, "samplers"), (size_t)kiln_model_whole(model, where, channel, "sampler"));
        if (!sampler || !GET(channel, "sampler"))
            kiln_model_fail(model, where, "it needs the index of one of the animation's `samplers`");
        node *it = GET(target, "node") ? node_at(model, nodes, where, GET(target, "node")) : NULL;
        if (it && is_text(path, "weights"))
            sample(model, where, sampler, (double)time, it->weights, (uint32_t)it->weight_count, true);
        else if (it && is_text(path, "rotation"))
            sample(model, where, sampler, (double)time, it->pose.rotation, 4, false);
        else if (it && (is_text(path, "scale") || is_text(path, "translation")))
            sample(model, where, sampler, (double)time, is_text(path, "scale") ? it->pose.scale : it->pose.translation,
                   3, false);
    }
}

static void place_nodes(kiln_model *model, node *nodes, size_t count) {
    node **queue = kiln_model_allocate(model, count, sizeof(node *));
    size_t queued = 0;
    for (node *it = nodes; it < nodes + count; it++) {
        to_matrix(it->pose, it->to_world);
        kiln_model_numbers(model, it->where, it->json, "matrix", (float *)it->to_world, 16);
        const json_t *children = list_in(model, it->where, it->json, "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            node *child = node_at(model, nodes, it->where, json_array_get(children, i));
            if (child && child->has_parent)
                kiln_model_fail(model, child->where, "it has two parents");
            else if (child)
                child->has_parent = true;
        }
    }
    const json_t *index = GET(model->gltf.json, "scene");
    const json_t *scene =
        index ? kiln_model_item(model, "scene", "scenes", index) : json_array_get(GET(model->gltf.json, "scenes"), 0);
    const char *where = kiln_arena_format(&model->arena, "scenes[%lld]", json_integer_value(index));
    const json_t *roots = list_in(model, where, scene, "nodes");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        node *root = node_at(model, nodes, where, json_array_get(roots, i));
        if (root)
            root->is_shown = true;
    }
    if (model->failed)
        return;
    for (node *it = nodes; it < nodes + count; it++)
        if (!it->has_parent)
            queue[queued++] = it;
    for (size_t next = 0; next < queued; next++) {
        node *it = queue[next];
        it->has_parent = false;
        it->is_shown |= !scene;
        for (size_t i = 0; i < json_array_size(GET(it->json, "children")); i++) {
            node *child = queue[queued++] = &nodes[json_integer_value(json_array_get(GET(it->json, "children"), i))];
            glm_mat4_mul(it->to_world, child->to_world, child->to_world);
            child->is_shown |= it->is_shown;
        }
    }
    for (node *it = nodes; it < nodes + count; it++)
        if (it->has_parent)
            kiln_model_fail(model, it->where, "its ancestors form a cycle");
}

static void read_instances(kiln_model *model, const node *it, kiln_model_draw *draw) {
    static const char *const names[] = {"TRANSLATION", "ROTATION", "SCALE"};
    const json_t *attributes = GET(GET(GET(it->json, "extensions"), "EXT_mesh_gpu_instancing"), "attributes");
    kiln_accessor parts[3] = {0};
    uint32_t count = 0;
    for (uint32_t i = 0; i < 3; i++)
        if (GET(attributes, names[i]))
            count =
                (parts[i] = kiln_model_read(model, it->where, GET(attributes, names[i]), 3 + i % 2, 3 + i % 2, count))
                    .count;
    draw->instance_count = KILN_MAX(count, 1u);
    draw->instances = kiln_model_allocate(model, draw->instance_count, sizeof(mat4));
    for (size_t i = 0; draw->instances && i < draw->instance_count; i++) {
        pose own = rest;
        float *fields[] = {own.translation, own.rotation, own.scale};
        for (int part = 0; part < 3; part++)
            for (size_t n = 0; n < parts[part].width; n++)
                fields[part][n] = (float)parts[part].values[i * parts[part].width + n];
        to_matrix(own, draw->instances[i]);
    }
}

/* A skin ignores its own node's place. */
static void read_skin(kiln_model *model, node *nodes, const node *it, kiln_model_draw *draw) {
    const json_t *skin = kiln_model_item(model, it->where, "skins", GET(it->json, "skin")),
                 *index = GET(skin, "inverseBindMatrices");
    const char *where = kiln_arena_format(&model->arena, "skins[%lld]", json_integer_value(GET(it->json, "skin")));
    kiln_accessor inverses = index ? kiln_model_read(model, where, index, 16, 16, 0) : (kiln_accessor){0};
    draw->joint_count = (uint32_t)json_array_size(GET(skin, "joints"));
    if (index && inverses.count < draw->joint_count)
        kiln_model_fail(model, where, "it has fewer matrices than joints");
    draw->joints = kiln_model_allocate(model, draw->joint_count, sizeof(mat4));
    for (size_t i = 0; !model->failed && i < draw->joint_count; i++) {
        node *joint = node_at(model, nodes, where, json_array_get(GET(skin, "joints"), i));
        mat4 inverse = GLM_MAT4_IDENTITY_INIT;
        for (size_t n = 0; inverses.values && n < 16; n++)
            inverse[n / 4][n % 4] = (float)inverses.values[i * 16 + n];
        if (joint)
            glm_mat4_mul(joint->to_world, inverse, draw->joints[i]);
    }
    glm_mat4_identity(draw->to_world);
}

static void add_draw(kiln_model *model, const char *where, kiln_model_draw draw) {
    const kiln_primitive *primitive = draw.primitive;
    vec3 box[2];
    bool deforms = draw.joints || primitive->target_count;
    if (deforms)
        glm_aabb_invalidate(box);
    else
        memcpy(box, primitive->box, sizeof box);
    draw.boxes = kiln_model_allocate(model, draw.instance_count, sizeof *draw.boxes);
    if (!draw.boxes || !draw.instances)
        return;
    for (uint32_t i = 0; deforms && !model->failed && i < primitive->vertex_count; i++) {
        kiln_vertex vertex = primitive->vertices[i];
        vec3 skinned = {0}, moved;
        for (size_t target = 0; target < primitive->target_count; target++)
            glm_vec3_muladds(primitive->deltas[target * primitive->vertex_count + i].position, draw.weights[target],
                             vertex.position);
        for (int n = 0; draw.joints && n < 4; n++) {
            if (vertex.joints[n] >= draw.joint_count) {
                kiln_model_fail(model, where, "joint %u is past the %u of its skin", vertex.joints[n],
                                draw.joint_count);
                return;
            }
            glm_mat4_mulv3(draw.joints[vertex.joints[n]], vertex.position, 1, moved);
            glm_vec3_muladds(moved, vertex.weights[n], skinned);
        }
        glm_vec3_minv(box[0], draw.joints ? skinned : vertex.position, box[0]);
        glm_vec3_maxv(box[1], draw.joints ? skinned : vertex.position, box[1]);
    }
    for (uint32_t i = 0; !model->failed && i < draw.instance_count; i++) {
        mat4 to_world;
        glm_mat4_mul(draw.to_world, draw.instances[i], to_world);
        glm_aabb_transform(box, to_world, draw.boxes[i]);
        if (!(glm_aabb_size(draw.boxes[i]) + glm_vec3_norm(draw.boxes[i][0]) < 1e15f))
            kiln_model_fail(model, where, "it lies too far out to draw");
        glm_aabb_merge(model->box, draw.boxes[i], model->box);
    }
    /* Only the instanced factory takes instances, and a pipeline has one winding. */
    for (uint32_t first = 0, end; !model->failed && first < draw.instance_count; first = end) {
        for (end = first + 1; draw.factory == 1 && end < draw.instance_count &&
                              (glm_mat4_det(draw.instances[end]) < 0) == (glm_mat4_det(draw.instances[first]) < 0);)
            end++;
        kiln_model_draw part = draw;
        part.instances += first;
        part.boxes += first;
        part.instance_count = end - first;
        KILN_PUSH(model->draws, part);
    }
}

static void add_node(kiln_model *model, node *nodes, node *it, const kiln_primitive ***meshes) {
    size_t mesh = (size_t)json_integer_value(GET(it->json, "mesh"));
    const json_t *primitives = GET(kiln_gltf_item(&model->gltf, "meshes", GET(it->json, "mesh")), "primitives");
    bool is_new = !meshes[mesh];
    if (is_new)
        meshes[mesh] = kiln_model_allocate(model, json_array_size(primitives), sizeof(kiln_primitive *));
    for (size_t i = 0; !model->failed && i < json_array_size(primitives); i++) {
        const json_t *json = json_array_get(primitives, i);
        char where[64];
        snprintf(where, sizeof where, "meshes[%zu].primitives[%zu]", mesh, i);
        if (is_new)
            meshes[mesh][i] = kiln_model_primitive(model, where, json);
        kiln_model_draw draw = {
            .primitive = meshes[mesh][i], .factory = kiln_gltf_factory(it->json, json), .weights = it->weights};
        if (!draw.primitive)
            continue;
        if (draw.primitive->target_count > it->weight_count)
            kiln_model_fail(model, where, "it has more morph targets than the mesh's first primitive");
        glm_mat4_copy(it->to_world, draw.to_world);
        read_instances(model, it, &draw);
        if (kiln_starts_with(kiln_gltf_factory_names[draw.factory], "skinned"))
            read_skin(model, nodes, it, &draw);
        add_draw(model, where, draw);
    }
}

kiln_result kiln_model_open(kiln_span bytes, const char *path, float time, const kiln_reporter *reporter,
                            kiln_model *model) {
    *model = (kiln_model){.budget = (UINT64_C(1) << 28) + (uint64_t)bytes.size * 256};
    kiln_result result = kiln_gltf_open(bytes, path, reporter, &model->gltf);
    if (result || !(model->materials = kiln_gltf_materials(&model->gltf, &model->arena, &model->material_count)))
        return result ? result : KILN_ERROR_INPUT;
    const json_t *json = model->gltf.json;
    size_t count = json_array_size(GET(json, "nodes"));
    node *nodes = KILN_ARENA_NEW(&model->arena, node, count + 1);
    const kiln_primitive ***meshes =
        KILN_ARENA_NEW(&model->arena, const kiln_primitive **, json_array_size(GET(json, "meshes")) + 1);
    model->buffers = KILN_ARENA_NEW(&model->arena, kiln_span, json_array_size(GET(json, "buffers")) + 1);
    for (size_t i = 0; i < count; i++) {
        nodes[i].json = json_array_get(GET(json, "nodes"), i);
        snprintf(nodes[i].where, sizeof nodes[i].where, "nodes[%zu]", i);
        read_node(model, &nodes[i]);
    }
    if (time >= 0)
        animate(model, nodes, time);
    place_nodes(model, nodes, count);
    glm_aabb_invalidate(model->box);
    for (node *it = nodes; !model->failed && it < nodes + count; it++)
        if (it->is_shown && GET(it->json, "mesh"))
            add_node(model, nodes, it, meshes);
    if (!model->draws.count)
        kiln_model_fail(model, "the scene", "it has no triangles to draw");
    return model->failed ? KILN_ERROR_INPUT : KILN_OK;
}

void kiln_model_close(kiln_model *model) {
    kiln_gltf_close(&model->gltf);
    free(model->draws.items);
    free(model->primitives.items);
    kiln_arena_free(&model->arena);
}
