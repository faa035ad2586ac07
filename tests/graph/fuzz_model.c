/* Mutates a model's JSON and bytes. It must load or give an error, and what loads must be safe to draw.
 *
 *     test_model_fuzz MODEL [ROUNDS] */
#include "content/model/model.h"
#include "system/file.h"

#include <setjmp.h>

#include <cmocka.h>

static kiln_buffer original;
static long rounds = 2000;
static uint64_t seed;

static size_t roll(size_t sides) {
    seed = seed * 6364136223846793005u + 1442695040888963407u;
    return (size_t)(seed >> 33) % sides;
}

static void count_errors(void *errors, const kiln_diagnostic *diagnostic) {
    *(int *)errors += diagnostic->severity == KILN_SEVERITY_ERROR && diagnostic->file;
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

static bool loads(kiln_span bytes) {
    int errors = 0;
    kiln_reporter reporter = {count_errors, &errors};
    kiln_model model;
    kiln_result result = kiln_model_open(bytes, "absent/model.gltf", 1, &reporter, &model);
    for (size_t i = 0; !result && i < model.draws.count; i++) {
        const kiln_primitive *it = model.draws.items[i].primitive;
        assert_true(it->material < model.material_count);
        for (uint32_t n = 0; n < it->index_count; n++)
            assert_true(it->indices[n] < it->vertex_count);
    }
    kiln_image image = {0};
    if (!result && !(result = kiln_model_image(&model, 0, &image)))
        kiln_image_add_mips(&image, true);
    free(image.texels);
    kiln_model_close(&model);
    assert_int_equal(result != KILN_OK, errors != 0);
    return !result;
}

/* As a .glb with a binary chunk. Half the time a byte of a header is wrong, or the end is missing. */
static bool loads_as_binary(const char *text, size_t size) {
    uint32_t front[] = {0x46546C67, 2, (uint32_t)size + 76, (uint32_t)size, 0x4E4F534A}, back[14] = {48, 0x004E4942};
    size_t total = sizeof front + size + sizeof back, place = roll(56), kept = roll(8) ? total : roll(total) + 1;
    char *bytes = KILN_NEW(char, total);
    memcpy(bytes, front, sizeof front);
    memcpy(bytes + sizeof front, text, size);
    memcpy(bytes + sizeof front + size, back, sizeof back);
    if (place < 28)
        bytes[place < sizeof front ? place : place + size] = (char)roll(256);
    bytes = kiln_resize(bytes, kept, 1);
    bool result = loads((kiln_span){bytes, kept});
    free(bytes);
    return result;
}

static void mutants_load_or_fail_cleanly(void **state) {
    (void)state;
    long loaded[2] = {0};
    assert_true(loads(kiln_buffer_span(&original)));
    for (long round = 0; round < rounds; round++) {
        json_t *json = json_loadb(original.data, original.size, 0, NULL);
        for (size_t n = roll(3) + 1; n; n--)
            mutate(json);
        char *text = json_dumps(json, 0);
        size_t size = strlen(text);
        for (size_t n = roll(4) ? 0 : 2; n; n--)
            text[roll(size)] = "/9Af"[roll(4)];
        loaded[round % 2] += round % 2 ? loads_as_binary(text, size) : loads((kiln_span){text, size});
        free(text);
        json_decref(json);
    }
    assert_in_range(loaded[0], 1, rounds / 2 - 1);
    assert_in_range(loaded[1], 1, rounds / 2 - 1);
}

int main(int count, char **words) {
    if (kiln_file_read(count > 1 ? words[1] : "seed.gltf", &original, NULL))
        return 2;
    rounds = count > 2 ? strtol(words[2], NULL, 10) : rounds;
    const struct CMUnitTest tests[] = {cmocka_unit_test(mutants_load_or_fail_cleanly)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
