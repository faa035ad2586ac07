/* A model's meshes, materials and images as assets. Each is hashed by what it holds, and not by its place in the file,
 * so an edit to one, or an export that reorders them, renames no other. */
#include "content/model/access.h"

#include "core/text.h"
#include "system/path.h"

static void add_json(kiln_key *key, const char *label, const json_t *json) {
    char *text = json ? json_dumps(json, JSON_COMPACT | JSON_SORT_KEYS | JSON_ENCODE_ANY) : NULL;
    kiln_key_add_text(key, label, text ? text : "");
    free(text);
}

static void add_elements(kiln_model *model, kiln_key *key, const char *where, const json_t *place, const json_t *format,
                         uint64_t count, uint32_t width) {
    kiln_elements from = kiln_model_elements(model, where, place, format, count, width);
    size_t size = from.component_size * width;
    unsigned char shape[16];
    uint64_t fields[] = {from.type, count, width, json_is_true(GET(format, "normalized"))};
    for (size_t i = 0; i < KILN_COUNT(fields); i++)
        kiln_store_u32(shape + i * 4, (uint32_t)fields[i]);
    kiln_key_add(key, "shape", (kiln_span){(const char *)shape, sizeof shape});
    /* Hashing has a budget like decoding's, or many accessors over one large buffer would take for ever. */
    if (from.data && (model->hashed += count * size) > model->budget)
        kiln_model_fail(model, "the scene", "it unpacks to far more than its files hold");
    if (model->failed || !from.data)
        return;
    char *packed = from.stride == size ? NULL : kiln_resize(NULL, (size_t)count, size);
    for (size_t i = 0; packed && i < count; i++)
        memcpy(packed + i * size, from.data + i * from.stride, size);
    kiln_key_add(key, "elements", (kiln_span){packed ? packed : from.data, (size_t)count * size});
    free(packed);
}

static void add_accessor(kiln_model *model, kiln_key *to, const char *user, const char *label, const json_t *index) {
    const json_t *json = kiln_model_item(model, user, "accessors", index), *sparse = GET(json, "sparse");
    if (model->failed)
        return;
    kiln_digest **known = &model->accessor_digests[json_integer_value(index)];
    if (!*known) {
        char where[48];
        snprintf(where, sizeof where, "accessors[%lld]", json_integer_value(index));
        uint32_t width = kiln_model_type_width(json);
        uint64_t changed = kiln_model_whole(model, where, sparse, "count");
        if (!width)
            kiln_model_fail(model, where, "its `type` does not suit a mesh");
        kiln_key key = kiln_key_begin("accessor 1");
        add_elements(model, &key, where, json, json, kiln_model_whole(model, where, json, "count"), width);
        if (changed) {
            add_elements(model, &key, where, GET(sparse, "indices"), GET(sparse, "indices"), changed, 1);
            add_elements(model, &key, where, GET(sparse, "values"), json, changed, width);
        }
        if (model->failed)
            return;
        *known = KILN_ARENA_NEW(&model->arena, kiln_digest, 1);
        **known = kiln_key_end(&key);
    }
    kiln_key_add_text(to, "accessor", label);
    kiln_key_add_digest(to, "is", *known);
}

static kiln_text_list sorted_keys(json_t *object) {
    kiln_text_list keys = {0};
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        KILN_PUSH(keys, json_object_iter_key(at));
    kiln_sort_texts(keys.items, keys.count);
    return keys;
}

static void add_attributes(kiln_model *model, kiln_key *key, const char *where, const char *label, json_t *object) {
    kiln_text_list names = sorted_keys(object);
    kiln_key_add_text(key, label, "");
    for (size_t i = 0; i < names.count; i++)
        add_accessor(model, key, where, names.items[i], GET(object, names.items[i]));
    free(names.items);
}

/* It must cover all that kiln_primitive_decode reads. */
static kiln_digest mesh_content(kiln_model *model, size_t mesh) {
    const json_t *primitives = GET(json_array_get(GET(model->gltf.json, "meshes"), mesh), "primitives");
    kiln_key key = kiln_key_begin("mesh 1");
    for (size_t i = 0; i < json_array_size(primitives) && !model->failed; i++) {
        char where[64];
        snprintf(where, sizeof where, "meshes[%zu].primitives[%zu]", mesh, i);
        const json_t *json = json_array_get(primitives, i), *targets = kiln_model_list(model, where, json, "targets");
        add_json(&key, "mode", GET(json, "mode"));
        add_attributes(model, &key, where, "attributes", GET(json, "attributes"));
        if (GET(json, "indices"))
            add_accessor(model, &key, where, "", GET(json, "indices"));
        kiln_key_add_text(&key, "indexed", GET(json, "indices") ? "yes" : "no");
        for (size_t n = 0; n < json_array_size(targets); n++)
            add_attributes(model, &key, where, "target", json_array_get(targets, n));
    }
    return kiln_key_end(&key);
}

bool kiln_model_try_mesh_name(kiln_model *model, size_t mesh, kiln_digest *name) {
    const kiln_reporter *reporter = model->gltf.reporter;
    bool had_failed = model->failed;
    model->gltf.reporter = NULL;
    kiln_digest content = mesh_content(model, mesh);
    *name = kiln_asset_leaf_name(KILN_ASSET_MESH, &content);
    bool is_named = !model->failed;
    model->gltf.reporter = reporter;
    model->failed = had_failed;
    return is_named;
}

kiln_digest kiln_model_decoded_name(const kiln_primitive *it) {
    kiln_key key = kiln_key_begin("decoded primitive");
    kiln_key_add(&key, "vertices", (kiln_span){(const char *)it->vertices, it->vertex_count * sizeof(kiln_vertex)});
    kiln_key_add(&key, "indices", (kiln_span){(const char *)it->indices, it->index_count * sizeof(uint32_t)});
    kiln_key_add(&key, "deltas",
                 (kiln_span){(const char *)it->deltas, sizeof(kiln_morph_delta) * it->vertex_count * it->target_count});
    return kiln_key_end(&key);
}

typedef struct part_lister {
    kiln_model *model;
    kiln_assets *assets;
    const char *folder;
    kiln_asset *scene, **images;
    kiln_asset_list used; /* By one material. */
} part_lister;

/* Null unless the item is a file of its own. */
static const char *file_of(const part_lister *it, const json_t *item) {
    const char *uri = kiln_gltf_file_uri(item);
    return uri ? kiln_gltf_uri_path(&(kiln_gltf){.path = "."}, uri, &it->model->arena) : NULL;
}

static void list_images(part_lister *it) {
    kiln_model *model = it->model;
    const json_t *images = GET(model->gltf.json, "images");
    it->images = KILN_ARENA_NEW(&model->arena, kiln_asset *, json_array_size(images));
    for (size_t i = 0; i < json_array_size(images) && !model->failed; i++) {
        const char *file = file_of(it, json_array_get(images, i));
        kiln_span bytes = kiln_model_image_bytes(model, i);
        if (model->failed)
            return;
        it->images[i] = file ? kiln_assets_add_file(it->assets, KILN_ASSET_TEXTURE, it->folder, file, bytes)
                             : kiln_assets_add_part(it->assets, KILN_ASSET_TEXTURE,
                                                    kiln_arena_format(&model->arena, "%s#%zu", it->scene->path, i),
                                                    kiln_asset_content(bytes));
    }
}

/* A texture's index gives way to its sampler and to which of the material's images it shows. The parser limits the
 * depth. */
static void add_material_json(part_lister *it, kiln_key *key, json_t *json, bool is_texture) {
    if (!json_is_object(json)) {
        add_json(key, "value", json);
        return;
    }
    const kiln_gltf *gltf = &it->model->gltf;
    kiln_text_list names = sorted_keys(json);
    for (size_t i = 0; i < names.count; i++) {
        json_t *member = GET(json, names.items[i]);
        const json_t *texture =
            is_texture && kiln_text_equal(names.items[i], "index") ? kiln_gltf_item(gltf, "textures", member) : NULL;
        kiln_key_add_text(key, "key", names.items[i]);
        if (!texture) {
            add_material_json(it, key, member, kiln_ends_with(names.items[i], "Texture"));
            continue;
        }
        add_json(key, "sampler", kiln_gltf_item(gltf, "samplers", GET(texture, "sampler")));
        if (!kiln_gltf_item(gltf, "images", GET(texture, "source")))
            continue;
        kiln_asset *image = it->images[json_integer_value(GET(texture, "source"))];
        kiln_key_add_digest(key, "image", &image->content);
        KILN_PUSH(it->used, image);
    }
    kiln_key_add_text(key, "end", "");
    free(names.items);
}

static void list_materials(part_lister *it) {
    kiln_model *model = it->model;
    for (size_t i = 0; i < model->material_count; i++) {
        kiln_key key = kiln_key_begin("material 1");
        it->used.count = 0;
        add_material_json(it, &key, json_array_get(GET(model->gltf.json, "materials"), i), false);
        const char *path = kiln_arena_format(&model->arena, "%s%s", it->scene->path,
                                             model->materials[i].name + strlen(model->gltf.path));
        kiln_asset *material = kiln_assets_add_part(it->assets, KILN_ASSET_MATERIAL, path, kiln_key_end(&key));
        kiln_assets_link(it->assets, it->scene, material);
        for (size_t n = 0; n < it->used.count; n++)
            kiln_assets_link(it->assets, material, it->used.items[n]);
    }
}

kiln_asset *kiln_model_assets_at(kiln_model *model, const char *folder, const char *written, kiln_assets *assets) {
    kiln_arena *arena = &model->arena;
    const json_t *json = model->gltf.json;
    part_lister it = {model, assets,
                      .scene = kiln_assets_add_file(assets, KILN_ASSET_SCENE, folder, written, model->bytes)};
    it.folder = kiln_path_folder(arena, it.scene->path);
    model->failed = false;
    for (size_t i = 0; i < json_array_size(GET(json, "buffers")) && !model->failed; i++) {
        const char *file = file_of(&it, json_array_get(GET(json, "buffers"), i));
        if (file)
            kiln_assets_link(
                assets, it.scene,
                kiln_assets_add_file(assets, KILN_ASSET_BUFFER, it.folder, file, kiln_model_buffer_bytes(model, i)));
    }
    for (size_t i = 0; i < json_array_size(GET(json, "meshes")) && !model->failed; i++)
        kiln_assets_link(assets, it.scene,
                         kiln_assets_add_part(assets, KILN_ASSET_MESH,
                                              kiln_arena_format(arena, "%s#mesh%zu", it.scene->path, i),
                                              mesh_content(model, i)));
    list_images(&it);
    if (!model->failed)
        list_materials(&it);
    for (size_t i = 0; i < json_array_size(GET(json, "images")) && !model->failed; i++)
        kiln_assets_link(assets, it.scene, it.images[i]);
    free(it.used.items);
    return model->failed ? NULL : it.scene;
}

kiln_result kiln_model_assets(kiln_model *model, kiln_assets *assets) {
    const char *written = kiln_path_folder(&model->arena, model->gltf.path),
               *folder = kiln_path_real(&model->arena, written);
    folder = folder ? folder : kiln_path_normal(&model->arena, kiln_path_absolute(&model->arena, written));
    assets->scene = kiln_model_assets_at(model, folder, kiln_path_name(model->gltf.path), assets);
    return assets->scene ? KILN_OK : KILN_ERROR_INPUT;
}
