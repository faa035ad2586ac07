/* Recordings of a scene's pipelines. A file names permutations as the given source does, so that `kiln build` can use
 * it; the scene names them as router.h says. */
#include "render/scene/pipelines.h"
#include "render/scene/router.h"

#include "core/text.h"
#include "system/file.h"
#include "system/path.h"

/* Whether this scene could draw with it. Others would be made in vain, and reported as missing. */
static bool is_of_scene(const kiln_scene *scene, pipeline_description description, const char *name) {
    if (description.kind == OWN_PIPELINE)
        return false;
    if (description.kind == POST_PIPELINE)
        return scene->desc.post_process && kiln_text_equal(name, scene->desc.post_process);
    for (size_t i = 0; i < scene->meshes->model->material_count; i++)
        if (scene->meshes->materials[i].map && kiln_text_equal(scene->meshes->materials[i].name, name))
            return true;
    return false;
}

static kiln_result rename_all(kiln_scene *scene, kiln_recording *from, kiln_recording *to, bool is_outwards) {
    kiln_result result = KILN_OK;
    kiln_arena arena = {0};
    const kiln_recorded *item;
    for (size_t i = 0; !result && (item = kiln_recording_get(from, i)); i++) {
        pipeline_description description;
        if (!kiln_read_description(item->state, &description))
            continue;
        bool is_lit = true;
        const char *material = item->state->stages[0].name;
        material = is_outwards ? kiln_router_outer_name(scene->router, material, &arena, &is_lit)
                               : kiln_router_inner_name(scene->router, material);
        if (is_outwards ? kiln_starts_with(material, OWN_PREFIX) : !is_of_scene(scene, description, material))
            continue;
        pipeline_name name;
        kiln_name_pipeline(&name, description, material, is_lit);
        result = kiln_recording_add(to, &name.state, false, item->runs, item->first_tick);
    }
    kiln_arena_free(&arena);
    return result;
}

/* Unlike the recording's own writer, this makes the folder and clears away what a killed run left. */
static kiln_result write_file(void *user, const char *path, const void *bytes, size_t size) {
    const kiln_scene *scene = user;
    int error = kiln_file_write(path, (kiln_span){bytes, size}, KILN_SURVIVE_POWER_LOSS);
    return error ? KILN_FAIL(scene->desc.reporter, KILN_ERROR_IO, "recording.write", KILN_IN_FILE(path), "%s",
                             kiln_os_error_text(error))
                 : KILN_OK;
}

static kiln_result create(const kiln_scene *scene, kiln_recording **out) {
    kiln_recording_desc desc = {.reporter = *scene->desc.reporter, .writer = {write_file, (void *)scene}};
    return kiln_recording_create(&desc, out);
}

kiln_result kiln_scene_start_precache(kiln_scene *scene, const char *path) {
    kiln_recording *file = NULL, *ours = NULL;
    KILN_TRY(create(scene, &file));
    kiln_result result = create(scene, &ours);
    if (!result)
        result = kiln_recording_load(file, path);
    if (!result)
        result = rename_all(scene, file, ours, false);
    if (!result)
        result = kiln_live_start_precache(
            scene->live,
            KILN_DESC(kiln_live_precache_desc, .recording = ours, .description_format = SCENE_DESCRIPTION_FORMAT),
            &scene->precache);
    kiln_recording_destroy(file);
    kiln_recording_destroy(ours);
    return result;
}

/* By writing beside it, so that a run which fails leaves no empty recording. */
static kiln_result check_writable(const char *path, const kiln_reporter *reporter) {
    kiln_arena arena = {0};
    const char *real = kiln_path_real(&arena, path);
    const char *probe =
        kiln_path_join(&arena, kiln_path_folder(&arena, real ? real : path), KILN_TEMPORARY_PREFIX "probe");
    int error = kiln_file_write(probe, kiln_span_of(""), KILN_SURVIVE_KILL);
    kiln_file_remove(probe);
    kiln_arena_free(&arena);
    return error ? KILN_FAIL(reporter, KILN_ERROR_IO, "recording.write", KILN_IN_FILE(path), "cannot write it: %s",
                             kiln_os_error_text(error))
                 : KILN_OK;
}

kiln_result kiln_scene_check_recording(const char *path, const kiln_reporter *reporter) {
    kiln_recording *file = NULL;
    KILN_TRY(kiln_recording_create(KILN_DESC(kiln_recording_desc, .reporter = *reporter), &file));
    kiln_result result = kiln_file_stat(path).kind == KILN_FILE_MISSING ? KILN_OK : kiln_recording_load(file, path);
    kiln_recording_destroy(file);
    return result ? result : check_writable(path, reporter);
}

static kiln_result add_item(kiln_recording *to, const kiln_recorded *item) {
    return kiln_recording_add(to, item->state, item->shader_only, item->runs, item->first_tick);
}

/* Adds to `fresh` the items of `used` that `saved` lacks, and to `saved` as well. */
static kiln_result take_fresh(kiln_recording *used, kiln_recording *saved, kiln_recording *fresh) {
    const kiln_recorded *item;
    for (size_t i = 0; (item = kiln_recording_get(used, i)); i++) {
        size_t before = kiln_recording_count(saved);
        KILN_TRY(add_item(saved, item));
        if (kiln_recording_count(saved) > before)
            KILN_TRY(add_item(fresh, item));
    }
    return KILN_OK;
}

static kiln_result merge_into_file(kiln_scene *scene, kiln_recording *fresh, const char *path) {
    kiln_recording *file = NULL;
    KILN_TRY(create(scene, &file));
    kiln_result result = kiln_file_stat(path).kind == KILN_FILE_MISSING ? KILN_OK : kiln_recording_load(file, path);
    if (!result)
        result = rename_all(scene, fresh, file, true);
    if (!result)
        result = kiln_recording_save(file, path);
    kiln_recording_destroy(file);
    return result;
}

/* Each pipeline is merged once, so that it counts as one run however often the file is written. */
kiln_result kiln_scene_save_recording(kiln_scene *scene, const char *path, bool even_if_none) {
    if (!scene->recorded)
        KILN_TRY(create(scene, &scene->recorded));
    if (!scene->unrecorded)
        KILN_TRY(create(scene, &scene->unrecorded));
    kiln_recording *used = NULL;
    KILN_TRY(create(scene, &used));
    kiln_result result = kiln_live_get_recording(scene->live, used);
    if (!result)
        result = take_fresh(used, scene->recorded, scene->unrecorded);
    kiln_recording_destroy(used);
    if (result || (!even_if_none && !kiln_recording_count(scene->unrecorded)))
        return result;
    KILN_TRY(merge_into_file(scene, scene->unrecorded, path));
    kiln_recording_destroy(scene->unrecorded);
    scene->unrecorded = NULL;
    return KILN_OK;
}
