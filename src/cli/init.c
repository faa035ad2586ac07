#include "cli/output.h"
#include "core/report.h"
#include "core/words.h"
#include "shadermake/config.h"
#include "system/path.h"

/* The project file comes last, so that an interrupted start can be repeated. */
static const struct {
    const char *path, *text;
} files[] = {
    {"shaders/include/color.glsl", "#pragma once\n"
                                   "\n"
                                   "vec3 tone_map(vec3 color) {\n"
                                   "    return color / (color + 1.0);\n"
                                   "}\n"},
    {"shaders/blur.comp", "#version 450\n"
                          "#include \"color.glsl\"\n"
                          "\n"
                          "layout(local_size_x = TILE, local_size_y = TILE) in;\n"
                          "layout(binding = 0) uniform sampler2D source;\n"
                          "layout(binding = 1, rgba16f) uniform writeonly image2D result;\n"
                          "\n"
                          "void main() {\n"
                          "    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = textureSize(source, 0) - 1;\n"
                          "    vec3 color = vec3(0.0);\n"
                          "    for (int x = -RADIUS; x <= RADIUS; x++)\n"
                          "        color += texelFetch(source, clamp(pixel + ivec2(x, 0), ivec2(0), last), 0).rgb;\n"
                          "    color /= 2 * RADIUS + 1;\n"
                          "#if HDR\n"
                          "    color = tone_map(color);\n"
                          "#endif\n"
                          "#ifdef DITHER\n"
                          "    color += ((pixel.x ^ pixel.y) & 1) / 255.0;\n"
                          "#endif\n"
                          "    imageStore(result, pixel, vec4(color, 1.0));\n"
                          "}\n"},
    {"kiln.yaml", "include: [shaders/include]\n"
                  "shaders:\n"
                  "  - name: blur\n"
                  "    source: shaders/blur.comp     # the language and the stage follow the extension\n"
                  "    defines: { TILE: 8 }\n"
                  "    axes:                         # each is a macro; its first value is its default\n"
                  "      RADIUS: [1, 2, 4]\n"
                  "      HDR: [0, 1]\n"
                  "      DITHER: flag                # undefined, or defined as 1\n"
                  "    where:                        # permutations that break a rule are not built\n"
                  "      - \"RADIUS < 4 || HDR\"\n"},
};

static kiln_result fail_as_existing(const char *path, const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_IO, "init.exists", KILN_IN_FILE(path),
                     "it already exists, so nothing was written");
}

static kiln_result create_file(const char *path, kiln_span text, const kiln_reporter *reporter) {
    int error = kiln_file_write(path, text, KILN_SURVIVE_KILL);
    if (error)
        return KILN_FAIL(reporter, KILN_ERROR_IO, "init.write", KILN_IN_FILE(path), "cannot write it: %s",
                         kiln_os_error_text(error));
    printf("Wrote %s\n", path);
    return KILN_OK;
}

static kiln_result create_files(const char *folder, kiln_arena *arena, const kiln_reporter *reporter) {
    for (size_t i = KILN_COUNT(files); i-- > 0;) {
        const char *path = kiln_path_join(arena, folder, files[i].path);
        kiln_buffer found = {0};
        bool is_ours = i + 1 < KILN_COUNT(files) && !kiln_file_read(path, &found, NULL) &&
                       kiln_span_equal(kiln_buffer_span(&found), kiln_span_of(files[i].text));
        kiln_buffer_free(&found);
        if (!is_ours && kiln_file_stat(path).kind != KILN_FILE_MISSING)
            return fail_as_existing(path, reporter);
    }
    for (size_t i = 0; i < KILN_COUNT(files); i++)
        KILN_TRY(create_file(kiln_path_join(arena, folder, files[i].path), kiln_span_of(files[i].text), reporter));
    return KILN_OK;
}

static kiln_result convert(const char *config, const char *folder, kiln_arena *arena, const kiln_reporter *reporter) {
    const char *path = kiln_path_join(arena, folder, "kiln.yaml");
    if (kiln_file_stat(path).kind != KILN_FILE_MISSING)
        return fail_as_existing(path, reporter);
    kiln_buffer yaml = {0};
    kiln_result result = kiln_shadermake_convert(config, folder, reporter, &yaml);
    if (!result)
        result = create_file(path, kiln_buffer_span(&yaml), reporter);
    kiln_buffer_free(&yaml);
    return result;
}

static kiln_exit run(kiln_arguments *arguments) {
    const char *folder = arguments->operands.count ? arguments->operands.items[0] : ".";
    if (!*folder)
        return kiln_usage_error(arguments, "the folder's name is empty");
    kiln_reporter reporter = kiln_stderr_reporter();
    const char *config = kiln_option_value(arguments, "--from");
    if (config ? convert(config, folder, &arguments->arena, &reporter)
               : create_files(folder, &arguments->arena, &reporter))
        return KILN_EXIT_FAILED;
    kiln_buffer next = {0};
    kiln_buffer_add_text(&next, "Next: kiln build");
    if (arguments->operands.count)
        kiln_add_shell_word(&next, folder);
    puts(next.data);
    kiln_buffer_free(&next);
    return KILN_EXIT_DONE;
}

static const kiln_option options[] = {
    {"--from", NULL, "FILE.cfg", "Convert a ShaderMake config instead"},
    {0},
};

const kiln_command kiln_init_command = {
    .name = "init",
    .operands = "[DIR]",
    .most_operands = 1,
    .summary = "Start a project with one shader",
    .examples = "  kiln init demo && kiln build demo\n"
                "  kiln init --from shaders/Shaders.cfg\n",
    .options = {options},
    .run = run,
};
