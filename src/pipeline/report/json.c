#include "pipeline/report/json.h"

#include "core/memory.h"

json_t *kiln_json_text(const char *text) {
    json_t *value = text ? json_string(text) : json_null();
    if (value)
        return value;
    char *plain = kiln_copy_text(text);
    for (char *c = plain; *c; c++)
        *c = (char)((unsigned char)*c < 0x80 ? *c : '?');
    value = json_string(plain);
    free(plain);
    return value;
}

json_t *kiln_json_texts(const char *const *texts, size_t count) {
    json_t *array = json_array();
    for (size_t i = 0; i < count; i++)
        json_array_append_new(array, kiln_json_text(texts[i]));
    return array;
}

void kiln_json_set_text(json_t *object, const char *key, const char *text) {
    json_object_set_new(object, key, kiln_json_text(text));
}

void kiln_json_set_number(json_t *object, const char *key, uint64_t number) {
    json_object_set_new(object, key, json_integer((json_int_t)number));
}
