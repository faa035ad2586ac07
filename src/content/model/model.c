/* Reading the nodes of a glTF scene, and listing its draws. */
#include "content/model/rig.h"

typedef kiln_rig_node node;

static const kiln_pose rest = {{0}, {0, 0, 0, 1}, {1, 1, 1}};

static node *node_at(kiln_model *model, const char *where, const json_t *index) {
    return kiln_model_item(model, where, "nodes", index) ? &model->rig->nodes[json_integer_value(index)] : NULL;
}

static void read_node(kiln_model *model, node *it) {
    if (!json_is_object(it->json))
        kiln_model_fail(model, it->where, "it must be an object");
    const json_t *mesh = kiln_gltf_item(&model->gltf, "meshes", GET(it->json, "mesh"));
    it->rest = rest;
    kiln_model_numbers(model, it->where, it->json, "translation", it->rest.translation, 3);
    kiln_model_numbers(model, it->where, it->json, "rotation", it->rest.rotation, 4);
    kiln_model_numbers(model, it->where, it->json, "scale", it->rest.scale, 3);
    kiln_model_numbers(model, it->where, it->json, "matrix", (float *)it->matrix, 16);
    it->has_matrix = GET(it->json, "matrix") != NULL;
    it->weight_count = json_array_size(GET(json_array_get(GET(mesh, "primitives"), 0), "targets"));
    if (!(it->weights = kiln_model_allocate(model, it->weight_count * 2, sizeof(float))))
        return;
    it->rest_weights = it->weights + it->weight_count;
    kiln_model_numbers(model, it->where, GET(it->json, "weights") ? it->json : mesh, "weights", it->rest_weights,
                       it->weight_count);
}

static void find_parents(kiln_model *model, node *nodes, size_t count) {
    for (node *it = nodes; it < nodes + count; it++) {
        const json_t *children = kiln_model_list(model, it->where, it->json, "children");
        for (size_t i = 0; i < json_array_size(children); i++) {
            node *child = node_at(model, it->where, json_array_get(children, i));
            if (child && child->parent)
                kiln_model_fail(model, child->where, "it has two parents");
            else if (child)
                child->parent = it;
        }
    }
}

static void order_nodes(kiln_model *model, node *nodes, size_t count) {
    node **queue = model->rig->order = kiln_model_allocate(model, count, sizeof(node *));
    size_t queued = 0;
    const json_t *index = GET(model->gltf.json, "scene");
    const json_t *scene =
        index ? kiln_model_item(model, "scene", "scenes", index) : json_array_get(GET(model->gltf.json, "scenes"), 0);
    const char *where = kiln_arena_format(&model->arena, "scenes[%lld]", json_integer_value(index));
    const json_t *roots = kiln_model_list(model, where, scene, "nodes");
    for (size_t i = 0; i < json_array_size(roots); i++) {
        node *root = node_at(model, where, json_array_get(roots, i));
        if (root)
            root->is_shown = true;
    }
    if (model->failed)
        return;
    for (node *it = nodes; it < nodes + count; it++)
        if (!it->parent)
            queue[queued++] = it;
    for (size_t next = 0; next < queued; next++) {
        node *it = queue[next];
        it->is_placed = true;
        it->is_shown |= !scene || (it->parent && it->parent->is_shown);
        for (size_t i = 0; i < json_array_size(GET(it->json, "children")); i++)
            queue[queued++] = &nodes[json_integer_value(json_array_get(GET(it->json, "children"), i))];
    }
    for (node *it = nodes; it < nodes + count; it++)
        if (!it->is_placed)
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
    draw->boxes = kiln_model_allocate(model, draw->instance_count, sizeof *draw->boxes);
    draw->instances = kiln_model_allocate(model, draw->instance_count, sizeof(mat4));
    for (size_t i = 0; draw->instances && i < draw->instance_count; i++) {
        kiln_pose own = rest;
        float *fields[] = {own.translation, own.rotation, own.scale};
        for (int part = 0; part < 3; part++)
            for (size_t n = 0; n < parts[part].width; n++)
                fields[part][n] = (float)parts[part].values[i * parts[part].width + n];
        kiln_pose_to_matrix(own, draw->instances[i]);
    }
}

static void read_skin(kiln_model *model, kiln_rig_shape *shape) {
    const node *it = shape->node;
    kiln_model_draw *draw = &shape->whole;
    const json_t *skin = kiln_model_item(model, it->where, "skins", GET(it->json, "skin")),
                 *index = GET(skin, "inverseBindMatrices");
    const char *where = kiln_arena_format(&model->arena, "skins[%lld]", json_integer_value(GET(it->json, "skin")));
    kiln_accessor inverses = index ? kiln_model_read(model, where, index, 16, 16, 0) : (kiln_accessor){0};
    draw->joint_count = (uint32_t)json_array_size(GET(skin, "joints"));
    if (index && inverses.count < draw->joint_count)
        kiln_model_fail(model, where, "it has fewer matrices than joints");
    draw->joints = kiln_model_allocate(model, draw->joint_count, sizeof(mat4));
    shape->inverse_binds = kiln_model_allocate(model, draw->joint_count, sizeof(mat4));
    shape->joints = kiln_model_allocate(model, draw->joint_count, sizeof(node *));
    for (size_t i = 0; !model->failed && i < draw->joint_count; i++) {
        shape->joints[i] = node_at(model, where, json_array_get(GET(skin, "joints"), i));
        glm_mat4_identity(shape->inverse_binds[i]);
        for (size_t n = 0; inverses.values && n < 16; n++)
            shape->inverse_binds[i][n / 4][n % 4] = (float)inverses.values[i * 16 + n];
    }
    for (size_t i = 0; !model->failed && i < (size_t)draw->primitive->vertex_count * 4; i++)
        if (draw->primitive->vertices[i / 4].joints[i % 4] >= draw->joint_count)
            kiln_model_fail(model, shape->where, "joint %u is past the %u of its skin",
                            draw->primitive->vertices[i / 4].joints[i % 4], draw->joint_count);
}

/* Only the instanced factory takes instances, and a pipeline has one winding. */
static void add_draws(kiln_model *model, kiln_rig_shape shape) {
    const kiln_model_draw *draw = &shape.whole;
    shape.first_draw = model->draws.count;
    for (uint32_t first = 0, end; first < draw->instance_count; first = end, shape.draw_count++) {
        for (end = first + 1; draw->factory == 1 && end < draw->instance_count &&
                              (glm_mat4_det(draw->instances[end]) < 0) == (glm_mat4_det(draw->instances[first]) < 0);)
            end++;
        kiln_model_draw part = *draw;
        part.instances += first;
        part.boxes += first;
        part.instance_count = end - first;
        KILN_PUSH(model->draws, part);
    }
    KILN_PUSH(model->rig->shapes, shape);
}

static void add_node(kiln_model *model, node *it, const kiln_primitive ***meshes) {
    size_t mesh = (size_t)json_integer_value(GET(it->json, "mesh"));
    const json_t *primitives = GET(kiln_gltf_item(&model->gltf, "meshes", GET(it->json, "mesh")), "primitives");
    bool is_new = !meshes[mesh];
    kiln_digest name;
    bool is_named = is_new && kiln_model_try_mesh_name(model, mesh, &name);
    if (is_new)
        meshes[mesh] = kiln_model_allocate(model, json_array_size(primitives), sizeof(kiln_primitive *));
    for (size_t i = 0; !model->failed && i < json_array_size(primitives); i++) {
        const json_t *json = json_array_get(primitives, i);
        const char *where = kiln_arena_format(&model->arena, "meshes[%zu].primitives[%zu]", mesh, i);
        if (is_new)
            meshes[mesh][i] = kiln_model_primitive(model, where, json, is_named ? &name : NULL, i);
        kiln_rig_shape shape = {
            {.primitive = meshes[mesh][i], .factory = kiln_gltf_factory(it->json, json), .weights = it->weights},
            .where = where,
            .node = it};
        if (!shape.whole.primitive)
            continue;
        if (shape.whole.primitive->target_count > it->weight_count)
            kiln_model_fail(model, where, "it has more morph targets than the mesh's first primitive");
        read_instances(model, it, &shape.whole);
        if (shape.whole.factory == KILN_GLTF_FACTORY_SKINNED || shape.whole.factory == KILN_GLTF_FACTORY_SKINNED_MORPH)
            read_skin(model, &shape);
        kiln_rig_measure(model, &shape);
        if (!model->failed)
            add_draws(model, shape);
    }
}

static kiln_result read_scene(kiln_model *model) {
    const json_t *json = model->gltf.json;
    size_t count = json_array_size(GET(json, "nodes"));
    node *nodes = KILN_ARENA_NEW(&model->arena, node, count + 1);
    const kiln_primitive ***meshes =
        KILN_ARENA_NEW(&model->arena, const kiln_primitive **, json_array_size(GET(json, "meshes")) + 1);
    model->rig = KILN_ARENA_NEW(&model->arena, kiln_rig, 1);
    *model->rig = (kiln_rig){.nodes = nodes, .node_count = count};
    for (size_t i = 0; i < count; i++) {
        nodes[i].json = json_array_get(GET(json, "nodes"), i);
        snprintf(nodes[i].where, sizeof nodes[i].where, "nodes[%zu]", i);
        read_node(model, &nodes[i]);
    }
    find_parents(model, nodes, count);
    order_nodes(model, nodes, count);
    for (node *it = nodes; !model->failed && it < nodes + count; it++)
        if (it->is_shown && GET(it->json, "mesh"))
            add_node(model, it, meshes);
    if (!model->draws.count)
        kiln_model_fail(model, "the scene", "it has no triangles to draw");
    return model->failed ? KILN_ERROR_INPUT : kiln_model_pose(model, KILN_MODEL_AT_REST);
}

static kiln_result read_json(kiln_model *model, const char *path, const kiln_reporter *reporter) {
    model->budget = (UINT64_C(1) << 28) + (uint64_t)model->bytes.size * 256;
    KILN_TRY(kiln_gltf_open(model->bytes, path, reporter, &model->gltf));
    model->materials = kiln_gltf_materials(&model->gltf, &model->arena, &model->material_count);
    if (!model->materials)
        return KILN_ERROR_INPUT;
    const json_t *json = model->gltf.json;
    model->buffers = KILN_ARENA_NEW(&model->arena, kiln_span, json_array_size(GET(json, "buffers")) + 1);
    model->images = KILN_ARENA_NEW(&model->arena, kiln_span, json_array_size(GET(json, "images")) + 1);
    model->accessor_digests = KILN_ARENA_NEW(&model->arena, kiln_digest *, json_array_size(GET(json, "accessors")) + 1);
    return KILN_OK;
}

kiln_result kiln_model_load(const kiln_model_desc *desc, kiln_model *model) {
    *model = (kiln_model){.forms = {.store = desc->store}, .inputs = desc->inputs, .confined_to = desc->confined_to};
    const char *path = kiln_arena_text(&model->arena, desc->path);
    int error = kiln_model_read_file(model, path, &model->bytes);
    if (error)
        return KILN_FAIL(desc->reporter, KILN_ERROR_IO, "gltf.unreadable", KILN_IN_FILE(path), "cannot read it: %s",
                         kiln_os_error_text(error));
    KILN_TRY(read_json(model, path, desc->reporter));
    return desc->without_draws ? KILN_OK : read_scene(model);
}

void kiln_model_close(kiln_model *model) {
    kiln_gltf_close(&model->gltf);
    if (model->rig)
        free(model->rig->shapes.items);
    for (size_t i = 0; i < model->owned.count; i++)
        free(model->owned.items[i]);
    free(model->owned.items);
    free(model->draws.items);
    free(model->primitives.items);
    kiln_arena_free(&model->arena);
    *model = (kiln_model){0};
}
