#include "pipeline/project/project.h"

#include "core/text.h"
#include "system/path.h"

enum {
    MOST_IMPORT_NESTING = 64
};

typedef struct project_loader {
    kiln_layer_reader reader; /* First, so that its callback can find the rest. */
    kiln_project *project;
    const char *root;
    kiln_inputs *inputs;
    kiln_table files; /* Real path -> whether it is still being read. */
    kiln_table shader_names;
} project_loader;

kiln_result kiln_project_locate(const char *path, kiln_arena *arena, const kiln_reporter *reporter,
                                kiln_project_place *place) {
    path = path ? path : ".";
    bool is_folder = kiln_file_stat(path).kind == KILN_FILE_FOLDER;
    const char *folder = is_folder ? path : kiln_path_folder(arena, path);
    place->file = is_folder ? KILN_PROJECT_FILE : kiln_arena_text(arena, kiln_path_name(path));
    place->shown_folder = kiln_path_from_root(arena, kiln_path_absolute(arena, "."), folder);
    place->root = kiln_path_real(arena, folder);
    if (place->root && kiln_file_stat(kiln_path_join(arena, place->root, place->file)).kind == KILN_FILE_REGULAR)
        return KILN_OK;
    const char *hint = kiln_other_case_hint(arena, folder, place->file);
    if (is_folder && kiln_file_stat(kiln_path_join(arena, folder, "kiln.yml")).kind == KILN_FILE_REGULAR)
        hint = "; rename kiln.yml, or give its path";
    return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "project.missing",
                     KILN_IN_FILE(kiln_path_join(arena, place->shown_folder, place->file)),
                     "there is no such project file%s", *hint ? hint : "; `kiln init` makes one");
}

const char *kiln_project_default_output(const kiln_project_place *place, kiln_arena *arena) {
    return kiln_path_join(arena, place->shown_folder, "build/shaders");
}

static const kiln_node *load_yaml(project_loader *l, const char *path, kiln_location from) {
    kiln_arena *arena = l->reader.arena;
    const char *name = kiln_path_from_root(arena, l->root, path);
    kiln_buffer text = {0};
    int error = kiln_inputs_read(l->inputs, kiln_path_join(arena, l->root, path), &text);
    const kiln_node *root = error ? NULL : kiln_yaml_parse(kiln_buffer_span(&text), name, arena, l->reader.reporter);
    if (error)
        kiln_report(l->reader.reporter, KILN_SEVERITY_ERROR, "project.unreadable", from, "cannot read '%s': %s%s", name,
                    kiln_os_error_text(error), kiln_other_case_hint(arena, l->root, name));
    kiln_buffer_free(&text);
    return root;
}

static const char *path_in(kiln_arena *arena, const char *folder, const kiln_node *path) {
    return kiln_path_join(arena, folder, kiln_path_with_slashes(arena, path->text));
}

static const kiln_node *load_for_layer(kiln_layer_reader *reader, const char *folder, const kiln_node *path) {
    return load_yaml((project_loader *)reader, path_in(reader->arena, folder, path), path->where);
}

/* An importer is read before its imports, so its settings win. */
static bool read_settings(project_loader *l, const kiln_node *map) {
    const kiln_reporter *reporter = l->reader.reporter;
    if (!kiln_node_expect(map, KILN_NODE_MAP, "`settings`", reporter))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const kiln_node *name = map->keys[i];
        if (!kiln_is_identifier(name->text) || kiln_text_equal(name->text, "target"))
            return kiln_node_fail(name, reporter, "project.setting", "'%s' cannot be a setting's name", name->text);
        if (!kiln_node_expect(map->items[i], KILN_NODE_TEXT, "a setting", reporter))
            return false;
        kiln_table_entry *entry = kiln_table_insert(&l->project->settings, kiln_span_of(name->text), NULL);
        if (!entry->pointer)
            entry->pointer = (void *)kiln_node_value(map->items[i]);
    }
    return true;
}

static bool read_targets(project_loader *l, const kiln_node *map, const char *folder) {
    if (!kiln_node_expect(map, KILN_NODE_MAP, "`targets`", l->reader.reporter))
        return false;
    bool is_first = !l->project->targets.count;
    for (size_t i = 0; i < map->count; i++) {
        const kiln_layer *layer = kiln_layer_read(&l->reader, map->items[i], KILN_LAYER_TARGET, folder);
        if (!layer)
            return false;
        if (is_first)
            KILN_PUSH(l->project->targets, (kiln_project_target){map->keys[i]->text, layer});
    }
    return true;
}

static bool read_shader(project_loader *l, const kiln_node *map, const kiln_scope *scope, const char *folder) {
    const kiln_layer *layer = kiln_layer_read(&l->reader, map, KILN_LAYER_SHADER, folder);
    if (!layer)
        return false;
    const kiln_node *name = layer->fields[KILN_FIELD_NAME].node, *source = layer->fields[KILN_FIELD_SOURCE].node;
    if (!name && (!source || strchr(source->text, '{')))
        return kiln_node_fail(map, l->reader.reporter, "project.missing", "this shader needs a `name`");
    kiln_arena *arena = l->reader.arena;
    const char *text = name ? name->text : kiln_path_normal(arena, path_in(arena, folder, source));
    kiln_table_entry *entry = kiln_table_insert(&l->shader_names, kiln_span_of(text), NULL);
    const kiln_node *earlier = entry->pointer;
    if (earlier)
        return kiln_node_fail(name ? name : source, l->reader.reporter, "project.duplicate",
                              "there is already a shader named '%s', at %s:%u", text, earlier->where.file,
                              (unsigned)earlier->where.line);
    entry->pointer = (void *)map;
    KILN_PUSH(l->project->shaders, (kiln_project_shader){text, layer, scope});
    return true;
}

static bool read_file(project_loader *l, const char *path, kiln_location from, const kiln_scope *outer, int depth);

static bool read_imports(project_loader *l, const kiln_node *node, const kiln_scope *scope, const char *folder,
                         int depth) {
    kiln_arena *arena = l->reader.arena;
    kiln_node_list imports = {0};
    bool ok = kiln_node_texts(node, "`import`", l->reader.reporter, &imports);
    for (size_t i = 0; i < imports.count && ok; i++) {
        const char *path = path_in(arena, folder, imports.items[i]);
        if (kiln_file_stat(kiln_path_join(arena, l->root, path)).kind == KILN_FILE_FOLDER)
            path = kiln_path_join(arena, path, KILN_PROJECT_FILE);
        ok = read_file(l, path, imports.items[i]->where, scope, depth + 1);
    }
    free(imports.items);
    return ok;
}

static bool read_sections(project_loader *l, const kiln_node *root, const kiln_scope *outer, int depth) {
    enum {
        INCLUDE,
        SETTINGS,
        TARGETS,
        DEFAULTS,
        SHADERS,
        IMPORT,
        CHUNKS,
        MATERIALS,
        SHADER_MAPS,
        SCHEMA,
        COUNT
    };
    static const char *const names[COUNT] = {"include", "settings", "targets",   "defaults",    "shaders",
                                             "import",  "chunks",   "materials", "shader_maps", "$schema"};
    const kiln_reporter *reporter = l->reader.reporter;
    const kiln_node *sections[COUNT] = {0};
    if (!kiln_node_expect(root, KILN_NODE_MAP, "a project", reporter))
        return false;
    for (size_t i = 0; i < root->count; i++) {
        const kiln_node *key = root->keys[i];
        size_t index = 0;
        while (index < COUNT && !kiln_text_equal(key->text, names[index]))
            index++;
        if (index == COUNT)
            return kiln_node_unknown_key(key, names, SCHEMA, "the project", reporter);
        sections[index] = root->items[i];
    }

    const char *folder = kiln_path_folder(l->reader.arena, root->where.file);
    kiln_scope *scope = KILN_ARENA_NEW(l->reader.arena, kiln_scope, 1);
    scope->outer = outer;
    if (!outer) {
        l->project->chunks = sections[CHUNKS];
        l->project->shader_maps = sections[SHADER_MAPS];
        l->project->scope = scope;
    } else if (sections[SHADER_MAPS]) {
        return kiln_node_fail(sections[SHADER_MAPS], reporter, "project.import",
                              "only the outermost project file can have `shader_maps`");
    }
    if (sections[MATERIALS] && !kiln_node_texts(sections[MATERIALS], "`materials`", reporter, &l->project->materials))
        return false;
    if (sections[INCLUDE]) {
        kiln_layer *layer = kiln_layer_create(&l->reader, sections[INCLUDE], folder);
        scope->include = layer;
        if (!kiln_node_texts(sections[INCLUDE], "`include`", reporter, &layer->include))
            return false;
    }
    if ((sections[SETTINGS] && !read_settings(l, sections[SETTINGS])) ||
        (sections[TARGETS] && !read_targets(l, sections[TARGETS], folder)) ||
        (sections[SHADERS] && !kiln_node_expect(sections[SHADERS], KILN_NODE_LIST, "`shaders`", reporter)))
        return false;
    if (sections[DEFAULTS]) {
        scope->defaults = kiln_layer_read(&l->reader, sections[DEFAULTS], KILN_LAYER_DEFAULTS, folder);
        if (!scope->defaults)
            return false;
    }
    for (size_t i = 0; sections[SHADERS] && i < sections[SHADERS]->count; i++)
        if (!read_shader(l, sections[SHADERS]->items[i], scope, folder))
            return false;
    return !sections[IMPORT] || read_imports(l, sections[IMPORT], scope, folder, depth);
}

static bool read_file(project_loader *l, const char *path, kiln_location from, const kiln_scope *outer, int depth) {
    const kiln_node *root = load_yaml(l, path, from);
    if (!root)
        return false;
    const char *real = kiln_path_real(l->reader.arena, kiln_path_join(l->reader.arena, l->root, path));
    kiln_span identity = kiln_span_of(real ? real : path);
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&l->files, identity, &is_new);
    if (entry->number || depth > MOST_IMPORT_NESTING) {
        if (entry->number)
            kiln_report(l->reader.reporter, KILN_SEVERITY_ERROR, "project.import", from,
                        "import cycle: '%s' leads back to here", root->where.file);
        else
            kiln_report(l->reader.reporter, KILN_SEVERITY_ERROR, "project.import", from,
                        "imports nest more than %d deep at '%s'", MOST_IMPORT_NESTING, root->where.file);
        return false;
    }
    if (!is_new)
        return true;
    entry->number = true;
    bool ok = read_sections(l, root, outer, depth);
    kiln_table_insert(&l->files, identity, NULL)->number = false;
    return ok;
}

static bool override_setting(kiln_project *project, const kiln_setting *setting, const char *file,
                             const kiln_reporter *reporter) {
    kiln_table_entry *entry = kiln_table_find(&project->settings, kiln_span_of(setting->name));
    if (entry) {
        entry->pointer = kiln_arena_text(&project->arena, kiln_node_value(&(kiln_node){.text = setting->value}));
        return true;
    }
    kiln_nearest nearest = {.word = setting->name};
    for (size_t i = 0; i < project->settings.count; i++)
        kiln_nearest_offer(&nearest, project->settings.entries[i].key.data);
    kiln_report(reporter, KILN_SEVERITY_ERROR, "project.setting", KILN_IN_FILE(file), "`settings` has no '%s' to set%s",
                setting->name, kiln_nearest_hint(&nearest));
    return false;
}

kiln_result kiln_project_load(const kiln_project_place *place, const kiln_setting *overrides, size_t override_count,
                              kiln_inputs *inputs, const kiln_reporter *reporter, kiln_project *project) {
    *project = (kiln_project){0};
    project_loader l = {.reader = {.arena = &project->arena, .reporter = reporter, .load = load_for_layer},
                        .project = project,
                        .root = place->root,
                        .inputs = inputs};
    bool ok = read_file(&l, place->file, KILN_IN_FILE(place->file), NULL, 0);
    for (size_t i = 0; i < override_count && ok; i++)
        ok = override_setting(project, &overrides[i], place->file, reporter);
    if (!project->targets.count)
        KILN_PUSH(project->targets, (kiln_project_target){"vulkan", kiln_layer_create(&l.reader, NULL, ".")});
    project->layers = l.reader;
    kiln_table_free(&l.files);
    kiln_table_free(&l.shader_names);
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}

void kiln_project_free(kiln_project *project) {
    for (size_t i = 0; i < project->layers.layers.count; i++)
        kiln_layer_free(project->layers.layers.items[i]);
    free(project->layers.layers.items);
    free(project->shaders.items);
    free(project->targets.items);
    free(project->materials.items);
    kiln_table_free(&project->settings);
    kiln_arena_free(&project->arena);
}
