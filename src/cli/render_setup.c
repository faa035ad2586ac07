#include "cli/render_setup.h"

#include "cli/library_options.h"
#include "core/text.h"
#include "pipeline/editor/project_source.h"
#include "pipeline/material/builtin.h"
#include "system/path.h"

/* What the model is called in the project that compiles its materials. */
#define MODEL_COPY "model.gltf"

extern const kiln_embedded_file kiln_renderer_files[];

static const char *option(const kiln_render_setup *it, const char *name) {
    return kiln_option_value(it->arguments, name);
}

static void forward(void *user, const kiln_diagnostic *diagnostic) {
    kiln_render_setup *it = user;
    if (diagnostic->severity == KILN_SEVERITY_ERROR) {
        it->has_errors = true;
        it->has_findings |= kiln_text_equal(diagnostic->id, "gpu.validation");
    }
    kiln_mutex_lock(it->reporting);
    it->results.reporter.report(it->results.reporter.user, diagnostic);
    kiln_mutex_unlock(it->reporting);
}

static void give_model(void *user, kiln_span bytes) {
    const kiln_render_setup *it = user;
    kiln_project_source_set_file(it->scene.own.source, &(kiln_project_file){MODEL_COPY, bytes.data, bytes.size, NULL});
}

static void note_file(void *user, const char *path) {
    kiln_render_setup *it = user;
    kiln_mutex_lock(it->reporting);
    kiln_table_add(&it->named_files, kiln_span_of(path));
    kiln_mutex_unlock(it->reporting);
}

static void claim_inputs(kiln_render_setup *it, kiln_claims *claims) {
    kiln_table paths = {0};
    kiln_table_add(&paths, kiln_span_of(it->scene.model));
    kiln_project_source_add_paths(it->scene.given.source, &paths);
    kiln_mutex_lock(it->reporting);
    for (size_t i = 0; i < it->named_files.count; i++)
        kiln_table_add(&paths, it->named_files.entries[i].key);
    kiln_mutex_unlock(it->reporting);
    for (size_t i = 0; i < paths.count; i++)
        if (kiln_file_stat(paths.entries[i].key.data).kind == KILN_FILE_REGULAR)
            kiln_claims_add(claims, paths.entries[i].key.data, false);
    kiln_table_free(&paths);
    if (option(it, "--library"))
        kiln_claim_library(claims, option(it, "--library"));
    if (!kiln_has_option(it->arguments, "--precache"))
        return;
    /* Recording into it keeps all that it has. */
    const char *precache = option(it, "--precache"), *record = option(it, "--record");
    if (precache && !(record && kiln_file_is_same(precache, record)))
        kiln_claims_add(claims, precache, false);
}

kiln_result kiln_render_check_outputs(kiln_render_setup *it) {
    kiln_claims claims = {0};
    claim_inputs(it, &claims);
    kiln_result result = KILN_OK;
    for (size_t i = 0; it->outputs[i] && !result; i++)
        result = kiln_claim_named_output(&claims, option(it, it->outputs[i]), KILN_OUTPUT_DATA, &it->reporter);
    kiln_claims_free(&claims);
    return result;
}

/* A hash proves what was pushed, and not that it is harmless. */
static void confine(kiln_render_setup *it) {
    if (!it->asset.tree || option(it, "--trust"))
        return;
    it->scene.model_confined_to = it->asset.tree;
    if (option(it, "--project") || option(it, "--library"))
        return;
    const char *textures = option(it, "--textures");
    it->scene.textures_confined_to = textures ? kiln_path_future(&it->arguments->arena, textures) : it->asset.tree;
}

static kiln_result open_own_source(kiln_render_setup *it) {
    KILN_ARRAY(kiln_project_file) files = {0};
    for (const kiln_embedded_file *file = kiln_renderer_files; file->name; file++) {
        const char *more = kiln_text_equal(file->name, "kiln.yaml") ? "  - " MODEL_COPY "\n" : "";
        KILN_PUSH(files,
                  (kiln_project_file){.name = file->name,
                                      .bytes = kiln_arena_format(&it->arguments->arena, "%s%s", file->text, more)});
    }
    it->scene.own.model_name = MODEL_COPY;
    kiln_result result =
        kiln_project_source_create(it->builder,
                                   KILN_DESC(kiln_project_source_desc, .files = files.items, .file_count = files.count,
                                             .no_watch = true, .reporter = it->reporter),
                                   &it->scene.own.source);
    free(files.items);
    return result;
}

static const char *normal(kiln_arena *arena, const char *path) {
    return kiln_path_normal(arena, kiln_path_absolute(arena, path));
}

static kiln_result open_project(kiln_render_setup *it, const char *project, bool follows) {
    kiln_arena *arena = &it->arguments->arena;
    const char *folder = kiln_file_stat(project).kind == KILN_FILE_FOLDER ? project : kiln_path_folder(arena, project);
    const char *real_folder = kiln_path_real(arena, folder),
               *model_folder = kiln_path_real(arena, kiln_path_folder(arena, it->scene.model));
    const char *name = kiln_path_relative(arena, normal(arena, folder), normal(arena, it->scene.model));
    /* One of the two paths may have come through a link. */
    if (kiln_starts_with(name, "../") && real_folder && model_folder)
        name = kiln_path_relative(arena, real_folder, kiln_path_join(arena, model_folder, kiln_path_name(name)));
    it->scene.given.model_name = name;
    it->scene.texture_folder = folder;
    return kiln_project_source_create(
        it->builder,
        KILN_DESC(kiln_project_source_desc, .project = project, .target = option(it, "--target"),
                  .settings = it->selection.settings, .setting_count = it->selection.setting_count,
                  .no_watch = !follows, .confined_to = option(it, "--project") ? NULL : it->scene.model_confined_to,
                  .reporter = it->reporter),
        &it->scene.given.source);
}

/* The path under which the library was built from a model with this file name; by preference, one that ends ours. */
static const char *name_in_library(kiln_render_setup *it, const kiln_library *library) {
    kiln_arena *arena = &it->arguments->arena;
    const char *file = kiln_arena_format(arena, "/%s/", kiln_path_name(it->scene.model)),
               *whole = normal(arena, it->scene.model), *found = NULL;
    const kiln_library_entry *entry;
    for (uint32_t i = 0; (entry = kiln_library_get_entry(library, i)); i++) {
        char *own = kiln_arena_format(arena, "/%s", entry->name), *at = strstr(own, file);
        if (at)
            at[strlen(file) - 1] = '\0';
        if (at && (!found || kiln_ends_with(whole, own)))
            found = own + 1;
    }
    return found ? found : kiln_path_normal(arena, it->scene.model);
}

static kiln_result open_library(kiln_render_setup *it) {
    kiln_library_desc desc = {
        .path = option(it, "--library"), .target = option(it, "--target"), .reporter = it->reporter};
    kiln_library *library;
    KILN_TRY(kiln_library_open(&desc, &library));
    it->scene.given.model_name = name_in_library(it, library);
    kiln_library_close(library);
    kiln_result result = kiln_library_source_create(&desc, &it->library);
    it->scene.given.source = result ? NULL : &it->library;
    return result;
}

static kiln_result open_given_source(kiln_render_setup *it, bool follows) {
    const char *project = option(it, "--project");
    if (option(it, "--library")) {
        it->scene.expects_given = "library";
        return open_library(it);
    }
    it->scene.expects_given = project ? "project" : NULL;
    project = project ? project : it->asset.project;
    /* A root hash looks the same from any folder. */
    if (!project && follows && !it->asset.workspace.path && kiln_file_stat("kiln.yaml").kind)
        project = ".";
    if (!project && option(it, "--post"))
        return KILN_FAIL(&it->reporter, KILN_ERROR_NOT_FOUND, "render.material", KILN_NOWHERE,
                         "--post needs a project, and none was pushed with this model");
    return project ? open_project(it, project, follows) : KILN_OK;
}

static kiln_result open_parts(kiln_render_setup *it, bool follows) {
    KILN_TRY(kiln_store_open(it->builder_desc.cache, it->builder_desc.cache_limit, &it->reporter, &it->scene.store));
    KILN_TRY(kiln_builder_create(&it->builder_desc, &it->builder));
    KILN_TRY(open_own_source(it));
    KILN_TRY(open_given_source(it, follows));
    KILN_TRY(kiln_render_check_outputs(it));
    return kiln_gpu_create(KILN_DESC(kiln_gpu_desc, .reporter = it->reporter), &it->scene.gpu);
}

kiln_result kiln_render_begin(kiln_render_setup *it, bool follows) {
    kiln_results_begin(&it->results, it->arguments);
    it->reporting = kiln_mutex_create();
    it->reporter = it->builder_desc.reporter = (kiln_reporter){forward, it};
    kiln_result result =
        kiln_asset_source_open(it->arguments, it->arguments->operands.items[0], &it->reporter, &it->asset);
    it->scene = (kiln_scene_desc){.model = it->asset.model,
                                  .post_process = option(it, "--post"),
                                  .texture_folder = ".",
                                  .model_loaded = give_model,
                                  .file_named = note_file,
                                  .user = it,
                                  .reporter = &it->reporter};
    confine(it);
    if (!result)
        result = open_parts(it, follows);
    if (option(it, "--textures"))
        it->scene.texture_folder = option(it, "--textures");
    it->devices.gpu = it->graph.gpu = it->scene.gpu;
    it->devices.store = it->scene.store;
    it->graph.label = result ? NULL : kiln_path_name(it->scene.model);
    return result;
}

kiln_result kiln_render_end(kiln_render_setup *it, kiln_result result) {
    const kiln_live_source *sources[] = {it->scene.own.source, it->scene.given.source};
    uint64_t compiled = 0;
    for (size_t i = 0; i < KILN_COUNT(sources) && sources[i]; i++) {
        kiln_build_stats stats = {0};
        if (sources[i] != &it->library)
            kiln_project_source_get_stats(sources[i], &stats);
        compiled += stats.compiled;
        sources[i]->destroy(sources[i]->user);
    }
    if (it->results.object)
        kiln_json_set_number(it->results.object, "compiled", compiled);
    kiln_gpu_destroy(it->scene.gpu);
    kiln_builder_destroy(it->builder);
    if (it->scene.store) {
        kiln_store_flush(it->scene.store, &it->reporter);
        kiln_store_close(it->scene.store);
    }
    kiln_asset_source_close(&it->asset);
    kiln_table_free(&it->named_files);
    kiln_mutex_destroy(it->reporting);
    return !result && it->has_findings ? KILN_ERROR_ARGUMENT : result;
}
