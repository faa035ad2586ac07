/* The examples, run as a user runs them. */
#include "probes.h"

#include <png.h>
#include <stdio.h>
#include <stdlib.h>

#define LIBRARY " '" PLUGIN_FOLDER "/examples/gpu/shaders'"
#define PICTURE_FILE FAKE_FOLDER "/triangle.png"

static const char *output_of(const char *command) {
    static char text[256];
    FILE *program = popen(command, "r");
    assert_non_null(program);
    text[fread(text, 1, sizeof text - 1, program)] = '\0';
    assert_int_equal(pclose(program), 0);
    return text;
}

TEST(matrices_are_columns_and_constants_pack_as_in_d3d) {
    assert_string_equal(output_of("'" PLUGIN_FOLDER "/example_compute'" LIBRARY), "10 1 100\n8 0 100\n10 0 103\n");
}

TEST(the_triangle_has_its_red_corner_on_top) {
    static unsigned char texels[256][256][3];
    remove(PICTURE_FILE);
    output_of("'" PLUGIN_FOLDER "/example_triangle'" LIBRARY " '" PICTURE_FILE "'");
    png_image png = {.version = PNG_IMAGE_VERSION};
    assert_true(png_image_begin_read_from_file(&png, PICTURE_FILE));
    assert_true(png.width == 256);
    assert_true(png.height == 256);
    png.format = PNG_FORMAT_RGB;
    assert_true(png_image_finish_read(&png, NULL, texels, 0, NULL));
    const unsigned char *corners[] = {texels[32][128], texels[214][32], texels[214][224]};
    for (int i = 0; i < 9; i++)
        assert_true(i / 3 == i % 3 ? corners[i / 3][i % 3] > 240 : corners[i / 3][i % 3] < 64);
    assert_memory_equal(texels[32][32], "\0\0", 3);
}

TEST(a_handle_is_on_two_devices) {
    assert_string_equal(output_of("'" PLUGIN_FOLDER "/example_handles'"), "on 2 devices\n");
}

TEST(the_graph_blurs_a_row) {
    assert_string_equal(output_of("'" PLUGIN_FOLDER "/example_graph'" LIBRARY), "0 30 30 30 0\n");
}

TEST(one_ray_hits_and_one_misses) {
    use_rays(KILN_GPU_FEATURE_RAY_TRACING);
    assert_string_equal(output_of("'" PLUGIN_FOLDER "/example_rays'" LIBRARY), "3 -1\n");
}

int main(void) {
    /* The examples unload the driver, and what Mesa never frees then looks like a leak. */
    setenv("ASAN_OPTIONS", "detect_leaks=0", 1);
    tested.name = "vulkan";
    const struct CMUnitTest examples[] = {
        cmocka_unit_test(matrices_are_columns_and_constants_pack_as_in_d3d),
        cmocka_unit_test(the_triangle_has_its_red_corner_on_top),
        cmocka_unit_test(a_handle_is_on_two_devices),
        cmocka_unit_test(the_graph_blurs_a_row),
        GPU_TEST(one_ray_hits_and_one_misses),
    };
    return cmocka_run_group_tests(examples, NULL, NULL);
}
