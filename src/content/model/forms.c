/* Each form is its arrays as they lie in memory, then a trailer, so that it is used where it was read:
 *
 *     mips  texels; u32 width, height, mips; "KLNT", u32 version
 *     mesh  vertices, deltas, indices, box; u32 vertices, indices, targets; u64 budget; "KLNG", u32 version
 *
 * They never leave the machine. Keys hold the versions of the decoders, as their output may differ. */
#include "content/model/access.h"

#include <png.h>
#include <stdio.h>

#include <jpeglib.h>

#define QUOTED(text) #text
#define TEXT_OF(macro) QUOTED(macro)

enum {
    VERSION = 1, /* Raise it with any change to what image.c or primitive.c make. */
    MIPS_TRAILER = 20,
    MESH_TRAILER = 28
};

static kiln_digest form_key(const kiln_digest *name, const char *form, uint64_t variant) {
    char text[128];
    snprintf(text, sizeof text, "%d %llu " KILN_VERSION " " PNG_LIBPNG_VER_STRING " " TEXT_OF(LIBJPEG_TURBO_VERSION),
             VERSION, (unsigned long long)variant);
    kiln_key key = kiln_key_begin("processed form");
    kiln_key_add_digest(&key, "asset", name);
    kiln_key_add_text(&key, form, text);
    return kiln_key_end(&key);
}

/* Gives a cursor over the trailer, which has failed on a miss. `value->size` leaves the trailer out. */
static kiln_cursor fetch(kiln_forms *forms, const kiln_digest *key, const char *magic, size_t trailer,
                         kiln_buffer *value) {
    if (!kiln_store_get(forms->store, key, value) || value->size < trailer ||
        memcmp(value->data + value->size - 8, magic, 4) != 0 || kiln_load_u32(value->data + value->size - 4) != VERSION)
        return (kiln_cursor){.failed = true};
    value->size -= trailer;
    return kiln_cursor_over((kiln_span){value->data + value->size, trailer});
}

static void keep(kiln_forms *forms, const kiln_digest *key, const char *magic, kiln_span *parts, size_t count,
                 kiln_buffer *trailer) {
    kiln_buffer_add_text(trailer, magic);
    kiln_put_u32(trailer, VERSION);
    parts[count - 1] = kiln_buffer_span(trailer);
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    /* It would push out all the shaders, and soon go itself. */
    if (forms->store && size <= kiln_store_limit(forms->store) / 4)
        kiln_store_put_parts(forms->store, key, parts, count);
    kiln_buffer_free(trailer);
    forms->made++;
}

static bool is_whole_chain(const kiln_image *image) {
    if (!image->width || !image->height || KILN_MAX(image->width, image->height) > KILN_IMAGE_MAX_SIDE)
        return false;
    uint64_t size = 0;
    uint32_t mips = 0;
    for (; (image->width | image->height) >> mips; mips++)
        size += (uint64_t)KILN_MAX(image->width >> mips, 1) * KILN_MAX(image->height >> mips, 1) * 4;
    return image->mips == mips && image->size == size;
}

kiln_result kiln_forms_texture(kiln_forms *forms, kiln_span bytes, const char *path, bool srgb,
                               const kiln_reporter *reporter, kiln_image *image, kiln_digest *name) {
    kiln_digest content = kiln_asset_content(bytes), asset = kiln_asset_leaf_name(KILN_ASSET_TEXTURE, &content),
                key = form_key(&asset, "mips", srgb);
    if (name)
        *name = key;
    kiln_buffer value = {0};
    kiln_cursor cursor = fetch(forms, &key, "KLNT", MIPS_TRAILER, &value);
    *image = (kiln_image){.texels = (uint8_t *)value.data, .size = value.size};
    image->width = kiln_take_u32(&cursor);
    image->height = kiln_take_u32(&cursor);
    image->mips = kiln_take_u32(&cursor);
    if (!cursor.failed && is_whole_chain(image)) {
        forms->reused++;
        return KILN_OK;
    }
    kiln_buffer_free(&value);
    KILN_TRY(kiln_image_decode(bytes, path, reporter, image));
    kiln_image_add_mips(image, srgb);
    kiln_buffer trailer = {0};
    kiln_put_u32(&trailer, image->width);
    kiln_put_u32(&trailer, image->height);
    kiln_put_u32(&trailer, image->mips);
    keep(forms, &key, "KLNT", (kiln_span[2]){{(const char *)image->texels, image->size}}, 2, &trailer);
    return KILN_OK;
}

static bool restore_primitive(kiln_model *model, kiln_primitive *out) {
    kiln_buffer value = {0};
    kiln_cursor cursor = fetch(&model->forms, &out->name, "KLNG", MESH_TRAILER, &value),
                arrays = kiln_cursor_over(kiln_buffer_span(&value));
    kiln_primitive it = *out;
    it.vertex_count = kiln_take_u32(&cursor);
    it.index_count = kiln_take_u32(&cursor);
    it.target_count = kiln_take_u32(&cursor);
    /* What decoding would take is charged, so that a model is refused with or without the cache. */
    uint64_t cost = kiln_take_u64(&cursor), deltas = (uint64_t)it.vertex_count * it.target_count;
    it.vertices = (void *)kiln_take(&arrays, (uint64_t)it.vertex_count * sizeof(kiln_vertex));
    it.deltas = (void *)kiln_take(&arrays, KILN_MIN(deltas, value.size) * sizeof(kiln_morph_delta));
    it.indices = (void *)kiln_take(&arrays, (uint64_t)it.index_count * sizeof(uint32_t));
    kiln_take_into(&arrays, it.box, sizeof it.box);
    bool is_sound = !cursor.failed && !arrays.failed && !arrays.left && it.index_count && cost <= model->budget;
    for (uint32_t i = 0; is_sound && i < it.index_count; i++)
        is_sound = it.indices[i] < it.vertex_count;
    if (!is_sound) {
        kiln_buffer_free(&value);
        return false;
    }
    KILN_PUSH(model->owned, value.data);
    model->budget -= cost;
    model->forms.reused++;
    *out = it;
    return true;
}

static void keep_primitive(kiln_model *model, const kiln_primitive *it, uint64_t cost) {
    kiln_span parts[5] = {
        {(const char *)it->vertices, it->vertex_count * sizeof(kiln_vertex)},
        {(const char *)it->deltas, sizeof(kiln_morph_delta) * it->vertex_count * it->target_count},
        {(const char *)it->indices, it->index_count * sizeof(uint32_t)},
        {(const char *)it->box, sizeof it->box},
    };
    kiln_buffer trailer = {0};
    kiln_put_u32(&trailer, it->vertex_count);
    kiln_put_u32(&trailer, it->index_count);
    kiln_put_u32(&trailer, it->target_count);
    kiln_put_u64(&trailer, cost);
    keep(&model->forms, &it->name, "KLNG", parts, KILN_COUNT(parts), &trailer);
}

static void restore_or_decode(kiln_model *model, const char *where, const json_t *json, uint64_t mode,
                              const kiln_digest *mesh, size_t index, kiln_primitive *it) {
    if (mesh)
        it->name = form_key(mesh, "primitive", index);
    if (mesh && restore_primitive(model, it))
        return;
    uint64_t budget = model->budget;
    kiln_primitive_decode(model, where, json, mode, it);
    if (model->failed)
        return;
    if (mesh)
        keep_primitive(model, it, budget - model->budget);
    else /* Some attribute that is not drawn is faulty. */
        it->name = kiln_model_decoded_name(it);
}

kiln_result kiln_model_texture(kiln_model *model, size_t index, bool srgb, kiln_image *image, kiln_digest *name) {
    *image = (kiln_image){0};
    model->failed = false;
    kiln_span bytes = kiln_model_image_bytes(model, index);
    return model->failed
               ? KILN_ERROR_INPUT
               : kiln_forms_texture(&model->forms, bytes, kiln_gltf_image_path(&model->gltf, index, &model->arena),
                                    srgb, model->gltf.reporter, image, name);
}

kiln_primitive *kiln_model_primitive(kiln_model *model, const char *where, const json_t *json, const kiln_digest *mesh,
                                     size_t index) {
    uint64_t mode = GET(json, "mode") ? kiln_model_whole(model, where, json, "mode") : KILN_GLTF_TRIANGLES;
    if (mode > KILN_GLTF_TRIANGLE_FAN)
        kiln_model_fail(model, where, "its `mode` is unknown");
    else if (mode < KILN_GLTF_TRIANGLES && !model->failed)
        kiln_report(model->gltf.reporter, KILN_SEVERITY_WARNING, "gltf.mode", KILN_IN_FILE(model->gltf.path),
                    "%s: points and lines are not drawn", where);
    kiln_primitive *it = mode < KILN_GLTF_TRIANGLES ? NULL : kiln_model_allocate(model, 1, sizeof *it);
    if (!it)
        return NULL;
    restore_or_decode(model, where, json, mode, mesh, index, it);
    if (model->failed)
        return NULL;
    it->material = (uint32_t)(GET(json, "material") ? (size_t)json_integer_value(GET(json, "material"))
                                                    : model->material_count - 1);
    it->number = (uint32_t)model->primitives.count;
    KILN_PUSH(model->primitives, it);
    return it;
}
