#include "content/model/access.h"

#include "core/text.h"
#include "system/path.h"

void kiln_model_fail(kiln_model *model, const char *where, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (!model->failed && model->gltf.reporter)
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

const json_t *kiln_model_list(kiln_model *model, const char *where, const json_t *object, const char *key) {
    const json_t *list = GET(object, key);
    if (list && !json_is_array(list))
        kiln_model_fail(model, where, "`%s` must be an array", key);
    return list;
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
    static const char marker[] = ";base64,";
    const char *found = strstr(uri, marker), *text = found ? found + strlen(marker) : NULL;
    size_t length = text ? strspn(text, digits) : 0, size = 0;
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

static int read_input(kiln_model *model, const char *path, kiln_buffer *bytes) {
    int refusal = kiln_file_check_within(model->confined_to, path);
    if (refusal)
        return refusal;
    return model->inputs ? kiln_inputs_read(model->inputs, kiln_path_absolute(&model->arena, path), bytes)
                         : kiln_file_read(path, bytes, NULL);
}

int kiln_model_read_file(kiln_model *model, const char *path, kiln_span *bytes) {
    kiln_buffer file = {0};
    int error = read_input(model, path, &file);
    KILN_PUSH(model->owned, file.data);
    *bytes = error ? (kiln_span){0} : (kiln_span){kiln_buffer_text(&file), file.size};
    return error;
}

static kiln_span read_uri(kiln_model *model, const char *where, const char *uri) {
    if (kiln_starts_with(uri, "data:"))
        return decode_base64(model, where, uri);
    const char *path = kiln_gltf_uri_path(&model->gltf, uri, &model->arena);
    kiln_span bytes;
    int error = kiln_model_read_file(model, path, &bytes);
    if (error)
        kiln_model_fail(model, where, "cannot read '%s': %s", path, kiln_os_error_text(error));
    model->budget += bytes.size * 256;
    return bytes;
}

kiln_span kiln_model_buffer_bytes(kiln_model *model, size_t index) {
    if (!model->buffers[index].data) {
        char where[48];
        snprintf(where, sizeof where, "buffers[%zu]", index);
        const char *uri = json_string_value(GET(json_array_get(GET(model->gltf.json, "buffers"), index), "uri"));
        model->buffers[index] = uri ? read_uri(model, where, uri) : model->gltf.binary;
    }
    return model->buffers[index];
}

static kiln_span read_view(kiln_model *model, const char *user, const json_t *index, uint64_t *stride) {
    char where[48];
    const json_t *view = kiln_model_item(model, user, "bufferViews", index);
    snprintf(where, sizeof where, "bufferViews[%lld]", json_integer_value(index));
    const json_t *buffer = kiln_model_item(model, where, "buffers", GET(view, "buffer"));
    if (!buffer)
        return (kiln_span){0};
    kiln_span bytes = kiln_model_buffer_bytes(model, (size_t)json_integer_value(GET(view, "buffer")));
    uint64_t offset = kiln_model_whole(model, where, view, "byteOffset"),
             size = kiln_model_whole(model, where, view, "byteLength");
    *stride = kiln_model_whole(model, where, view, "byteStride");
    if (!size || offset + size > bytes.size)
        kiln_model_fail(model, where, "it must lie within the %zu bytes of its buffer", bytes.size);
    return model->failed ? (kiln_span){0} : (kiln_span){bytes.data + offset, (size_t)size};
}

/* Zero for an unknown type. */
static size_t component_size(uint64_t type) {
    switch (type) {
    case KILN_GLTF_BYTE:
    case KILN_GLTF_UNSIGNED_BYTE: return sizeof(uint8_t);
    case KILN_GLTF_SHORT:
    case KILN_GLTF_UNSIGNED_SHORT: return sizeof(uint16_t);
    case KILN_GLTF_UNSIGNED_INT:
    case KILN_GLTF_FLOAT: return sizeof(uint32_t);
    default: return 0;
    }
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
    memcpy(&it, at, component_size(type));
    switch (type) {
    case KILN_GLTF_BYTE: return normalized ? fmax(it.i8 / 127.0, -1) : it.i8;
    case KILN_GLTF_UNSIGNED_BYTE: return normalized ? it.u8 / 255.0 : it.u8;
    case KILN_GLTF_SHORT: return normalized ? fmax(it.i16 / 32767.0, -1) : it.i16;
    case KILN_GLTF_UNSIGNED_SHORT: return normalized ? it.u16 / 65535.0 : it.u16;
    case KILN_GLTF_UNSIGNED_INT: return it.u32;
    default: return (double)it.f32;
    }
}

kiln_elements kiln_model_elements(kiln_model *model, const char *where, const json_t *place, const json_t *format,
                                  uint64_t count, uint32_t width) {
    uint64_t type = kiln_model_whole(model, where, format, "componentType");
    uint64_t size = component_size(type), stride = 0;
    if (!size)
        kiln_model_fail(model, where, "its `componentType` is unknown");
    if (!count)
        kiln_model_fail(model, where, "it needs a `count`");
    if (!GET(place, "bufferView"))
        return (kiln_elements){.type = type};
    kiln_span bytes = read_view(model, where, GET(place, "bufferView"), &stride);
    uint64_t offset = kiln_model_whole(model, where, place, "byteOffset");
    stride = stride ? stride : size * width;
    if (stride > KILN_GLTF_LARGEST_STRIDE || offset + (count - 1) * stride + size * width > bytes.size)
        kiln_model_fail(model, where, "its %llu elements do not fit the %zu bytes of its view",
                        (unsigned long long)count, bytes.size);
    return (kiln_elements){model->failed ? NULL : bytes.data + offset, (size_t)stride, (size_t)size, type};
}

static double *read_values(kiln_model *model, const char *where, const json_t *place, const json_t *format,
                           uint64_t count, uint32_t width) {
    kiln_elements from = kiln_model_elements(model, where, place, format, count, width);
    double *values = kiln_model_allocate(model, count * width, sizeof *values);
    bool normalized = json_is_true(GET(format, "normalized"));
    for (uint64_t i = 0; values && from.data && i < count * width; i++) {
        uint64_t element = i / width, component = i % width;
        values[i] =
            read_component(from.data + element * from.stride + component * from.component_size, from.type, normalized);
        if (!isfinite(values[i]))
            kiln_model_fail(model, where, "element %llu is not a finite number", (unsigned long long)element);
    }
    return model->failed ? NULL : values;
}

static const char *const types[17] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};

uint32_t kiln_model_type_width(const json_t *accessor) {
    const char *type = json_string_value(GET(accessor, "type"));
    for (uint32_t width = 1; type && width < KILN_COUNT(types); width++)
        if (types[width] && kiln_text_equal(type, types[width]))
            return width;
    return 0;
}

kiln_accessor kiln_model_read(kiln_model *model, const char *user, const json_t *index, uint32_t fewest, uint32_t most,
                              uint32_t count) {
    const json_t *json = kiln_model_item(model, user, "accessors", index), *sparse = GET(json, "sparse");
    char where[48];
    snprintf(where, sizeof where, "accessors[%lld]", json_integer_value(index));
    kiln_accessor it = {NULL, (uint32_t)kiln_model_whole(model, where, json, "count"), kiln_model_type_width(json)};
    if (it.width < fewest || it.width > most)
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

kiln_span kiln_model_image_bytes(kiln_model *model, size_t index) {
    const json_t *json = json_array_get(GET(model->gltf.json, "images"), index);
    if (json && model->images[index].data)
        return model->images[index];
    const char *uri = json_string_value(GET(json, "uri")),
               *where = kiln_arena_format(&model->arena, "images[%zu]", index);
    kiln_span bytes =
        uri ? read_uri(model, where, uri) : read_view(model, where, GET(json, "bufferView"), &(uint64_t){0});
    if (json)
        model->images[index] = bytes;
    return bytes;
}
