/* Turns a glTF file's materials into instances of kiln/gltf. */
#include "content/asset/gltf.h"

#include "core/number.h"
#include "core/text.h"
#include "pipeline/material/materials.h"
#include "system/path.h"

#include <math.h>

enum {
    MOST_KEYS = 64
};

typedef struct importer {
    kiln_gltf gltf;
    kiln_arena *arena;
    kiln_node *set;
    size_t material;
    bool failed;
} importer;

static kiln_node *new_node(importer *im, kiln_node_kind kind, const char *text, size_t room) {
    kiln_node *node = KILN_ARENA_NEW(im->arena, kiln_node, 1);
    *node = (kiln_node){kind, KILN_IN_FILE(im->gltf.path), kiln_arena_text(im->arena, text), .quoted = true};
    if (room) {
        node->keys = KILN_ARENA_NEW(im->arena, const kiln_node *, room);
        node->items = KILN_ARENA_NEW(im->arena, const kiln_node *, room);
    }
    return node;
}

static kiln_node *text_node(importer *im, const char *text) {
    return new_node(im, KILN_NODE_TEXT, text, 0);
}

static void put(importer *im, kiln_node *to, const char *key, const kiln_node *item) {
    to->keys[to->count] = text_node(im, key);
    to->items[to->count++] = item;
}

static void fail(importer *im, const char *key, const char *wanted) {
    if (!im->failed)
        kiln_report(im->gltf.reporter, KILN_SEVERITY_ERROR, "gltf.material",
                    kiln_gltf_locate(&im->gltf, kiln_arena_format(im->arena, "materials[%zu]", im->material)),
                    "materials[%zu]: `%s` must be %s", im->material, key, wanted);
    im->failed = true;
}

static json_t *object_in(importer *im, const json_t *object, const char *key) {
    json_t *member = json_object_get(object, key);
    if (member && !json_is_object(member))
        fail(im, key, "an object");
    return member;
}

/* Leaves `numbers` alone if the key is absent. */
static bool get_numbers(importer *im, const json_t *object, const char *key, size_t count, double *numbers) {
    const json_t *member = json_object_get(object, key);
    for (size_t i = 0; member && i < count; i++) {
        const json_t *item = count == 1 ? member : json_array_size(member) == count ? json_array_get(member, i) : NULL;
        if (!json_is_number(item))
            fail(im, key, count == 1 ? "a number" : kiln_arena_format(im->arena, "%zu numbers", count));
        numbers[i] = json_number_value(item);
    }
    return member != NULL;
}

static void set_numbers(importer *im, const char *parameter, const double *numbers, size_t count) {
    kiln_node *list = new_node(im, KILN_NODE_LIST, "", count);
    for (size_t i = 0; i < count; i++)
        put(im, list, "", text_node(im, kiln_arena_text(im->arena, kiln_format_real(numbers[i], 9).text)));
    put(im, im->set, parameter, list);
}

static void copy_numbers(importer *im, const json_t *object, const char *key, size_t count, const char *parameter) {
    double numbers[4];
    if (get_numbers(im, object, key, count, numbers))
        set_numbers(im, parameter, numbers, count);
}

/* The item of a top-level array that `key` gives the index of. Null if the key is absent, or after an error. */
static const json_t *referred(importer *im, const json_t *object, const char *key, const char *array) {
    const json_t *index = json_object_get(object, key), *item = kiln_gltf_item(&im->gltf, array, index);
    if (index && !item)
        fail(im, key, kiln_arena_format(im->arena, "the index of one of the `%s`", array));
    return item;
}

static const kiln_node *wrap_of(importer *im, const json_t *sampler, const char *key) {
    json_int_t wrap = json_integer_value(json_object_get(sampler, key));
    if (wrap == KILN_GLTF_CLAMP_TO_EDGE)
        return text_node(im, "clamp");
    return text_node(im, wrap == KILN_GLTF_MIRRORED_REPEAT ? "mirror" : "repeat");
}

static const kiln_node *texture_value(importer *im, const json_t *texture, bool srgb, bool is_normal) {
    const json_t *sampler = referred(im, texture, "sampler", "samplers");
    kiln_node *value = new_node(im, KILN_NODE_MAP, "", 5), *wraps = new_node(im, KILN_NODE_LIST, "", 2);
    if (referred(im, texture, "source", "images")) {
        size_t image = (size_t)json_integer_value(json_object_get(texture, "source"));
        put(im, value, "path", text_node(im, kiln_gltf_image_path(&im->gltf, image, im->arena)));
    }
    put(im, wraps, "", wrap_of(im, sampler, "wrapS"));
    put(im, wraps, "", wrap_of(im, sampler, "wrapT"));
    put(im, value, "wrap", wraps);
    put(im, value, "srgb", text_node(im, srgb ? "true" : "false"));
    put(im, value, "fallback", text_node(im, is_normal ? "normal" : "white"));
    put(im, value, "filter",
        text_node(im, json_integer_value(json_object_get(sampler, "magFilter")) == KILN_GLTF_NEAREST ? "nearest"
                                                                                                     : "linear"));
    return value;
}

static const json_t *copy_texture(importer *im, const json_t *object, const char *key, const char *function) {
    const json_t *info = object_in(im, object, key), *texture = referred(im, info, "index", "textures");
    if (info && !texture)
        fail(im, key, "given an `index`");
    if (!texture)
        return NULL;
    bool srgb = kiln_starts_with(function, "base_color") || kiln_starts_with(function, "emissive");
    const json_t *transform = object_in(im, object_in(im, info, "extensions"), "KHR_texture_transform");
    double uv_set = 0, offset[2] = {0, 0}, scale[2] = {1, 1}, angle = 0;
    get_numbers(im, info, "texCoord", 1, &uv_set);
    get_numbers(im, transform, "texCoord", 1, &uv_set);
    get_numbers(im, transform, "offset", 2, offset);
    get_numbers(im, transform, "scale", 2, scale);
    get_numbers(im, transform, "rotation", 1, &angle);
    if (uv_set != 0 && uv_set != 1)
        kiln_report(im->gltf.reporter, KILN_SEVERITY_WARNING, "gltf.uv", KILN_IN_FILE(im->gltf.path),
                    "materials[%zu]: `%s` uses TEXCOORD_%g; meshes have two sets, so it gets the first", im->material,
                    key, uv_set);
    put(im, im->set, kiln_arena_format(im->arena, "%s.present", function), text_node(im, "true"));
    put(im, im->set, kiln_arena_format(im->arena, "%s.second_uv", function),
        text_node(im, uv_set == 1 ? "true" : "false"));
    put(im, im->set, kiln_arena_format(im->arena, "%s.texture", function),
        texture_value(im, texture, srgb, strstr(function, "normal")));
    set_numbers(im, kiln_arena_format(im->arena, "%s.u", function),
                (double[]){scale[0] * cos(angle), scale[1] * sin(angle), offset[0]}, 3);
    set_numbers(im, kiln_arena_format(im->arena, "%s.v", function),
                (double[]){-scale[0] * sin(angle), scale[1] * cos(angle), offset[1]}, 3);
    return info;
}

static void copy_parameters(importer *im, const json_t *material, const json_t *extensions) {
    const json_t *pbr = object_in(im, material, "pbrMetallicRoughness");
    copy_numbers(im, pbr, "baseColorFactor", 4, "base_color");
    copy_numbers(im, pbr, "metallicFactor", 1, "metallic");
    copy_numbers(im, pbr, "roughnessFactor", 1, "roughness");
    copy_numbers(im, material, "alphaCutoff", 1, "alpha_cutoff");
    copy_texture(im, pbr, "baseColorTexture", "base_color_map");
    if (json_object_get(extensions, "KHR_materials_unlit"))
        return;
    copy_texture(im, pbr, "metallicRoughnessTexture", "metallic_roughness_map");
    copy_numbers(im, copy_texture(im, material, "normalTexture", "normal_texture_map"), "scale", 1, "normal_scale");
    copy_numbers(im, copy_texture(im, material, "occlusionTexture", "occlusion_map"), "strength", 1,
                 "occlusion_strength");
    copy_texture(im, material, "emissiveTexture", "emissive_map");
    copy_numbers(im, material, "emissiveFactor", 3, "emissive");
    copy_numbers(im, object_in(im, extensions, "KHR_materials_emissive_strength"), "emissiveStrength", 1,
                 "emissive_strength");

    const json_t *coat = object_in(im, extensions, "KHR_materials_clearcoat");
    put(im, im->set, "coated", text_node(im, coat ? "true" : "false"));
    copy_numbers(im, coat, "clearcoatFactor", 1, "clear_coat");
    copy_numbers(im, coat, "clearcoatRoughnessFactor", 1, "clear_coat_roughness");
    copy_texture(im, coat, "clearcoatTexture", "clear_coat_map");
    copy_texture(im, coat, "clearcoatRoughnessTexture", "clear_coat_roughness_map");
    copy_numbers(im, copy_texture(im, coat, "clearcoatNormalTexture", "clear_coat_normal_map"), "scale", 1,
                 "clear_coat_normal_scale");
}

static const char *blend_of(importer *im, const json_t *mode) {
    static const char *const modes[] = {"OPAQUE", "MASK", "BLEND"};
    for (size_t i = 0; json_is_string(mode) && i < KILN_COUNT(modes); i++)
        if (kiln_text_equal(json_string_value(mode), modes[i]))
            return kiln_blend_names[i];
    if (mode)
        fail(im, "alphaMode", "OPAQUE, MASK or BLEND");
    return kiln_blend_names[0];
}

static const kiln_node *instance_of(importer *im, const json_t *material, const kiln_gltf_material *use) {
    if (material && !json_is_object(material))
        fail(im, "materials", "objects");
    const json_t *extensions = object_in(im, material, "extensions"),
                 *two_sided = json_object_get(material, "doubleSided");
    if (two_sided && !json_is_boolean(two_sided))
        fail(im, "doubleSided", "true or false");
    kiln_node *file = new_node(im, KILN_NODE_MAP, "", 6),
              *usage = new_node(im, KILN_NODE_LIST, "", KILN_GLTF_FACTORY_COUNT);
    for (uint32_t i = 0; i < KILN_GLTF_FACTORY_COUNT; i++)
        if (use->factories >> i & 1)
            put(im, usage, "", text_node(im, kiln_gltf_factory_names[i]));
    if (usage->count)
        put(im, file, "usage", usage);
    put(im, file, "parent", text_node(im, "kiln/gltf"));
    put(im, file, "blend", text_node(im, blend_of(im, json_object_get(material, "alphaMode"))));
    put(im, file, "shading",
        text_node(im, kiln_shading_names[json_object_get(extensions, "KHR_materials_unlit") != NULL]));
    put(im, file, "two_sided", text_node(im, json_is_true(two_sided) ? "true" : "false"));
    put(im, file, "set", im->set = new_node(im, KILN_NODE_MAP, "", MOST_KEYS));
    put(im, im->set, "vertex_colors", text_node(im, use->has_vertex_colors ? "true" : "false"));
    copy_parameters(im, material, extensions);
    return file;
}

const kiln_node *kiln_gltf_instances(kiln_material_files *files, const char *path, kiln_location from) {
    importer im = {.arena = &files->arena};
    kiln_buffer bytes = {0};
    int error = kiln_inputs_read(files->inputs, kiln_path_join(im.arena, files->root, path), &bytes);
    if (error)
        kiln_report(files->reporter, KILN_SEVERITY_ERROR, "material.unreadable", from, "cannot read '%s': %s%s", path,
                    kiln_os_error_text(error), kiln_other_case_hint(im.arena, files->root, path));
    size_t count = 0;
    const kiln_gltf_material *uses = NULL;
    if (!error && !kiln_gltf_open(kiln_buffer_span(&bytes), path, files->reporter, &im.gltf))
        uses = kiln_gltf_materials(&im.gltf, im.arena, &count);
    kiln_node *instances = uses ? new_node(&im, KILN_NODE_MAP, "", count) : NULL;
    for (; uses && im.material < count && !im.failed; im.material++) {
        const json_t *material = json_array_get(json_object_get(im.gltf.json, "materials"), im.material);
        put(&im, instances, uses[im.material].name, instance_of(&im, material, &uses[im.material]));
    }
    kiln_gltf_close(&im.gltf);
    kiln_buffer_free(&bytes);
    return im.failed ? NULL : instances;
}
