/* Changes a model value by value, since few changes to its bytes leave it JSON. */
#include "fuzz.h"

#include <jansson.h>

static uint64_t seed;

static size_t roll(size_t sides) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(seed >> 33) % sides;
}

static json_t *odd_value(void) {
    static const char *const texts[] = {
        "-1",
        "4294967295",
        "65536",
        "5120",
        "5125",
        "1e30",
        "0.5",
        "null",
        "[]",
        "{}",
        "[0, 0]",
        "\"VEC4\"",
        "\"CUBICSPLINE\"",
        "\"rotation\"",
        "\"weights\"",
        "{\"count\": 2, \"indices\": {\"bufferView\": 1, \"componentType\": 5121}, \"values\": {\"bufferView\": 0}}"};
    return roll(2) ? json_integer((json_int_t)roll(8))
                   : json_loads(texts[roll(KILN_COUNT(texts))], JSON_DECODE_ANY, NULL);
}

static void mutate(json_t *json) {
    static const char *const keys[] = {"sparse",   "mode",          "byteStride", "byteOffset",
                                       "children", "interpolation", "scene"};
    size_t size = json_array_size(json) + json_object_size(json), index = size ? roll(size) : 0;
    void *entry = json_object_iter(json);
    for (size_t i = 0; entry && i < index; i++)
        entry = json_object_iter_next(json, entry);
    json_t *child = entry ? json_object_iter_value(entry) : json_array_get(json, index);
    if (json_array_size(child) + json_object_size(child) && roll(12))
        mutate(child);
    else if (!entry)
        json_array_set_new(json, index, odd_value());
    else if (roll(5))
        json_object_set_new(json, roll(4) ? json_object_iter_key(entry) : keys[roll(KILN_COUNT(keys))], odd_value());
    else
        json_object_del(json, json_object_iter_key(entry));
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned new_seed) {
    seed = new_seed;
    json_t *json = roll(4) ? json_loadb((const char *)data, size, 0, NULL) : NULL;
    for (size_t n = json ? roll(3) + 1 : 0; n; n--)
        mutate(json);
    char *text = json ? json_dumps(json, JSON_COMPACT) : NULL;
    if (text && strlen(text) < room)
        size = (size_t)snprintf((char *)data, room, "%s", text);
    else
        size = LLVMFuzzerMutate(data, size, room);
    free(text);
    json_decref(json);
    return size;
}
