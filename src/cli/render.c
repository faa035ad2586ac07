/* Joins the pipeline and the renderer: finds or builds a model's materials, then draws it. */
#include "cli/output.h"
#include "cli/progress.h"
#include "cli/project_options.h"
#include "core/text.h"
#include "pipeline/material/builtin.h"
#include "render/scene/scene.h"
#include "system/host.h"
#include "system/path.h"
#include "system/thread.h"
#include "system/workspace.h"

#include <stdatomic.h>

/* What the model is called in the project that builds its materials. */
#define MODEL_COPY "model.gltf"

enum {
    LONGEST_SIDE = 8192
};

extern const kiln_embedded_file kiln_renderer_files[];

typedef struct job {
    kiln_arguments *arguments;
    kiln_results results;
    kiln_reporter reporter;
    kiln_mutex *reporting; /* The GPU layer reports from several threads. */
    atomic_bool has_errors;
    const char *path;
    kiln_buffer bytes;
    kiln_model model;
    kiln_builder_desc builder;
    kiln_workspace workspace;
    kiln_library *given, *built;
    kiln_scene_material *materials;
    kiln_graph_desc graph;
    kiln_scene_desc scene;
    kiln_scene_view view;
} job;

static const char *option(const job *it, const char *name) {
    return kiln_option_value(it->arguments, name);
}

/* The validation layers' findings fail no call, so errors are counted here. */
static void forward(void *user, const kiln_diagnostic *diagnostic) {
    job *it = user;
    if (diagnostic->severity == KILN_SEVERITY_ERROR)
        it->has_errors = true;
    kiln_mutex_lock(it->reporting);
    it->results.reporter.report(it->results.reporter.user, diagnostic);
    kiln_mutex_unlock(it->reporting);
}

static void forward_from_build(void *user, const kiln_diagnostic *diagnostic) {
    kiln_diagnostic ours = *diagnostic;
    if (ours.file && kiln_text_equal(kiln_path_name(ours.file), MODEL_COPY))
        ours.file = ((job *)user)->path;
    /* Opening the model has said so already. */
    if (!kiln_text_equal(ours.id, "gltf.extension"))
        forward(user, &ours);
}

static kiln_result check_file(job *it, const char *path, const char *verb, int error) {
    return error ? KILN_FAIL(&it->reporter, KILN_ERROR_IO, "render.file", KILN_IN_FILE(path), "cannot %s it: %s", verb,
                             kiln_os_error_text(error))
                 : KILN_OK;
}

static kiln_result write_file(job *it, const char *folder, const char *name, kiln_span bytes) {
    const char *path = kiln_path_join(&it->arguments->arena, folder, name);
    return check_file(it, path, "write", kiln_file_write(path, bytes, KILN_SURVIVE_KILL));
}

/* The library's material of that very name, or else the one that it built from a model with this file name. */
static const char *find_in_library(job *it, const char *name) {
    const char *tail = kiln_arena_format(&it->arguments->arena, "/%s/%s", kiln_path_name(it->path), name),
               *found = NULL;
    const char *whole =
        kiln_arena_format(&it->arguments->arena, "/%s/%s", kiln_path_absolute(&it->arguments->arena, it->path), name);
    const kiln_library_entry *entry;
    for (uint32_t i = 0; it->given && (entry = kiln_library_get_entry(it->given, i)); i++) {
        if (kiln_text_equal(entry->name, name))
            return entry->name;
        const char *own = kiln_arena_format(&it->arguments->arena, "/%s", entry->name);
        if (kiln_ends_with(own, tail) && (!found || kiln_ends_with(whole, own)))
            found = entry->name;
    }
    return found;
}

static kiln_result build(job *it, bool with_model) {
    kiln_arena *arena = &it->arguments->arena;
    const char *cache = it->builder.cache ? it->builder.cache : getenv("KILN_CACHE");
    cache = cache && *cache ? cache : kiln_user_cache_folder(arena);
    kiln_result result = check_file(it, cache, "work in", kiln_workspace_claim(cache ? cache : ".", &it->workspace));
    for (const kiln_embedded_file *file = kiln_renderer_files; file->name && !result; file++) {
        const char *more = with_model && kiln_text_equal(file->name, "kiln.yaml") ? "  - " MODEL_COPY "\n" : "";
        result = write_file(it, it->workspace.path, file->name,
                            kiln_span_of(kiln_arena_format(arena, "%s%s", file->text, more)));
    }
    if (!result && with_model)
        result = write_file(it, it->workspace.path, MODEL_COPY, kiln_buffer_span(&it->bytes));
    if (result)
        return result;
    kiln_progress_view view = kiln_progress_view_create();
    kiln_build_desc desc = {.project = it->workspace.path,
                            .output = kiln_path_join(arena, it->workspace.path, "library"),
                            .reporter = {forward_from_build, it},
                            .progress = kiln_progress_show,
                            .user = &view};
    kiln_builder *builder = NULL;
    kiln_build_stats stats = {0};
    it->builder.reporter = it->reporter;
    result = kiln_builder_create(&it->builder, &builder);
    if (!result)
        result = kiln_build_project(builder, &desc, &stats);
    kiln_builder_destroy(builder);
    kiln_progress_clear(&view);
    if (it->results.object)
        kiln_json_set_number(it->results.object, "compiled", stats.compiled);
    return result ? result
                  : kiln_library_open(KILN_DESC(kiln_library_desc, .path = desc.output, .reporter = it->reporter),
                                      &it->built);
}

static kiln_result find_materials(job *it) {
    kiln_arena *arena = &it->arguments->arena;
    kiln_library_desc library = {
        .path = option(it, "--library"), .target = option(it, "--target"), .reporter = it->reporter};
    kiln_result result = library.path ? kiln_library_open(&library, &it->given) : KILN_OK;
    bool lacks_some = false;
    it->scene.materials = it->materials = KILN_ARENA_NEW(arena, kiln_scene_material, it->model.material_count);
    for (size_t i = 0; !result && i < it->model.material_count; i++) {
        const char *name = it->model.materials[i].name + strlen(it->path) + 1, *found = find_in_library(it, name);
        it->materials[i] = (kiln_scene_material){found ? it->given : NULL,
                                                 found ? found : kiln_arena_format(arena, MODEL_COPY "/%s", name)};
        if (found || !it->model.materials[i].factories)
            continue;
        lacks_some = true;
        if (it->given)
            kiln_report(&it->reporter, KILN_SEVERITY_WARNING, "render.material", KILN_IN_FILE(it->path),
                        "the library has no material '%s', so the model's own is used", name);
    }
    result = result ? result : build(it, lacks_some);
    for (size_t i = 0; i < it->model.material_count; i++)
        it->materials[i].library = it->materials[i].library ? it->materials[i].library : it->built;
    it->scene.shaders = it->built;
    it->scene.post_process = option(it, "--post") ? (kiln_scene_material){it->given, option(it, "--post")}
                                                  : (kiln_scene_material){it->built, "tone_map"};
    return result;
}

/* Devices take the back ends in turn. Each takes a GPU of its own while there is one, and then they share. */
static kiln_result open_devices(job *it) {
    size_t count;
    const char **names = kiln_option_values(it->arguments, "--backend", &count);
    kiln_gpu_backend *backends[KILN_GRAPH_MAX_DEVICES] = {0};
    kiln_result result = kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = it->reporter), &it->graph.gpu);
    uint32_t kinds = (uint32_t)KILN_MIN(KILN_MAX(count, 1), KILN_GRAPH_MAX_DEVICES);
    for (uint32_t i = 0; !result && i < it->scene.device_count; i++) {
        kiln_gpu_backend **backend = &backends[i % kinds];
        if (!*backend && (result = kiln_gpu_backend_load(
                              it->graph.gpu,
                              KILN_DESC(kiln_gpu_backend_desc,
                                        .name = !count                                 ? NULL
                                                : kiln_starts_with(names[i], "proxy:") ? "proxy"
                                                                                       : names[i],
                                        .options = count && kiln_starts_with(names[i], "proxy:") ? names[i] + 6 : NULL,
                                        .validate = option(it, "--validate")),
                              backend)))
            break;
        kiln_gpu_adapter_info best = {0}, own = {0};
        uint32_t adapter = i / kinds % kiln_gpu_adapter_count(*backend);
        kiln_gpu_adapter_describe(*backend, 0, &best);
        kiln_gpu_adapter_describe(*backend, adapter, &own);
        result = kiln_gpu_device_create(
            *backend, KILN_DESC(kiln_gpu_device_desc, .adapter = own.software == best.software ? adapter : 0),
            &it->graph.devices[i]);
    }
    it->scene.gpu = it->graph.gpu;
    return result;
}

static kiln_result save(job *it, kiln_graph *graph, kiln_graph_resource picture) {
    kiln_image image = {it->view.width, it->view.height, 1, NULL, (size_t)it->view.width * it->view.height * 4};
    image.texels = KILN_NEW(uint8_t, image.size);
    kiln_result result =
        kiln_gpu_read_texture(it->graph.devices[0], (kiln_gpu_region){.texture = {kiln_graph_exported(graph, picture)}},
                              KILN_GPU_STATE_COPY_SOURCE, image.texels, image.size);
    if (!result)
        result =
            it->has_errors ? KILN_ERROR_ARGUMENT : kiln_image_write_png(&image, option(it, "--output"), &it->reporter);
    free(image.texels);
    kiln_span page = {0};
    if (!result && it->graph.debug && !(result = kiln_graph_report(graph, &page.data, &page.size)))
        result = write_file(it, ".", option(it, "--graph-report"), page);
    return result;
}

static kiln_result draw(job *it) {
    kiln_scene *scene;
    kiln_graph *graph = NULL;
    kiln_result result = kiln_scene_create(&it->scene, &scene);
    if (!result && !(result = kiln_graph_create(&it->graph, &graph))) {
        kiln_graph_resource picture = kiln_scene_declare(scene, graph, &it->view);
        kiln_graph_export(graph, picture, KILN_GPU_STATE_COPY_SOURCE);
        result = kiln_graph_run(graph);
        result = result ? result : save(it, graph, picture);
    }
    kiln_graph_destroy(graph);
    kiln_scene_destroy(scene);
    return result;
}

/* Exactly `count` numbers between `least` and `most`, if the option was given. */
static bool read_numbers(const job *it, const char *name, char between, uint32_t count, float least, float most,
                         float *out) {
    const char *text = option(it, name);
    for (uint32_t i = 0; text && i < count; i++) {
        char *end;
        out[i] = strtof(text, &end);
        if (end == text || *end != (i + 1 < count ? between : '\0') || !(out[i] >= least && out[i] <= most)) {
            kiln_usage_error(it->arguments, "%s takes %u number%s from %g to %g%s%c%s, not '%s'", name, count,
                             kiln_plural(count), (double)least, (double)most, count > 1 ? ", joined by '" : "",
                             count > 1 ? between : ' ', count > 1 ? "'" : "only", option(it, name));
            return false;
        }
        text = end + 1;
    }
    return true;
}

static bool is_same_file(const job *it, const char *one, const char *other) {
    const char *paths[] = {one, other};
    kiln_arena *arena = &it->arguments->arena;
    for (int i = 0; one && other && i < 2; i++) {
        const char *real = kiln_path_real(arena, paths[i]);
        paths[i] = real ? real : kiln_path_normal(arena, kiln_path_absolute(arena, paths[i]));
    }
    return one && other && kiln_text_equal(paths[0], paths[1]);
}

static kiln_exit read_options(job *it, float *time) {
    float size[] = {1280, 720}, angles[] = {25, 20}, zoom = 1;
    size_t backends;
    kiln_option_values(it->arguments, "--backend", &backends);
    it->scene.device_count = (uint32_t)KILN_MIN(KILN_MAX(backends, 1), KILN_GRAPH_MAX_DEVICES);
    if (!kiln_read_cache_options(it->arguments, &it->builder) ||
        !kiln_option_number(it->arguments, "--devices", KILN_GRAPH_MAX_DEVICES, &it->scene.device_count) ||
        !read_numbers(it, "--size", 'x', 2, 1, LONGEST_SIDE, size) ||
        !read_numbers(it, "--view", ',', 2, -360, 360, angles) ||
        !read_numbers(it, "--zoom", 0, 1, 0.01f, 100, &zoom) || !read_numbers(it, "--time", 0, 1, 0, 1e6f, time) ||
        !read_numbers(it, "--weights", ',', it->scene.device_count, 0.001f, 1000, it->graph.weights))
        return KILN_EXIT_USAGE;
    if (!option(it, "--output"))
        return kiln_usage_error(it->arguments, "say where the picture goes, with -o FILE.png");
    const char *output = option(it, "--output"), *report = option(it, "--graph-report");
    if (is_same_file(it, output, it->path) || is_same_file(it, report, it->path) || is_same_file(it, report, output))
        return kiln_usage_error(it->arguments, "the model, --output and --graph-report must be different files");
    if (floorf(size[0]) != size[0] || floorf(size[1]) != size[1])
        return kiln_usage_error(it->arguments, "--size takes whole pixels, not '%s'", option(it, "--size"));
    if (it->scene.device_count < KILN_MAX(backends, 1))
        return kiln_usage_error(it->arguments, "there must be a device for each back end");
    if ((option(it, "--post") || option(it, "--target")) && !option(it, "--library"))
        return kiln_usage_error(it->arguments, "--post and --target need --library");
    it->view = (kiln_scene_view){
        (uint32_t)size[0], (uint32_t)size[1], angles[0], glm_clamp(angles[1], -89.9f, 89.9f), zoom, fmaxf(*time, 0)};
    it->graph.label = kiln_path_name(it->path);
    it->graph.debug = option(it, "--graph-report");
    it->graph.no_aliasing = option(it, "--no-aliasing");
    it->scene.depth_prepass = option(it, "--depth-prepass");
    it->scene.texture_folder = option(it, "--textures") ? option(it, "--textures") : ".";
    return KILN_EXIT_DONE;
}

static kiln_exit run(kiln_arguments *arguments) {
    job it = {.arguments = arguments,
              .path = arguments->operands.items[0],
              .reporter = {forward, &it},
              .scene = {.devices = it.graph.devices, .model = &it.model, .reporter = &it.reporter}};
    float time = -1;
    if (read_options(&it, &time))
        return KILN_EXIT_USAGE;
    kiln_results_begin(&it.results, arguments);
    it.reporting = kiln_mutex_create();
    kiln_result result = check_file(&it, it.path, "read", kiln_file_read(it.path, &it.bytes, NULL));
    result = result ? result : kiln_model_open(kiln_buffer_span(&it.bytes), it.path, time, &it.reporter, &it.model);
    result = result ? result : open_devices(&it);
    result = result ? result : find_materials(&it);
    result = result ? result : draw(&it);
    kiln_gpu_destroy(it.graph.gpu);
    if (!result && it.has_errors)
        result = KILN_ERROR_ARGUMENT;
    if (!result && it.results.object)
        kiln_json_set_number(it.results.object, "draws", it.model.draws.count);
    else if (!result)
        printf("%s: %ux%u, %zu draw%s on %u device%s\n", option(&it, "--output"), it.view.width, it.view.height,
               it.model.draws.count, kiln_plural(it.model.draws.count), it.scene.device_count,
               kiln_plural(it.scene.device_count));
    kiln_library_close(it.given);
    kiln_library_close(it.built);
    kiln_workspace_release(&it.workspace);
    kiln_model_close(&it.model);
    kiln_buffer_free(&it.bytes);
    kiln_mutex_destroy(it.reporting);
    return kiln_results_end(&it.results, result);
}

static const kiln_option options[] = {
    {"--output", "-o", "FILE", "Where the PNG goes"},
    {"--size", NULL, "WxH", "In pixels (default 1280x720)"},
    {"--view", NULL, "YAW,PITCH", "Where the camera stands, in degrees (default 25,20)"},
    {"--zoom", NULL, "FACTOR", "Above 1, nearer than where the model fills the picture"},
    {"--time", NULL, "SECONDS", "For materials, and for the model's first animation"},
    {"--library", NULL, "LIB", "Take materials from it, by the names that the model gives them"},
    {"--target", NULL, "NAME", "Needed when the library has several"},
    {"--post", NULL, "NAME", "The library's post-process material that maps tones"},
    {"--textures", NULL, "DIR", "Where the paths of the library's textures start"},
    {"--depth-prepass", NULL, NULL, "Draw depth before the base pass"},
    {"--backend", NULL, "NAME", "vulkan (the default), mock, or a plug-in; repeat it to mix them"},
    {"--devices", NULL, "N", "Cut the picture into this many strips"},
    {"--weights", NULL, "A,B,...", "The strips' relative widths"},
    {"--no-aliasing", NULL, NULL, "Give each transient memory of its own"},
    {"--validate", NULL, NULL, "Fail on any finding of the API's debug layers"},
    {"--graph-report", NULL, "FILE", "Write the render graph as an HTML page"},
    {0},
};

const kiln_command kiln_render_command = {
    .name = "render",
    .operands = "MODEL -o FILE.png",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Draw a glTF scene with Kiln's materials",
    .examples = "  kiln render fox.glb -o fox.png --time 1.5\n"
                "  kiln render level.gltf -o level.png --library build/shaders --devices 2 --graph-report graph.html\n",
    .options = {options, kiln_cache_options, kiln_json_option},
    .run = run,
};
