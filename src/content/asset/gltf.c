#include "content/asset/gltf.h"

#include "core/table.h"
#include "core/text.h"
#include "system/decode.h"
#include "system/path.h"

const char *const kiln_gltf_factory_names[] = {"static", "instanced", "skinned", "morph", "skinned_morph"};

static const char *const known_extensions[] = {"KHR_texture_transform", "KHR_materials_unlit",
                                               "KHR_materials_emissive_strength", "KHR_materials_clearcoat",
                                               "EXT_mesh_gpu_instancing"};

#define MALFORMED(gltf, ...) \
    KILN_FAIL((gltf)->reporter, KILN_ERROR_INPUT, "gltf.malformed", KILN_IN_FILE((gltf)->path), __VA_ARGS__)

static kiln_result malformed_at(const kiln_gltf *gltf, const char *place, const char *fault) {
    return KILN_FAIL(gltf->reporter, KILN_ERROR_INPUT, "gltf.malformed", kiln_gltf_locate(gltf, place), "%s: %s", place,
                     fault);
}

static kiln_result split_binary(kiln_gltf *gltf, kiln_span *bytes) {
    kiln_cursor cursor = kiln_cursor_over(*bytes);
    kiln_take(&cursor, 4);
    uint32_t version = kiln_take_u32(&cursor), length = kiln_take_u32(&cursor);
    if (cursor.failed || length > bytes->size)
        return MALFORMED(gltf, "the file is cut short, at %zu bytes", bytes->size);
    if (version != 2)
        return MALFORMED(gltf, "this is glTF %u, and Kiln reads version 2", (unsigned)version);
    size_t header_size = bytes->size - cursor.left;
    cursor.left = length > header_size ? length - header_size : 0;
    for (size_t chunk = 0; chunk == 0 || (chunk == 1 && cursor.left); chunk++) {
        uint32_t size = kiln_take_u32(&cursor);
        const char *kind = kiln_take(&cursor, 4), *data = kiln_take(&cursor, size);
        if (cursor.failed || (!chunk && memcmp(kind, "JSON", 4) != 0))
            return MALFORMED(gltf, "its %s chunk is damaged", chunk ? "binary" : "JSON");
        if (!chunk)
            *bytes = (kiln_span){data, size};
        else if (memcmp(kind, "BIN", 4) == 0)
            gltf->binary = (kiln_span){data, size};
    }
    return KILN_OK;
}

static kiln_result check_extensions(const kiln_gltf *gltf, bool are_required) {
    const char *key = are_required ? "extensionsRequired" : "extensionsUsed";
    const json_t *names = json_object_get(gltf->json, key);
    kiln_result result = KILN_OK;
    for (size_t i = 0; i < json_array_size(names); i++) {
        const char *name = json_string_value(json_array_get(names, i));
        if (!name)
            return MALFORMED(gltf, "`%s` must hold names", key);
        size_t known = 0;
        while (known < KILN_COUNT(known_extensions) && !kiln_text_equal(name, known_extensions[known]))
            known++;
        if (known < KILN_COUNT(known_extensions))
            continue;
        kiln_report(gltf->reporter, are_required ? KILN_SEVERITY_ERROR : KILN_SEVERITY_WARNING, "gltf.extension",
                    KILN_IN_FILE(gltf->path), "the extension %s is not supported, and %s", name,
                    are_required ? "the file requires it" : "is ignored");
        result = are_required ? KILN_ERROR_UNSUPPORTED : KILN_OK;
    }
    return result;
}

kiln_result kiln_gltf_open(kiln_span bytes, const char *path, const kiln_reporter *reporter, kiln_gltf *gltf) {
    static const char *const arrays[] = {"materials", "meshes",         "nodes",    "textures",
                                         "images",    "extensionsUsed", "samplers", "extensionsRequired",
                                         "scenes",    "animations"};
    static const char pointer[] = "version https://git-lfs";
    *gltf = (kiln_gltf){.path = path, .reporter = reporter};
    if (bytes.size >= strlen(pointer) && memcmp(bytes.data, pointer, strlen(pointer)) == 0)
        return MALFORMED(gltf, "this is a Git LFS pointer, not the model; run `git lfs pull`");
    bool is_binary = bytes.size >= 4 && memcmp(bytes.data, "glTF", 4) == 0;
    if (is_binary)
        KILN_TRY(split_binary(gltf, &bytes));
    /* Some exporters pad the JSON with zeros. In UTF-16 the last may be half of a character. */
    bool is_wide = bytes.size >= 2 && memcmp(bytes.data, "\xFF\xFE", 2) == 0;
    while (!is_wide && bytes.size && !bytes.data[bytes.size - 1])
        bytes.size--;
    kiln_buffer_add(&gltf->decoded, bytes.data, bytes.size);
    kiln_decode_file(&gltf->decoded);
    kiln_span json = kiln_buffer_span(&gltf->decoded);
    if (kiln_refuse_strays(json, KILN_IN_FILE(path), reporter))
        return KILN_ERROR_INPUT;
    json_error_t error;
    /* Less the last line's end, so that a file which is cut short has its error on a line that it has. */
    gltf->json = json_loadb(json.data, json.size - 1, 0, &error);
    if (!gltf->json) {
        kiln_location where = {path, (uint32_t)KILN_MAX(error.line, 0), (uint32_t)KILN_MAX(error.column, 0)};
        return KILN_FAIL(reporter, KILN_ERROR_INPUT, "gltf.syntax", is_binary ? KILN_IN_FILE(path) : where,
                         "this is not glTF's JSON: %s", error.text);
    }
    if (!is_binary)
        gltf->text = json;
    const char *version = json_string_value(json_object_get(json_object_get(gltf->json, "asset"), "version"));
    if (!version || !kiln_starts_with(version, "2."))
        return MALFORMED(gltf, "`asset.version` is %s, and Kiln reads version 2", version ? version : "missing");
    for (size_t i = 0; i < KILN_COUNT(arrays); i++)
        if (json_object_get(gltf->json, arrays[i]) && !json_is_array(json_object_get(gltf->json, arrays[i])))
            return MALFORMED(gltf, "`%s` must be an array", arrays[i]);
    KILN_TRY(check_extensions(gltf, true));
    return check_extensions(gltf, false);
}

void kiln_gltf_close(kiln_gltf *gltf) {
    json_decref(gltf->json);
    gltf->json = NULL;
    kiln_buffer_free(&gltf->decoded);
}

json_t *kiln_gltf_item(const kiln_gltf *gltf, const char *array, const json_t *index) {
    json_int_t number = json_is_integer(index) ? json_integer_value(index) : -1;
    json_t *item = number < 0 ? NULL : json_array_get(json_object_get(gltf->json, array), (size_t)number);
    return json_is_object(item) ? item : NULL;
}

const char *kiln_gltf_uri_path(const kiln_gltf *gltf, const char *uri, kiln_arena *arena) {
    char *path = kiln_arena_text(arena, uri), *to = path;
    for (; *uri; uri++) {
        bool is_escape = *uri == '%' && strspn(uri + 1, "0123456789abcdefABCDEF") >= 2;
        *to++ = (char)(is_escape ? strtol((char[]){uri[1], uri[2], 0}, NULL, 16) : *uri);
        uri += is_escape ? 2 : 0;
    }
    *to = '\0';
    return kiln_path_join(arena, kiln_path_folder(arena, gltf->path), path);
}

const char *kiln_gltf_file_uri(const json_t *item) {
    const char *uri = json_string_value(json_object_get(item, "uri"));
    return uri && !kiln_starts_with(uri, "data:") ? uri : NULL;
}

const char *kiln_gltf_image_path(const kiln_gltf *gltf, size_t image, kiln_arena *arena) {
    const char *uri = kiln_gltf_file_uri(json_array_get(json_object_get(gltf->json, "images"), image));
    if (!uri)
        return kiln_arena_format(arena, "%s#%zu", gltf->path, image);
    return kiln_path_normal(arena, kiln_gltf_uri_path(gltf, uri, arena));
}

uint32_t kiln_gltf_factory(const json_t *node, const json_t *primitive) {
    bool is_skinned =
        json_object_get(node, "skin") && json_object_get(json_object_get(primitive, "attributes"), "JOINTS_0");
    if (json_array_size(json_object_get(primitive, "targets")))
        return is_skinned ? KILN_GLTF_FACTORY_SKINNED_MORPH : KILN_GLTF_FACTORY_MORPH;
    if (is_skinned)
        return KILN_GLTF_FACTORY_SKINNED;
    bool is_instanced = json_object_get(json_object_get(node, "extensions"), "EXT_mesh_gpu_instancing");
    return is_instanced ? KILN_GLTF_FACTORY_INSTANCED : KILN_GLTF_FACTORY_STATIC;
}

static kiln_result note_uses(const kiln_gltf *gltf, kiln_arena *arena, kiln_gltf_material *materials, size_t count) {
    const json_t *nodes = json_object_get(gltf->json, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i), *index = json_object_get(node, "mesh");
        const json_t *primitives = json_object_get(kiln_gltf_item(gltf, "meshes", index), "primitives");
        if (index && !json_is_array(primitives))
            return malformed_at(gltf, kiln_arena_format(arena, "nodes[%zu]", i),
                                "`mesh` must be the index of a mesh with `primitives`");
        for (size_t j = 0; j < json_array_size(primitives); j++) {
            const json_t *primitive = json_array_get(primitives, j), *chosen = json_object_get(primitive, "material");
            if (chosen && !kiln_gltf_item(gltf, "materials", chosen))
                return malformed_at(
                    gltf,
                    kiln_arena_format(arena, "meshes[%lld].primitives[%zu]", (long long)json_integer_value(index), j),
                    "`material` must be the index of one of the `materials`");
            kiln_gltf_material *material = &materials[chosen ? (size_t)json_integer_value(chosen) : count];
            material->factories |= 1U << kiln_gltf_factory(node, primitive);
            material->has_vertex_colors |= json_object_get(json_object_get(primitive, "attributes"), "COLOR_0") != NULL;
        }
    }
    return KILN_OK;
}

const kiln_gltf_material *kiln_gltf_materials(const kiln_gltf *gltf, kiln_arena *arena, size_t *count) {
    const json_t *array = json_object_get(gltf->json, "materials");
    size_t own = json_array_size(array);
    kiln_gltf_material *materials = KILN_ARENA_NEW(arena, kiln_gltf_material, own + 1);
    if (note_uses(gltf, arena, materials, own))
        return NULL;
    *count = own + (materials[own].factories != 0);
    kiln_table uses = {0};
    for (size_t i = 0; i < *count; i++) {
        const char *name = i == own ? "default" : json_string_value(json_object_get(json_array_get(array, i), "name"));
        materials[i].name = name ? name : "";
        kiln_table_insert(&uses, kiln_span_of(materials[i].name), NULL)->number++;
    }
    for (size_t i = 0; i < *count; i++) {
        const char *name = materials[i].name;
        bool is_usable = name[strspn(name, "0123456789")] && kiln_table_find(&uses, kiln_span_of(name))->number == 1;
        materials[i].name = is_usable || i == own ? kiln_arena_format(arena, "%s/%s", gltf->path, name)
                                                  : kiln_arena_format(arena, "%s/%zu", gltf->path, i);
    }
    kiln_table_free(&uses);
    return materials;
}
