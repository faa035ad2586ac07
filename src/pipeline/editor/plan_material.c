/* Reads and plans one material, and nothing else of what may be thousands. */
#include "pipeline/editor/snapshot_parts.h"

#include "core/text.h"
#include "pipeline/plan/shader_maps.h"
#include "system/path.h"

typedef struct detached_map {
    kiln_detached_shader *shader;
    kiln_span needs;
} detached_map;

/* Only a name that is not known makes the folders inputs. */
static const char *find_file(kiln_project_snapshot *snapshot, const char *name) {
    kiln_material_index *index = snapshot->desc->index;
    const char *path = kiln_material_index_recall(index, &snapshot->plan, name, &snapshot->arena);
    if (!path && !snapshot->has_searched)
        kiln_material_index_search(index, &snapshot->plan, &snapshot->inputs, &snapshot->reporter, &snapshot->matches);
    snapshot->has_searched |= !path;
    return path ? path : kiln_file_of_material(&snapshot->matches, name, &snapshot->arena);
}

static void note_family(kiln_project_snapshot *snapshot, const char *file, const char *family) {
    const char *path = kiln_path_join(&snapshot->arena, snapshot->plan.place->root, file);
    kiln_table_insert(&snapshot->families, kiln_span_of(path), NULL)->pointer = (void *)family;
}

const kiln_project_material *kiln_project_snapshot_read_material(kiln_project_snapshot *snapshot, const char *name,
                                                                 bool *file_is_faulty) {
    const char *path = snapshot->plan.maps ? find_file(snapshot, name) : NULL;
    if (!path)
        return NULL;
    kiln_materials *materials = &snapshot->plan.maps->materials;
    size_t first = materials->by_name.count;
    bool is_new;
    kiln_table_entry *added = kiln_table_insert(&snapshot->added_files, kiln_span_of(path), &is_new);
    if (is_new)
        added->number = kiln_materials_add(materials, path, KILN_IN_FILE(snapshot->plan.place->file)) == KILN_OK;
    *file_is_faulty = !added->number;
    const kiln_table_entry *known = kiln_table_find(&materials->by_name, kiln_span_of(name));
    kiln_project_material *material = known ? known->pointer : NULL;
    if (!material || material->map)
        return material;
    materials->listed.count = 0;
    KILN_PUSH(materials->listed, material);
    /* As in a build, where a fault in a graph ends its whole family. */
    bool ok = kiln_materials_resolve(materials) == KILN_OK;
    if (!ok && material->binding)
        kiln_table_add(&snapshot->faulty_roots, kiln_span_of(material->root->name));
    if (material->binding && kiln_table_find(&snapshot->faulty_roots, kiln_span_of(material->root->name)))
        material->map = NULL;
    for (size_t i = first; i < materials->by_name.count; i++) {
        const kiln_project_material *read = materials->by_name.entries[i].pointer;
        if (read->binding && read->where.file)
            note_family(snapshot, read->where.file, read->root->name);
    }
    return material;
}

static const detached_map *detach_map(kiln_project_snapshot *snapshot, const kiln_project_material *material) {
    kiln_span key = {(const char *)&material->map->number, sizeof material->map->number};
    const kiln_table_entry *known = kiln_table_find(&snapshot->detached_maps, key);
    if (known)
        return known->pointer;
    const kiln_planned_shader *planned = kiln_shader_maps_plan_one(&snapshot->plan, snapshot->target, material);
    if (!planned)
        return NULL;
    kiln_buffer needs = {0};
    kiln_project_snapshot_list_needs(snapshot, planned, material->root->name, &needs);
    detached_map map = {kiln_detached_shader_create(&snapshot->plan, planned, snapshot->is_exact),
                        kiln_buffer_keep(&needs, &snapshot->arena)};
    return kiln_table_insert(&snapshot->detached_maps, key, NULL)->pointer =
               kiln_arena_copy(&snapshot->arena, &map, sizeof map);
}

static kiln_result fail_as_unknown(kiln_project_snapshot *snapshot, const char *name) {
    const kiln_plan *plan = &snapshot->plan;
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_nearest_offer(&nearest, plan->project.shaders.items[i].name);
    for (size_t i = 0; plan->maps && i < plan->maps->materials.by_name.count; i++)
        kiln_nearest_offer(&nearest, plan->maps->materials.by_name.entries[i].key.data);
    kiln_arena arena = {0};
    for (size_t i = 0; i < snapshot->matches.count; i++) {
        kiln_span path = snapshot->matches.entries[i].key;
        if (kiln_ends_with(path.data, KILN_MATERIAL_SUFFIX))
            kiln_nearest_offer(&nearest, kiln_arena_copy(&arena, path.data, path.size - strlen(KILN_MATERIAL_SUFFIX)));
    }
    kiln_report(&snapshot->reporter, KILN_SEVERITY_ERROR, "source.unknown-name", KILN_IN_FILE(plan->place->file),
                "there is no shader or material '%s'%s", name, kiln_nearest_hint(&nearest));
    kiln_arena_free(&arena);
    return KILN_ERROR_NOT_FOUND;
}

void kiln_project_snapshot_plan_material(kiln_project_snapshot *snapshot, const char *name, kiln_plan_result *to) {
    bool file_is_faulty = false;
    const kiln_project_material *material = kiln_project_snapshot_read_material(snapshot, name, &file_is_faulty);
    const detached_map *map = material && material->map ? detach_map(snapshot, material) : NULL;
    if (map) {
        to->detached = kiln_detached_name_create(map->shader, material);
        kiln_buffer_add(&to->needs, map->needs.data, map->needs.size);
    } else {
        to->result = material || file_is_faulty ? KILN_ERROR_INPUT : fail_as_unknown(snapshot, name);
    }
    to->log = kiln_project_snapshot_take_log(snapshot);
    if (to->result == KILN_ERROR_INPUT && to->log.size)
        kiln_buffer_add(&snapshot->map_errors, to->log.data, to->log.size);
    else if (to->result == KILN_ERROR_INPUT)
        kiln_buffer_add(&to->log, snapshot->map_errors.data, snapshot->map_errors.size);
}

kiln_result kiln_project_snapshot_refuse_duplicate(kiln_project_snapshot *snapshot, const kiln_project_shader *shader) {
    if (!snapshot->plan.maps || snapshot->passes_result)
        return KILN_OK;
    /* Two quick looks first, since reading a name that is no material's searches the whole project. */
    const char *own_file = kiln_arena_format(&snapshot->arena, "%s" KILN_MATERIAL_SUFFIX, shader->name);
    bool is_suspect =
        kiln_material_exists(&snapshot->plan.maps->files, own_file) ||
        kiln_material_index_recall(snapshot->desc->index, &snapshot->plan, shader->name, &snapshot->arena);
    if (is_suspect && kiln_project_snapshot_read_material(snapshot, shader->name, &(bool){false}))
        return kiln_shader_maps_fail_as_duplicate(shader, &snapshot->reporter);
    return KILN_OK;
}

void kiln_project_snapshot_free_maps(kiln_project_snapshot *snapshot) {
    for (size_t i = 0; i < snapshot->detached_maps.count; i++)
        kiln_detached_shader_release(((detached_map *)snapshot->detached_maps.entries[i].pointer)->shader);
    kiln_table_free(&snapshot->detached_maps);
    kiln_table_free(&snapshot->matches);
    kiln_table_free(&snapshot->added_files);
    kiln_table_free(&snapshot->families);
    kiln_table_free(&snapshot->faulty_roots);
    kiln_buffer_free(&snapshot->map_errors);
}
