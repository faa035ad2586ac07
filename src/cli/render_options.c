/* The options of `kiln render` and `kiln view`. */
#include "cli/render_setup.h"

#include "cli/project_options.h"
#include "core/text.h"

enum {
    LONGEST_SIDE = 8192
};

const kiln_option kiln_scene_options[] = {
    {"--size", NULL, "WxH", "In pixels (default 1280x720)"},
    {"--view", NULL, "YAW,PITCH", "Where the camera stands, in degrees (default 25,20)"},
    {"--zoom", NULL, "FACTOR", "Above 1, nearer than where the model fills the picture"},
    {"--time", NULL, "SECONDS", "For materials, and for the model's first animation"},
    {"--project", NULL, "PROJECT", "Compile materials from it, by the names that the model gives them"},
    {"--library", NULL, "LIB", "Or take them from this library"},
    {"--trust", NULL, NULL, "Let what came by a root hash run any program, and read any of your files"},
    {"--target", NULL, "NAME", "Needed when it has several"},
    {"--set", NULL, "KEY=VALUE", "Override one of the project's `settings`; may be repeated"},
    {"--post", NULL, "NAME", "Its post-process material that maps tones"},
    {"--textures", NULL, "DIR", "Where the paths of its textures start (default: the project's folder, or here)"},
    {"--samples", NULL, "1|4", "For each pixel (default 4, but 1 in a viewer on a software device)"},
    {"--depth-prepass", NULL, NULL, "Draw depth before the base pass"},
    {"--shadows", NULL, "HOW", "map (the default) or rays"},
    {"--occlusion", NULL, "HOW", "Ambient occlusion: off (the default), screen or rays"},
    {"--backend", NULL, "NAME", "vulkan (the default), mock, proxy:HOST:PORT, or a plug-in; repeat it to mix them"},
    {"--devices", NULL, "N", "Cut the picture into this many strips"},
    {"--weights", NULL, "A,B,...", "The strips' relative widths"},
    {"--no-aliasing", NULL, NULL, "Give each transient memory of its own"},
    {"--validate", NULL, NULL, "Fail on any finding of the API's debug layers"},
    {0},
};

static const char *option(const kiln_render_setup *it, const char *name) {
    return kiln_option_value(it->arguments, name);
}

/* Exactly `count` numbers between `least` and `most`, if the option was given. */
static bool read_numbers(const kiln_render_setup *it, const char *name, char between, uint32_t count, float least,
                         float most, float *out) {
    const char *text = option(it, name);
    for (uint32_t i = 0; text && i < count; i++) {
        char *end;
        out[i] = strtof(text, &end);
        if (end == text || *end != (i + 1 < count ? between : '\0') || !(out[i] >= least && out[i] <= most)) {
            const char *how =
                count > 1 ? kiln_arena_format(&it->arguments->arena, ", joined by '%c'", between) : " only";
            kiln_usage_error(it->arguments, "%s takes %u number%s from %g to %g%s, not '%s'", name, count,
                             kiln_plural(count), (double)least, (double)most, how, option(it, name));
            return false;
        }
        text = end + 1;
    }
    return true;
}

/* The place of the option's value among `names`, which a null ends; the first if it was not given. */
static bool read_choice(const kiln_render_setup *it, const char *name, const char *const *names, uint32_t *out) {
    const char *value = option(it, name);
    for (*out = 0; names[*out]; ++*out)
        if (!value || kiln_text_equal(names[*out], value))
            return true;
    const char *all = names[0];
    for (size_t i = 1; names[i]; i++)
        all = kiln_arena_format(&it->arguments->arena, "%s%s%s", all, names[i + 1] ? ", " : " or ", names[i]);
    kiln_usage_error(it->arguments, "%s takes %s, not '%s'", name, all, value);
    return false;
}

static bool is_same_file(const char *one, const char *other) {
    return one && other && kiln_file_stat(one).kind != KILN_FILE_SPECIAL && kiln_file_is_same(one, other);
}

static bool check_outputs(const kiln_render_setup *it, const char *const *outputs) {
    for (size_t i = 0; outputs[i]; i++)
        for (size_t other = 0; other <= i; other++) {
            const char *path = other < i ? option(it, outputs[other]) : it->arguments->operands.items[0];
            if (is_same_file(option(it, outputs[i]), path)) {
                kiln_usage_error(it->arguments, "%s and %s must be different files",
                                 other < i ? outputs[other] : "the model", outputs[i]);
                return false;
            }
        }
    return true;
}

static bool read_view(kiln_render_setup *it) {
    float size[] = {1280, 720}, angles[] = {25, 20}, zoom = 1, time = -1;
    if (!read_numbers(it, "--size", 'x', 2, 1, LONGEST_SIDE, size) ||
        !read_numbers(it, "--view", ',', 2, -360, 360, angles) ||
        !read_numbers(it, "--zoom", 0, 1, 0.01f, 100, &zoom) || !read_numbers(it, "--time", 0, 1, 0, 1e6f, &time))
        return false;
    uint32_t shadows, occlusion;
    if (!read_choice(it, "--shadows", kiln_scene_shadows_names, &shadows) ||
        !read_choice(it, "--occlusion", kiln_scene_occlusion_names, &occlusion))
        return false;
    if (floorf(size[0]) != size[0] || floorf(size[1]) != size[1]) {
        kiln_usage_error(it->arguments, "--size takes whole pixels, not '%s'", option(it, "--size"));
        return false;
    }
    const char *samples = option(it, "--samples");
    if (samples && !kiln_text_equal(samples, "1") && !kiln_text_equal(samples, "4")) {
        kiln_usage_error(it->arguments, "--samples takes 1 or 4, not '%s'", samples);
        return false;
    }
    it->view = (kiln_scene_view){.width = (uint32_t)size[0],
                                 .height = (uint32_t)size[1],
                                 .yaw = angles[0],
                                 .pitch = glm_clamp(angles[1], -89.9f, 89.9f),
                                 .zoom = zoom,
                                 .time = fmaxf(time, 0),
                                 .pose_time = time,
                                 .shadows = (kiln_scene_shadows)shadows,
                                 .occlusion = (kiln_scene_occlusion)occlusion,
                                 .depth_prepass = option(it, "--depth-prepass")};
    if (samples)
        it->view.supersampling = *samples == '1' ? 1 : 2; /* Along each side. */
    return true;
}

static bool read_devices(kiln_render_setup *it) {
    size_t count;
    const char **names = kiln_option_values(it->arguments, "--backend", &count);
    it->devices = (kiln_devices_desc){.backends = {"vulkan"},
                                      .count = (uint32_t)KILN_MIN(KILN_MAX(count, 1), KILN_GRAPH_MAX_DEVICES),
                                      .validate = option(it, "--validate")};
    if (!kiln_option_number(it->arguments, "--devices", KILN_GRAPH_MAX_DEVICES, &it->devices.count) ||
        !read_numbers(it, "--weights", ',', it->devices.count, 0.001f, 1000, it->graph.weights))
        return false;
    if (it->devices.count < KILN_MAX(count, 1)) {
        kiln_usage_error(it->arguments, "there must be a device for each back end");
        return false;
    }
    for (size_t i = 0; i < count; i++)
        it->devices.backends[i] = names[i];
    it->graph.no_aliasing = option(it, "--no-aliasing");
    return true;
}

bool kiln_render_read_options(kiln_render_setup *it, kiln_arguments *arguments, const char *const *outputs) {
    *it = (kiln_render_setup){.arguments = arguments, .outputs = outputs};
    if (!kiln_read_cache_options(arguments, &it->builder_desc) ||
        !kiln_read_farm_options(arguments, &it->builder_desc) ||
        !kiln_read_selection_options(arguments, &it->selection) || !read_view(it) || !read_devices(it) ||
        !check_outputs(it, outputs))
        return false;
    const char *fault = NULL;
    if (option(it, "--library") && (option(it, "--project") || option(it, "--set")))
        fault = "--library is already built, so it goes with neither --project nor --set";
    /* A root hash may bring a project, and so may the viewer's working folder. */
    bool may_have_project = kiln_operand_is_root(arguments->operands.items[0], &(kiln_digest){{0}}) ||
                            (kiln_text_equal(arguments->command->name, "view") && kiln_file_stat("kiln.yaml").kind);
    if ((option(it, "--post") || option(it, "--target") || option(it, "--set")) && !option(it, "--library") &&
        !option(it, "--project") && !may_have_project)
        fault = "--post, --target and --set need --project or --library";
    if (fault)
        kiln_usage_error(arguments, "%s", fault);
    return !fault;
}
