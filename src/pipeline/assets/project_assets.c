#include "pipeline/assets/project_assets.h"

#include "content/model/model.h"
#include "core/text.h"
#include "pipeline/build/request.h"
#include "pipeline/plan/chunk_settings.h"
#include "pipeline/plan/shader_maps.h"
#include "system/path.h"

typedef struct lister {
    kiln_plan plan;
    kiln_assets *assets;
    kiln_inputs *inputs;
    kiln_arena *arena;
    const char *root;
    kiln_table sources;   /* The normal paths of the files that planning read. */
    kiln_table units;     /* The address of a kiln_unit -> the kiln_asset_list that its user needs. */
    kiln_table compilers; /* The addresses of those that were added. */
    kiln_asset *user;     /* While parameters are visited. */
    kiln_result result;
} lister;

static const char *normal_path(lister *it, const char *written) {
    return kiln_path_normal(it->arena, kiln_path_join(it->arena, it->root, written));
}

static kiln_asset *add_file(lister *it, kiln_asset_kind kind, const char *written) {
    kiln_asset *asset = kiln_assets_find(it->assets, normal_path(it, written));
    if (asset && !kiln_path_is_absolute(written))
        return asset;
    kiln_buffer bytes = {0};
    int error = kiln_inputs_read(it->inputs, kiln_path_join(it->arena, it->root, written), &bytes);
    if (error && kind == KILN_ASSET_TEXTURE && kiln_os_error_is_missing(error))
        kiln_report(it->plan.reporter, KILN_SEVERITY_WARNING, "asset.texture", KILN_IN_FILE(written),
                    "there is no such file, so the tree lacks this texture");
    else if (error)
        it->result = KILN_FAIL(it->plan.reporter, KILN_ERROR_IO, "asset.read", KILN_IN_FILE(written),
                               "cannot read it: %s", kiln_os_error_text(error));
    asset = kiln_assets_add_file(it->assets, kind, it->root, written,
                                 error ? (kiln_span){0} : (kiln_span){kiln_buffer_text(&bytes), bytes.size});
    kiln_buffer_free(&bytes);
    return asset;
}

/* Null for what is built in or generated. */
static kiln_asset *add_source(lister *it, kiln_asset_kind kind, const char *written) {
    return kiln_table_find(&it->sources, kiln_span_of(normal_path(it, written))) ? add_file(it, kind, written) : NULL;
}

static const char *from_root(const lister *it, const char *path) {
    size_t length = it->root[1] ? strlen(it->root) : 0;
    return strncmp(path, it->root, length) == 0 && path[length] == '/' ? path + length + 1 : path;
}

static bool is_file(const kiln_input *input) {
    return input->present && !input->listed;
}

static void add_project_files(lister *it) {
    it->assets->project = add_file(it, KILN_ASSET_PROJECT, it->plan.place->file);
    for (size_t i = 0; i < it->plan.project_input_count; i++)
        kiln_assets_link(it->assets, it->assets->project,
                         add_file(it, KILN_ASSET_PROJECT, from_root(it, kiln_inputs_at(it->plan.inputs, i)->path)));
}

/* Without it, a build of a pulled project would put families in other chunks. There is none before the first build. */
static void add_layout(lister *it) {
    kiln_chunk_settings settings;
    if (kiln_chunk_settings_read(&it->plan, &settings))
        it->result = KILN_ERROR_INPUT;
    if (!it->result && settings.layout_path && kiln_file_stat(settings.layout_path).kind != KILN_FILE_MISSING)
        kiln_assets_link(it->assets, it->assets->project, add_file(it, KILN_ASSET_PROJECT, settings.layout_file));
    kiln_chunk_settings_free(&settings);
}

static void add_model(lister *it, const char *written) {
    const kiln_asset *known = kiln_assets_find(it->assets, normal_path(it, written));
    if (known && known->kind == KILN_ASSET_SCENE)
        return;
    kiln_model model;
    kiln_model_desc desc = {kiln_path_join(it->arena, it->root, written), .inputs = it->inputs,
                            .reporter = it->plan.reporter, .without_draws = true};
    if (kiln_model_load(&desc, &model) || !kiln_model_assets_at(&model, it->root, written, it->assets))
        it->result = KILN_ERROR_INPUT;
    kiln_model_close(&model);
}

static bool is_of_model(const kiln_project_material *material) {
    return !kiln_ends_with(material->where.file, KILN_MATERIAL_SUFFIX);
}

/* Null if there is no such material, or it is built in. */
static kiln_asset *material_named(lister *it, const char *name, bool must_be_listed) {
    const kiln_table_entry *entry =
        it->plan.maps ? kiln_table_find(&it->plan.maps->materials.by_name, kiln_span_of(name)) : NULL;
    const kiln_project_material *material = entry ? entry->pointer : NULL;
    if (!material || (must_be_listed && !material->is_listed))
        return NULL;
    if (!is_of_model(material))
        return add_source(it, KILN_ASSET_MATERIAL, material->where.file);
    /* A glTF material's own name may have dots and slashes. */
    return kiln_assets_find(it->assets, kiln_arena_format(it->arena, "%s%s", normal_path(it, material->where.file),
                                                          name + strlen(material->where.file)));
}

static void link_texture(lister *it, kiln_asset *user, const kiln_parameter_value *value) {
    if (user && value->texture.path && *value->texture.path)
        kiln_assets_link(it->assets, user, add_file(it, KILN_ASSET_TEXTURE, value->texture.path));
}

static void link_parameter(void *user, const kiln_bound_parameter *parameter) {
    lister *it = user;
    link_texture(it, it->user, &parameter->value);
    if (!parameter->function)
        return;
    const kiln_material_graph *graph = parameter->function->graph;
    kiln_asset *function = add_source(it, KILN_ASSET_FUNCTION, graph->path);
    kiln_assets_link(it->assets, it->user, function);
    for (uint32_t i = 0; i < graph->parameter_count; i++)
        if (graph->parameters[i].is_fixed)
            kiln_assets_link(
                it->assets, function,
                add_source(it, KILN_ASSET_FUNCTION, parameter->function->parameters[i]->function->graph->path));
}

static void add_materials(lister *it, const kiln_shader_maps *maps) {
    const kiln_table *all = &maps->materials.by_name;
    for (size_t i = 0; i < all->count && !it->result; i++)
        if (is_of_model(all->entries[i].pointer))
            add_model(it, ((const kiln_project_material *)all->entries[i].pointer)->where.file);
    for (size_t i = 0; i < all->count && !it->result; i++) {
        const kiln_project_material *material = all->entries[i].pointer;
        it->user = material_named(it, material->name, false);
        if (is_of_model(material)) {
            kiln_assets_link(it->assets, it->assets->project, add_source(it, KILN_ASSET_SCENE, material->where.file));
            kiln_assets_link(it->assets, it->user, material_named(it, "kiln/gltf", false));
        } else {
            kiln_assets_link(it->assets, it->assets->project, it->user);
            if (material->parent)
                kiln_assets_link(it->assets, it->user, material_named(it, material->parent->name, false));
            kiln_parameter_set_each(material->binding, link_parameter, it);
        }
    }
    /* Passes, factories, and the project's copies of built-in files. */
    for (size_t i = 0; i < maps->files.texts.count; i++) {
        const char *path = maps->files.texts.entries[i].key.data;
        if (kiln_ends_with(path, ".yaml") || kiln_ends_with(path, ".yml") || !kiln_starts_with(path, "kiln/"))
            kiln_assets_link(it->assets, it->assets->project, add_source(it, KILN_ASSET_PROJECT, path));
    }
}

/* The project's files that `file` includes, directly or through files that are built in or generated. */
static void find_included(const kiln_listing *listing, kiln_asset *const *own, uint32_t file, kiln_asset_list *found) {
    bool *seen = KILN_NEW(bool, listing->file_count);
    KILN_ARRAY(uint32_t) queue = {0};
    KILN_PUSH(queue, file);
    for (size_t next = 0; next < queue.count; next++) {
        const kiln_bundled_file *from = &listing->files[queue.items[next]];
        for (uint32_t i = 0; i < from->include_count; i++) {
            uint32_t to = from->includes[i].file;
            if (to == KILN_INCLUDE_FAILS || seen[to])
                continue;
            seen[to] = true;
            if (own[to])
                KILN_PUSH(*found, own[to]);
            else
                KILN_PUSH(queue, to);
        }
    }
    free(queue.items);
    free(seen);
}

static void link_all(lister *it, kiln_asset *user, const kiln_asset_list *needs) {
    for (size_t i = 0; i < needs->count; i++)
        kiln_assets_link(it->assets, user, needs->items[i]);
}

/* Adds a unit's files, and gives those that its user needs directly. */
static const kiln_asset_list *add_unit(lister *it, const kiln_recipe *recipe) {
    const kiln_unit *unit = recipe->unit;
    kiln_table_entry *entry = kiln_table_insert(&it->units, (kiln_span){(const char *)&unit, sizeof(void *)}, NULL);
    if (entry->pointer)
        return entry->pointer;
    kiln_asset_list *first = entry->pointer = KILN_ARENA_NEW(it->arena, kiln_asset_list, 1), found = {0};
    kiln_listing listing;
    kiln_listing_read(kiln_blob_span(unit->bundle->listing), it->arena, &listing);
    kiln_asset *source = recipe->map ? NULL : add_source(it, KILN_ASSET_SHADER, unit->bundle->source_name);
    kiln_asset **own = KILN_ARENA_NEW(it->arena, kiln_asset *, listing.file_count);
    for (uint32_t i = recipe->map != NULL; i < listing.file_count; i++)
        own[i] = add_source(it, KILN_ASSET_INCLUDE, listing.files[i].name);
    for (uint32_t i = 0; i < listing.file_count; i++) {
        found.count = 0;
        find_included(&listing, own, i, own[i] ? &found : first);
        /* An external compiler searches for itself, so which file includes which is not known. */
        if (own[i] && recipe->settings.external)
            KILN_PUSH(*first, own[i]);
        link_all(it, own[i], &found);
    }
    free(found.items);
    if (source) {
        link_all(it, source, first);
        first->count = 0;
        KILN_PUSH(*first, source);
    }
    return first;
}

static void add_compiler_file(lister *it, const char *path) {
    kiln_asset_kind kind = kiln_file_is_executable(path) ? KILN_ASSET_PROGRAM : KILN_ASSET_PROJECT;
    kiln_assets_link(it->assets, it->assets->project, add_file(it, kind, from_root(it, path)));
}

/* What is named by an absolute path or found on the PATH is installed, and no part of the project. */
static bool belongs_to_project(lister *it, const char *written, const char *path) {
    if (!kiln_path_is_absolute(written))
        return true;
    if (kiln_path_is_within(it->root, path))
        kiln_report(it->plan.reporter, KILN_SEVERITY_WARNING, "asset.compiler", KILN_IN_FILE(path),
                    "the tree lacks this file of a compiler, since a copy would not find it by its absolute path");
    return false;
}

/* The programs, scripts and libraries that the project brings. */
static void add_compiler(lister *it, const kiln_settings *settings) {
    const kiln_external *external = settings->external;
    if (!kiln_table_add(&it->compilers, (kiln_span){(const char *)&external, sizeof(void *)}))
        return;
    for (size_t i = 0; i < external->companion_count; i++)
        if (belongs_to_project(it, external->companions[i].word, external->companions[i].path))
            add_compiler_file(it, external->companions[i].path);
    const kiln_word *word = &settings->compiler;
    if (!word->text || !strpbrk(word->text, "/\\"))
        return;
    const char *written = kiln_path_with_slashes(it->arena, word->text);
    const char *program = kiln_path_join(it->arena, it->root, kiln_path_join(it->arena, word->folder, written));
    if (!belongs_to_project(it, written, program))
        return;
    add_compiler_file(it, program);
    const char *beside = kiln_path_future(it->arena, kiln_path_folder(it->arena, program));
    for (size_t i = 0; i < kiln_inputs_count(&external->files); i++) {
        const kiln_input *file = kiln_inputs_at(&external->files, i);
        const char *path = kiln_path_normal(it->arena, file->path);
        if (is_file(file) && (kiln_path_is_within(it->root, path) || kiln_path_is_within(beside, path)))
            add_compiler_file(it, kiln_path_join(it->arena, it->root, kiln_path_relative(it->arena, it->root, path)));
    }
}

static void add_includes(lister *it) {
    const kiln_plan *plan = &it->plan;
    for (const kiln_planned_name *name = plan->names.items; name < plan->names.items + plan->names.count; name++) {
        const kiln_planned_shader *shader = name->shader;
        kiln_asset *user = shader->map ? material_named(it, name->name, true) : NULL;
        size_t count = shader->map ? shader->map_space->parts.count : shader->recipes.count;
        for (size_t i = 0; i < count; i++) {
            const kiln_recipe *recipe = shader->map ? shader->part_recipes[i] : shader->recipes.entries[i].pointer;
            if (recipe && recipe->unit)
                link_all(it, user ? user : it->assets->project, add_unit(it, recipe));
            if (recipe && recipe->settings.external)
                add_compiler(it, &recipe->settings);
        }
    }
}

/* Names in the plan are tidied. The paths as they were written may pass through more folders. */
static void follow_written_paths(lister *it) {
    for (size_t i = 0; i < kiln_inputs_count(it->plan.inputs); i++) {
        const kiln_input *input = kiln_inputs_at(it->plan.inputs, i);
        const kiln_asset *asset = is_file(input) ? kiln_assets_find(it->assets, normal_path(it, input->path)) : NULL;
        if (asset)
            kiln_assets_add_file(it->assets, asset->kind, it->root, from_root(it, input->path), (kiln_span){0});
    }
}

static void link_scene(lister *it) {
    kiln_asset *scene = it->assets->scene;
    for (size_t i = 0, count = scene ? scene->needs.count : 0; i < count; i++) {
        const kiln_asset *own = scene->needs.items[i];
        if (own->kind == KILN_ASSET_MATERIAL)
            kiln_assets_link(it->assets, scene, material_named(it, own->path + strlen(scene->path) + 1, true));
    }
}

static void list(lister *it) {
    it->root = it->plan.place->root;
    for (size_t i = 0; i < kiln_inputs_count(it->plan.inputs); i++)
        if (is_file(kiln_inputs_at(it->plan.inputs, i)))
            kiln_table_add(&it->sources, kiln_span_of(normal_path(it, kiln_inputs_at(it->plan.inputs, i)->path)));
    add_project_files(it);
    add_layout(it);
    if (it->plan.maps)
        add_materials(it, it->plan.maps);
    if (it->result)
        return;
    add_includes(it);
    follow_written_paths(it);
    link_scene(it);
    it->inputs->torn |= !kiln_inputs_unchanged(it->plan.inputs, NULL);
}

/* It plans, and compiles nothing. The graph's scene, if it has one already, then needs the materials that its own are
 * named after. */
static kiln_result add_project(const char *project, const kiln_builder_desc *builder_desc, kiln_inputs *inputs,
                               kiln_assets *assets) {
    kiln_arena arena = {0};
    lister it = {.assets = assets, .inputs = inputs, .arena = &arena};
    kiln_builder *builder = NULL;
    kiln_build_request request = {0};
    kiln_inputs planned_inputs = {0};
    it.result = kiln_builder_create(builder_desc, &builder);
    if (!it.result)
        it.result = kiln_build_request_read(
            builder, &(kiln_build_desc){.project = project, .reporter = builder_desc->reporter}, &request);
    if (!it.result)
        it.result = kiln_build_request_plan(&request, &planned_inputs, &it.plan);
    if (!it.result)
        list(&it);
    for (size_t i = 0; i < it.units.count; i++)
        free(((kiln_asset_list *)it.units.entries[i].pointer)->items);
    kiln_table_free(&it.units);
    kiln_table_free(&it.compilers);
    kiln_table_free(&it.sources);
    kiln_plan_free(&it.plan);
    kiln_inputs_free(&planned_inputs);
    kiln_build_request_free(&request);
    kiln_builder_destroy(builder);
    kiln_arena_free(&arena);
    return it.result;
}

kiln_result kiln_assets_scan(const char *model_path, const char *project, const kiln_builder_desc *builder,
                             kiln_assets *assets) {
    const kiln_reporter *reporter = &builder->reporter;
    kiln_inputs inputs = {0};
    kiln_result result = KILN_OK;
    if (model_path) {
        kiln_model model;
        kiln_model_desc desc = {model_path, .inputs = &inputs, .reporter = reporter, .without_draws = true};
        result = kiln_model_load(&desc, &model);
        if (!result)
            result = kiln_model_assets(&model, assets);
        kiln_model_close(&model);
    }
    if (!result && project)
        result = add_project(project, builder, &inputs, assets);
    if (!result && !kiln_inputs_unchanged(&inputs, NULL))
        result = KILN_FAIL(reporter, KILN_ERROR_IO, "asset.changed", KILN_IN_FILE(model_path ? model_path : project),
                           "a file changed while it was being read; try again");
    kiln_inputs_free(&inputs);
    if (!result)
        kiln_assets_finish(assets);
    return result;
}
