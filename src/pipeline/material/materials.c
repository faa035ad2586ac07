#include "pipeline/material/materials.h"

#include "core/text.h"

enum {
    MOST_FAULTS = 50
};

enum {
    BLEND,
    SHADING,
    TWO_SIDED,
    USAGE,
    DESCRIPTION,
    PARENT,
    SET,
    DOMAIN, /* From here on, only for roots. */
    PARAMETERS,
    FUNCTIONS,
    NODES,
    OUTPUTS,
    KEY_COUNT
};

static const char *const keys[KEY_COUNT] = {"blend", "shading", "two_sided",  "usage",     "description", "parent",
                                            "set",   "domain",  "parameters", "functions", "nodes",       "outputs"};

static const char *without_suffix(kiln_arena *arena, const char *path) {
    bool has_it = kiln_ends_with(path, KILN_MATERIAL_SUFFIX);
    return has_it ? kiln_arena_copy(arena, path, strlen(path) - strlen(KILN_MATERIAL_SUFFIX)) : path;
}

static kiln_project_material *find(const kiln_materials *m, const char *name) {
    const kiln_table_entry *entry = kiln_table_find(&m->by_name, kiln_span_of(name));
    return entry ? entry->pointer : NULL;
}

static kiln_project_material *create(kiln_materials *m, const char *name, const kiln_node *file, bool is_listed) {
    kiln_project_material *material = KILN_ARENA_NEW(&m->files->arena, kiln_project_material, 1);
    *material = (kiln_project_material){
        .name = name, .where = file ? file->where : KILN_NOWHERE, .is_listed = is_listed, .file = file};
    kiln_table_insert(&m->by_name, kiln_span_of(name), NULL)->pointer = material;
    if (is_listed)
        KILN_PUSH(m->listed, material);
    return material;
}

static bool add_once(kiln_materials *m, const char *name, const kiln_node *file) {
    const kiln_project_material *earlier = find(m, name);
    if (!earlier)
        create(m, name, file, true);
    else if (file && earlier->file && !kiln_text_equal(earlier->where.file, file->where.file))
        return kiln_node_fail(file, m->files->reporter, "material.duplicate", "%s also has a material named '%s'",
                              earlier->where.file, name);
    return file != NULL;
}

static bool is_model(const char *path) {
    const char *dot = strrchr(path, '.');
    return dot && (kiln_text_equal_any_case(dot, ".glb") || kiln_text_equal_any_case(dot, ".gltf"));
}

kiln_result kiln_materials_add(kiln_materials *m, const char *path, kiln_location from) {
    kiln_material_files *files = m->files;
    if (kiln_ends_with(path, KILN_MATERIAL_SUFFIX))
        return add_once(m, without_suffix(&files->arena, path), kiln_material_load(files, path, from))
                   ? KILN_OK
                   : KILN_ERROR_INPUT;
    if (!is_model(path))
        return KILN_FAIL(files->reporter, KILN_ERROR_INPUT, "material.kind", from,
                         "'%s' is not a material: its name must end in " KILN_MATERIAL_SUFFIX ", .glb or .gltf", path);
    const kiln_node *instances = kiln_gltf_instances(files, path, from);
    bool ok = instances != NULL;
    for (size_t i = 0; ok && i < instances->count; i++)
        ok = add_once(m, instances->keys[i]->text, instances->items[i]);
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}

static bool read_usage(const kiln_materials *m, const kiln_node *node, uint32_t *usage) {
    const kiln_reporter *reporter = m->files->reporter;
    kiln_node_list names = {0};
    bool ok = kiln_node_texts(node, "`usage`", reporter, &names);
    if (ok && (!names.count || !m->factory_count))
        ok =
            kiln_node_fail(node, reporter, "material.missing", "`usage` needs at least one of the project's factories");
    *usage = 0;
    for (uint32_t i = 0, factory = 0; i < names.count && ok; i++) {
        ok = kiln_node_choice(names.items[i], m->factories, m->factory_count, "each of `usage`", reporter, &factory);
        *usage |= ok ? 1U << factory : 0;
    }
    free(names.items);
    return ok;
}

static bool read_state(const kiln_materials *m, const kiln_node *const *fields, kiln_material_state *state) {
    const kiln_reporter *reporter = m->files->reporter;
    uint32_t domain = state->domain, blend = state->blend, unlit = !state->lit;
    if ((fields[DOMAIN] && !kiln_node_choice(fields[DOMAIN], kiln_domain_names, 2, "`domain`", reporter, &domain)) ||
        (fields[BLEND] && !kiln_node_choice(fields[BLEND], kiln_blend_names, 3, "`blend`", reporter, &blend)) ||
        (fields[SHADING] && !kiln_node_choice(fields[SHADING], kiln_shading_names, 2, "`shading`", reporter, &unlit)) ||
        (fields[TWO_SIDED] && !kiln_node_boolean(fields[TWO_SIDED], "`two_sided`", reporter, &state->two_sided)) ||
        (fields[USAGE] && !read_usage(m, fields[USAGE], &state->usage)))
        return false;
    state->domain = (kiln_material_domain)domain;
    state->blend = (kiln_material_blend)blend;
    state->lit = !unlit && domain == KILN_MATERIAL_SURFACE;
    if (domain == KILN_MATERIAL_SURFACE)
        return true;
    state->usage = 0;
    const kiln_node *refused = blend == KILN_MATERIAL_MASKED ? fields[BLEND] : fields[USAGE];
    return !refused || kiln_node_fail(refused, reporter, "material.domain",
                                      "a post_process material has no mesh, so it has no `usage` and cannot be masked");
}

static bool resolve_root(kiln_materials *m, kiln_project_material *material, const kiln_node *const *fields) {
    if (fields[SET])
        return kiln_node_fail(fields[SET], m->files->reporter, "material.missing", "`set` needs a `parent`");
    material->root = material;
    material->state = (kiln_material_state){.lit = true, .usage = m->factory_count > 0};
    kiln_material_graph *graph = KILN_ARENA_NEW(&m->files->arena, kiln_material_graph, 1);
    graph->path = material->where.file;
    KILN_PUSH(m->graphs, graph);
    kiln_material_sections sections = {fields[PARAMETERS], fields[FUNCTIONS], NULL, fields[NODES], fields[OUTPUTS]};
    if (read_state(m, fields, &material->state) && kiln_material_graph_read(m->files, &sections, graph))
        material->binding = kiln_bind(&m->binder, graph, NULL, NULL);
    return material->binding != NULL;
}

static bool resolve_instance(kiln_materials *m, kiln_project_material *material, const kiln_project_material *parent,
                             const kiln_node *const *fields) {
    for (size_t i = DOMAIN; i < KEY_COUNT; i++)
        if (fields[i])
            return kiln_node_fail(material->file->keys[kiln_node_find(material->file, keys[i])], m->files->reporter,
                                  "material.instance", "an instance takes `%s` from its root; `set` changes parameters",
                                  keys[i]);
    material->parent = parent;
    material->root = parent->root;
    material->state = parent->state;
    if (parent->binding && read_state(m, fields, &material->state))
        material->binding = kiln_bind(&m->binder, parent->binding->graph, parent->binding, fields[SET]);
    return material->binding != NULL;
}

/* Reads the glTF file that holds `name`, if there is one that no pattern lists. False after an error. */
static bool add_unlisted_model(kiln_materials *m, const char *name, kiln_location from) {
    for (const char *end = strchr(name, '/'); end; end = strchr(end + 1, '/')) {
        const char *path = kiln_arena_copy(&m->files->arena, name, (size_t)(end - name));
        if (!is_model(path) || !kiln_material_exists(m->files, path))
            continue;
        const kiln_node *instances = kiln_gltf_instances(m->files, path, from);
        for (size_t i = 0; instances && i < instances->count; i++)
            if (!find(m, instances->keys[i]->text))
                create(m, instances->keys[i]->text, instances->items[i], false);
        return instances != NULL;
    }
    return true;
}

/* A parent need not be listed. Null after an error. */
static kiln_project_material *find_parent(kiln_materials *m, const kiln_node *written) {
    kiln_material_files *files = m->files;
    if (!kiln_node_expect(written, KILN_NODE_TEXT, "`parent`", files->reporter))
        return NULL;
    const char *name = without_suffix(&files->arena, written->text);
    if (find(m, name))
        return find(m, name);
    const char *path =
        kiln_material_path(files, ".", kiln_arena_format(&files->arena, "%s" KILN_MATERIAL_SUFFIX, name));
    name = without_suffix(&files->arena, path);
    if (find(m, name))
        return find(m, name);
    if (kiln_material_exists(files, path))
        return create(m, name, kiln_material_load(files, path, written->where), false);
    if (!add_unlisted_model(m, name, written->where) || find(m, name))
        return find(m, name);
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < m->by_name.count; i++)
        kiln_nearest_offer(&nearest, m->by_name.entries[i].key.data);
    kiln_node_fail(written, files->reporter, "material.unknown-parent",
                   "there is no material '%s' (names start from the project's folder)%s", name,
                   kiln_nearest_hint(&nearest));
    return NULL;
}

static void report_cycle(kiln_materials *m, const kiln_project_material *last, const kiln_project_material *again,
                         const kiln_node *at) {
    const char *chain = again->name;
    for (size_t shown = 0; last && shown < MOST_FAULTS; last = last == again ? NULL : last->waiting_child, shown++)
        chain = kiln_arena_format(&m->files->arena, "%s -> %s", last->name, chain);
    kiln_node_fail(at, m->files->reporter, "material.cycle", "parent cycle: %s%s", last ? "... -> " : "", chain);
}

/* Climbs to a parent that is resolved and comes down again, without recursion: chains may be of any length. */
static void resolve(kiln_materials *m, kiln_project_material *first) {
    for (kiln_project_material *material = first; material && material->file;) {
        const kiln_node *fields[KEY_COUNT];
        bool ok = kiln_node_fields(material->file, keys, KEY_COUNT, "a material", m->files->reporter, fields);
        kiln_project_material *parent = ok && fields[PARENT] ? find_parent(m, fields[PARENT]) : NULL;
        if (parent && parent->file && (parent == first || parent->waiting_child)) {
            report_cycle(m, material, parent, fields[PARENT]);
        } else if (parent && parent->file) {
            parent->waiting_child = material;
            material = parent;
            continue;
        } else if (parent) {
            resolve_instance(m, material, parent, fields);
        } else if (ok && !fields[PARENT]) {
            resolve_root(m, material, fields);
        }
        material->file = NULL;
        material = material->waiting_child;
    }
}

/* Roots first, so that a fault in a graph is laid to its root where the root has it too. */
static int compare_materials(const void *a, const void *b) {
    const kiln_project_material *left = *(void *const *)a, *right = *(void *const *)b;
    int order = (left->root != left) - (right->root != right);
    return order ? order : strcmp(left->name, right->name);
}

kiln_result kiln_materials_resolve(kiln_materials *m) {
    m->binder.files = m->files;
    size_t faults = 0;
    for (size_t i = 0; i < m->listed.count && faults < MOST_FAULTS; i++) {
        resolve(m, m->listed.items[i]);
        faults += !m->listed.items[i]->binding;
    }
    kiln_sort(m->listed.items, m->listed.count, sizeof *m->listed.items, compare_materials);
    kiln_table faulty_roots = {0};
    for (size_t i = 0; i < m->listed.count && faults < MOST_FAULTS; i++) {
        kiln_project_material *material = m->listed.items[i];
        if (!material->binding || kiln_table_find(&faulty_roots, kiln_span_of(material->root->name)) ||
            kiln_material_find_map(m, material))
            continue;
        faults++;
        kiln_table_add(&faulty_roots, kiln_span_of(material->root->name));
        if (material->root != material)
            kiln_report(m->files->reporter, KILN_SEVERITY_NOTE, "material.instance", material->where,
                        "with the parameters of '%s'", material->name);
    }
    kiln_table_free(&faulty_roots);
    return faults ? KILN_ERROR_INPUT : KILN_OK;
}

void kiln_materials_free(kiln_materials *m) {
    for (size_t i = 0; i < m->maps.count; i++) {
        kiln_material_map *map = m->maps.entries[i].pointer;
        free(map->slots.items);
        free(map->customs.items);
    }
    for (size_t i = 0; i < m->graphs.count; i++)
        kiln_table_free(&m->graphs.items[i]->names);
    free(m->graphs.items);
    free(m->listed.items);
    kiln_table_free(&m->by_name);
    kiln_table_free(&m->variants);
    kiln_table_free(&m->maps);
    kiln_binder_free(&m->binder);
    kiln_value_pool_free(&m->pool);
}
