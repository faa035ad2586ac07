/* A material's constants, textures and samplers, as shader argument 2. */
#include "render/scene/parts.h"

#include "core/text.h"
#include "system/file.h"
#include "system/path.h"

kiln_gpu_texture kiln_scene_flat_texture(kiln_scene *scene, kiln_gpu_shape shape, const uint8_t color[4]) {
    uint8_t faces[6][4];
    for (int i = 0; i < 6; i++)
        memcpy(faces[i], color, 4);
    kiln_gpu_texture texture = {0};
    LOAD(scene, texture, &texture,
         KILN_DESC(kiln_gpu_texture_desc, .label = "flat", .format = KILN_GPU_FORMAT_RGBA8, .shape = shape, .width = 1,
                   .height = 1, .usage = KILN_GPU_STATE_SHADER_READ, .data = faces,
                   .data_size = shape == KILN_GPU_SHAPE_CUBE ? 24 : 4));
    return texture;
}

/* A glTF material is called FILE/NAME, and its paths are those that FILE gives its images. */
static size_t find_model_image(kiln_model *model, const char *material, const char *path) {
    kiln_gltf as_built = model->gltf;
    char *file = kiln_arena_text(&model->arena, material);
    as_built.path = file;
    for (char *slash; (slash = strrchr(file, '/'));) {
        *slash = '\0';
        bool is_model = kiln_ends_with(file, ".glb") || kiln_ends_with(file, ".gltf");
        for (size_t i = 0; is_model && i < json_array_size(json_object_get(as_built.json, "images")); i++)
            if (kiln_text_equal(kiln_gltf_image_path(&as_built, i, &model->arena), path))
                return i;
    }
    return SIZE_MAX;
}

/* Leaves the image empty, with a warning, if a project's texture cannot be read. */
static kiln_result read_image(kiln_scene *scene, const char *material, const char *name, kiln_image *image) {
    kiln_model *model = scene->desc.model;
    size_t index = find_model_image(model, material, name);
    if (index != SIZE_MAX)
        return kiln_model_image(model, index, image);
    const char *path = kiln_path_join(&model->arena, scene->desc.texture_folder, name);
    kiln_buffer bytes = {0};
    int error = kiln_file_read(path, &bytes, NULL);
    if (error)
        kiln_report(scene->desc.reporter, KILN_SEVERITY_WARNING, "render.texture", KILN_IN_FILE(path),
                    "cannot read it, so '%s' is drawn without it: %s", material, kiln_os_error_text(error));
    kiln_result result =
        error ? KILN_OK : kiln_image_decode(kiln_buffer_span(&bytes), path, scene->desc.reporter, image);
    kiln_buffer_free(&bytes);
    return result;
}

static kiln_gpu_texture load_texture(kiln_scene *scene, const char *material, const kiln_material_texture *wanted) {
    static const uint8_t fallbacks[][4] = {{255, 255, 255, 255}, {0, 0, 0, 255}, {128, 128, 255, 255}};
    scene_image loaded = {wanted->path, wanted->srgb, {0}};
    for (size_t i = 0; !wanted->is_cube && i < scene->images.count; i++)
        if (scene->images.items[i].srgb == loaded.srgb && kiln_text_equal(scene->images.items[i].path, loaded.path))
            return scene->images.items[i].texture;
    kiln_image image = {0};
    if (*wanted->path && wanted->is_cube)
        kiln_report(scene->desc.reporter, KILN_SEVERITY_WARNING, "render.texture", KILN_IN_FILE(wanted->path),
                    "cube maps are not read, so '%s' is drawn without it", material);
    else if (*wanted->path && !scene->failure)
        scene->failure = read_image(scene, material, wanted->path, &image);
    if (!image.texels)
        return kiln_scene_flat_texture(scene, wanted->is_cube ? KILN_GPU_SHAPE_CUBE : KILN_GPU_SHAPE_2D,
                                       fallbacks[wanted->fallback]);
    kiln_image_add_mips(&image, wanted->srgb);
    LOAD(scene, texture, &loaded.texture,
         KILN_DESC(kiln_gpu_texture_desc, .label = wanted->path,
                   .format = wanted->srgb ? KILN_GPU_FORMAT_RGBA8_SRGB : KILN_GPU_FORMAT_RGBA8, .width = image.width,
                   .height = image.height, .mips = image.mips, .usage = KILN_GPU_STATE_SHADER_READ,
                   .data = image.texels, .data_size = image.size));
    free(image.texels);
    KILN_PUSH(scene->images, loaded);
    return loaded.texture;
}

void kiln_scene_load_material(kiln_scene *scene, kiln_scene_material source, kiln_material_domain domain,
                              scene_material *out) {
    const kiln_library_entry *entry;
    out->source = source;
    if (scene->failure || (scene->failure = kiln_library_find_entry(
                               source.library, KILN_DESC(kiln_shader_query, .name = source.name), &entry)))
        return;
    if (entry->data)
        scene->failure = kiln_material_read(KILN_DESC(kiln_material_desc, .data = entry->data, .size = entry->data_size,
                                                      .reporter = *scene->desc.reporter),
                                            &out->data);
    const kiln_material *data = out->data;
    if (!scene->failure && (!data || data->domain != domain))
        scene->failure = KILN_FAIL(scene->desc.reporter, KILN_ERROR_INPUT, "render.material", KILN_NOWHERE,
                                   "'%s' is not a %s material", source.name, domain ? "post-process" : "surface");
    if (scene->failure || !data)
        return;
    out->layout = (kiln_gpu_layout){data->constant_size, data->texture_count * 2, out->slots};
    for (uint32_t i = 0; i < data->texture_count; i++) {
        const kiln_material_texture *it = &data->textures[i];
        kiln_gpu_filter filter = it->nearest ? KILN_GPU_FILTER_NEAREST : KILN_GPU_FILTER_LINEAR;
        out->slots[i * 2] = (kiln_gpu_slot){KILN_GPU_SLOT_TEXTURE, i, 0};
        out->slots[i * 2 + 1] = (kiln_gpu_slot){KILN_GPU_SLOT_SAMPLER, i, 0};
        out->views[i * 2].texture = load_texture(scene, source.name, it);
        LOAD(scene, sampler, &out->views[i * 2 + 1].sampler,
             KILN_DESC(kiln_gpu_sampler_desc, .minify = filter, .magnify = filter,
                       .wrap = {(kiln_gpu_wrap)it->wrap[0], (kiln_gpu_wrap)it->wrap[1]}));
    }
    if (data->constant_size)
        out->argument.constants =
            kiln_scene_buffer(scene, source.name, KILN_GPU_STATE_CONSTANTS, data->constants, data->constant_size);
    if (data->texture_count)
        LOAD(scene, views, &out->argument.views,
             KILN_DESC(kiln_gpu_views_desc, .label = source.name, .layout = out->layout, .views = out->views,
                       .view_count = out->layout.slot_count));
}
