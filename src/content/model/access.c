#include "content/model/access.h"

#include "core/text.h"
#include "system/file.h"

void kiln_model_fail(kiln_model *model, const char *where, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!model->failed)
        kiln_report(model->gltf.reporter, KILN_SEVERITY_ERROR, "gltf.malformed", kiln_gltf_locate(&model->gltf, where),
                    "%s: %s", where, text);
    model->failed = true;
}

void *kiln_model_allocate(kiln_model *model, uint64_t count, size_t size) {
    if (count > model->budget / size)
        kiln_model_fail(model, "the scene", "it unpacks to far more than its files hold");
    if (model->failed)
        return NULL;
    model->budget -= count * size;
    return kiln_arena_alloc(&model->arena, (size_t)count + 1, size);
}

json_t *kiln_model_item(kiln_model *model, const char *where, const char *array, const json_t *index) {
    json_t *item = kiln_gltf_item(&model->gltf, array, index);
    if (!item)
        kiln_model_fail(model, where, "it needs the index of one of the `%s`", array);
    return item;
}

void kiln_model_numbers(kiln_model *model, const char *where, const json_t *object, const char *key, float *out,
                        size_t count) {
    const json_t *array = GET(object, key);
    for (size_t i = 0; array && i < count; i++) {
        const json_t *number = json_array_get(array, i);
        if (json_array_size(array) != count || !json_is_number(number) || fabs(json_number_value(number)) > 1e30)
            kiln_model_fail(model, where, "`%s` must be %zu numbers", key, count);
        else
            out[i] = (float)json_number_value(number);
    }
}

uint64_t kiln_model_whole(kiln_model *model, const char *where, const json_t *object, const char *key) {
    const json_t *value = GET(object, key);
    if (!value || (json_is_integer(value) && json_integer_value(value) >= 0 && json_integer_value(value) <= UINT32_MAX))
        return (uint64_t)json_integer_value(value);
    kiln_model_fail(model, where, "`%s` must be a whole number, and not negative", key);
    return 0;
}

static kiln_span decode_base64(kiln_model *model, const char *where, const char *uri) {
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    const char *text = strstr(uri, ";base64,");
    size_t length = text ? strspn(text += 8, digits) : 0, size = 0;
    if (!text || text[length + strspn(text + length, "=")])
        kiln_model_fail(model, where, "its `uri` is not base64");
    char *bytes = kiln_model_allocate(model, length, 1);
    uint32_t bits = 0;
    for (size_t i = 0; bytes && i < length; i++) {
        bits = bits << 6 | (uint32_t)(strchr(digits, text[i]) - digits);
        if (i % 4)
            bytes[size++] = (char)(bits >> (6 - i % 4 * 2));
    }
    return (kiln_span){bytes, size};
}

static kiln_span read_uri(kiln_model *model, const char *where, const char *uri) {
    if (kiln_starts_with(uri, "data:"))
        return decode_base64(model, where, uri);
    const char *path = kiln_gltf_uri_path(&model->gltf, uri, &model->arena);
    kiln_buffer file = {0};
    int error = kiln_file_read(path, &file, NULL);
    if (error)
        kiln_model_fail(model, where, "cannot read '%s': %s", path, kiln_os_error_text(error));
    kiln_span bytes = {kiln_arena_copy(&model->arena, kiln_buffer_text(&file), file.size), file.size};
    model->budget += file.size * 256;
    kiln_buffer_free(&file);
    return bytes;
}

static kiln_span read_view(kiln_model *model, const char *user, const json_t *index, uint64_t *stride) {
    char where[48], buffer_where[48];
    const json_t *view = kiln_model_item(model, user, "bufferViews", index);
    snprintf(where, sizeof where, "bufferViews[%lld]", json_integer_value(index));
    const json_t *buffer = kiln_model_item(model, where, "buffers", GET(view, "buffer"));
    if (!buffer)
        return (kiln_span){0};
    snprintf(buffer_where, sizeof buffer_where, "buffers[%lld]", json_integer_value(GET(view, "buffer")));
    kiln_span *bytes = &model->buffers[json_integer_value(GET(view, "buffer"))];
    const char *uri = json_string_value(GET(buffer, "uri"));
    if (!bytes->data)
        *bytes = uri ? read_uri(model, buffer_where, uri) : model->gltf.binary;
    uint64_t offset = kiln_model_whole(model, where, view, "byteOffset"),
             size = kiln_model_whole(model, where, view, "byteLength");
    *stride = kiln_model_whole(model, where, view, "byteStride");
    if (!size || offset + size > bytes->size)
        kiln_model_fail(model, where, "it must lie within the %zu bytes of its buffer", bytes->size);
    return model->failed ? (kiln_span){0} : (kiln_span){bytes->data + offset, (size_t)size};
}

static double read_component(const char *at, uint64_t type, bool normalized) {
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float f32;
    } it = {0};
    memcpy(&it, at, type < 5122 ? 1 : type < 5124 ? 2 : 4);
    switch (type) {
    case 5120: return normalized ? fmax(it.i8 / 127.0, -1) : it.i8;
    case 5121: return normalized ? it.u8 / 255.0 : it.u8;
    case 5122: return normalized ? fmax(it.i16 / 32767.0, -1) : it.i16;
    case 5123: return normalized ? it.u16 / 65535.0 : it.u16;
    case 5125: return it.u32;
    default: return (double)it.f32;
    }
}

/* `place` has the view and the offset, and `format` the type. With no view, the values are zero. */
static double *read_values(kiln_model *model, const char *where, const json_t *place, const json_t *format,
                           uint64_t count, uint32_t width) {
    uint64_t type = kiln_model_whole(model, where, format, "componentType"),
             size = type < 5122   ? 1
                    : type < 5124 ? 2
                                  : 4,
             stride = 0;
    if (type < 5120 || type > 5126 || type == 5124)
        kiln_model_fail(model, where, "its `componentType` is unknown");
    if (!count)
        kiln_model_fail(model, where, "it needs a `count`");
    if (!GET(place, "bufferView"))
        return kiln_model_allocate(model, count * width, sizeof(double));
    kiln_span bytes = read_view(model, where, GET(place, "bufferView"), &stride);
    uint64_t offset = kiln_model_whole(model, where, place, "byteOffset");
    stride = stride ? stride : size * width;
    if (stride > 252 || offset + (count - 1) * stride + size * width > bytes.size)
        kiln_model_fail(model, where, "its %llu elements do not fit the %zu bytes of its view",
                        (unsigned long long)count, bytes.size);
    double *values = kiln_model_allocate(model, count * width, sizeof *values);
    bool normalized = json_is_true(GET(format, "normalized"));
    for (uint64_t i = 0; values && bytes.data && i < count * width; i++)
        if (!isfinite(values[i] = read_component(bytes.data + offset + i / width * stride + i % width * size, type,
                                                 normalized)))
            kiln_model_fail(model, where, "element %llu is not a finite number", (unsigned long long)(i / width));
    return model->failed ? NULL : values;
}

kiln_accessor kiln_model_read(kiln_model *model, const char *user, const json_t *index, uint32_t fewest, uint32_t most,
                              uint32_t count) {
    static const char *const types[17] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    const json_t *json = kiln_model_item(model, user, "accessors", index), *sparse = GET(json, "sparse");
    const char *type = json_string_value(GET(json, "type"));
    char where[48];
    snprintf(where, sizeof where, "accessors[%lld]", json_integer_value(index));
    kiln_accessor it = {NULL, (uint32_t)kiln_model_whole(model, where, json, "count"), fewest};
    while (it.width <= most && !(type && kiln_text_equal(type, types[it.width])))
        it.width++;
    if (it.width > most)
        kiln_model_fail(model, user, "%s must be of type %s", where, types[most]);
    if (count && it.count != count)
        kiln_model_fail(model, user, "%s has %u elements, and must have %u", where, it.count, count);
    it.values = read_values(model, where, json, json, it.count, it.width);
    uint64_t changed = kiln_model_whole(model, where, sparse, "count");
    const double *places =
        changed ? read_values(model, where, GET(sparse, "indices"), GET(sparse, "indices"), changed, 1) : NULL;
    const double *values = places ? read_values(model, where, GET(sparse, "values"), json, changed, it.width) : NULL;
    for (uint64_t i = 0; it.values && values && i < changed; i++)
        if (places[i] >= 0 && places[i] < it.count)
            memcpy(it.values + (size_t)places[i] * it.width, values + i * it.width, it.width * sizeof *values);
        else
            kiln_model_fail(model, where, "a sparse index is past its last element");
    return model->failed ? (kiln_accessor){0} : it;
}

kiln_result kiln_model_image(kiln_model *model, size_t index, kiln_image *image) {
    const json_t *json = json_array_get(GET(model->gltf.json, "images"), index);
    const char *uri = json_string_value(GET(json, "uri")),
               *where = kiln_arena_format(&model->arena, "images[%zu]", index);
    kiln_span bytes =
        uri ? read_uri(model, where, uri) : read_view(model, where, GET(json, "bufferView"), &(uint64_t){0});
    if (model->failed)
        return KILN_ERROR_INPUT;
    return kiln_image_decode(bytes, kiln_gltf_image_path(&model->gltf, index, &model->arena), model->gltf.reporter,
                             image);
}
