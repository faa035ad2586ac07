/* kiln_material_read on bytes written here by hand, whole and damaged. */
#include <kiln/material.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

/* clang-format off */
static const unsigned char sample[] = {
    'K', 'M', 1, 0, 2, 3,
    16, 0, 0, 0, 0, 0, 0, 0x80, 0x3F, 0, 0, 0, 0x40, 0, 0, 0, 0, 0,
    1, 1,
    2, 'u', 'v', 0, 4, 2,
    1, 't', 0, 5, 'a', '.', 'p', 'n', 'g', 0, 2, 1, 2, 6,
};
/* clang-format on */

/* From a copy of just that size, which is gone afterwards, so that a sanitizer sees any stray read. */
static kiln_result read_copy(const unsigned char *bytes, size_t size, const kiln_material **out) {
    void *copy = memcpy(malloc(size + !size), bytes, size);
    kiln_result result = kiln_material_read(KILN_DESC(kiln_material_desc, .data = copy, .size = size), out);
    free(copy);
    return result;
}

static void reads_every_field(void **state) {
    (void)state;
    const kiln_material *material;
    assert_int_equal(read_copy(sample, sizeof sample, &material), KILN_OK);
    assert_true(material->blend == KILN_MATERIAL_TRANSLUCENT);
    assert_true(material->lit);
    assert_true(material->two_sided);
    assert_false(material->moves_vertices || material->needs_tangents);
    const kiln_material_parameter *uv = kiln_material_find_parameter(material, "uv");
    assert_int_equal(uv->width, 2);
    assert_memory_equal((const char *)material->constants + uv->offset, ((float[]){1, 2}), 8);
    assert_null(kiln_material_find_parameter(material, "t"));
    const kiln_material_texture *texture = material->textures;
    assert_string_equal(texture->path, "a.png");
    assert_true(texture->fallback == KILN_MATERIAL_FLAT_NORMAL);
    assert_true(texture->srgb);
    assert_true(texture->nearest);
    assert_true(!texture->is_cube);
    assert_true(texture->wrap[0] == KILN_MATERIAL_MIRROR);
    assert_true(texture->wrap[1] == KILN_MATERIAL_CLAMP);
    kiln_material_release(material);
}

static void refuses_what_is_cut_short(void **state) {
    (void)state;
    for (size_t size = 0; size < sizeof sample; size++) {
        const kiln_material *material;
        assert_int_equal(read_copy(sample, size, &material), size ? KILN_ERROR_CORRUPT : KILN_ERROR_NOT_FOUND);
        assert_null(material);
    }
}

static void never_points_outside_whatever_a_byte_is(void **state) {
    (void)state;
    for (size_t i = 0; i < 256 * sizeof sample; i++) {
        unsigned char bytes[sizeof sample];
        memcpy(bytes, sample, sizeof sample);
        bytes[i / 256] = (unsigned char)i;
        const kiln_material *material;
        kiln_result result = read_copy(bytes, sizeof bytes, &material);
        if (i / 256 == 2 && bytes[2] != 1 && bytes[2] < 0x80)
            assert_int_equal(result, KILN_ERROR_VERSION);
        for (uint32_t j = 0; !result && j < material->parameter_count; j++) {
            assert_in_range(material->parameters[j].offset + 4 * material->parameters[j].width, 4,
                            material->constant_size);
            assert_true(strlen(material->parameters[j].name) < sizeof sample);
        }
        kiln_material_release(material);
    }
}

static void *no_memory(void *user, size_t size) {
    (void)user;
    (void)size;
    return NULL;
}

static void uses_the_callers_allocator(void **state) {
    (void)state;
    const kiln_material *material;
    kiln_material_desc desc = {.data = sample, .size = sizeof sample, .allocator.allocate = no_memory};
    assert_int_equal(kiln_material_read(&desc, &material), KILN_ERROR_MEMORY);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reads_every_field),
        cmocka_unit_test(refuses_what_is_cut_short),
        cmocka_unit_test(never_points_outside_whatever_a_byte_is),
        cmocka_unit_test(uses_the_callers_allocator),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
