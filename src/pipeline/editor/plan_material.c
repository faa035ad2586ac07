/* Reads and plans one material, and nothing else of what may be thousands. */
#include "pipeline/editor/snapshot_parts.h"

#include "core/log.h"
#include "core/text.h"
#include "pipeline/plan/shader_maps.h"
#include "system/path.h"

typedef struct frozen_map {
    kiln_frozen_shader *shader;
    kiln_span needs;
} frozen_map;

/* Only a name that is not known makes the folders inputs. */
static const char *find_file(kiln_edition *edition, const char *name) {
    kiln_catalogue *catalogue = edition->desc->catalogue;
    const char *path = kiln_catalogue_recall(catalogue, &edition->plan, name, &edition->arena);
    if (!path && !edition->has_searched)
        kiln_catalogue_search(catalogue, &edition->plan, &edition->inputs, &edition->reporter, &edition->matches);
    edition->has_searched |= !path;
    return path ? path : kiln_file_of_material(&edition->matches, name, &edition->arena);
}

static void note_family(kiln_edition *edition, const char *file, const char *family) {
    const char *path = kiln_path_join(&edition->arena, edition->plan.place->root, file);
    kiln_table_insert(&edition->families, kiln_span_of(path), NULL)->pointer = (void *)family;
}

const kiln_project_material *kiln_edition_read_material(kiln_edition *edition, const char *name, bool *file_is_faulty) {
    const char *path = edition->plan.maps ? find_file(edition, name) : NULL;
    if (!path)
        return NULL;
    kiln_materials *materials = &edition->plan.maps->materials;
    size_t first = materials->by_name.count;
    bool is_new;
    kiln_table_entry *added = kiln_table_insert(&edition->added_files, kiln_span_of(path), &is_new);
    if (is_new)
        added->number = kiln_materials_add(materials, path, KILN_IN_FILE(edition->plan.place->file));
    *file_is_faulty = !added->number;
    const kiln_table_entry *known = kiln_table_find(&materials->by_name, kiln_span_of(name));
    kiln_project_material *material = known ? known->pointer : NULL;
    if (!material || material->map)
        return material;
    materials->listed.count = 0;
    KILN_PUSH(materials->listed, material);
    /* As in a build, where a fault in a graph ends its whole family. */
    bool ok = kiln_materials_resolve(materials);
    if (!ok && material->binding)
        kiln_table_insert(&edition->faulty_roots, kiln_span_of(material->root->name), NULL);
    if (material->binding && kiln_table_find(&edition->faulty_roots, kiln_span_of(material->root->name)))
        material->map = NULL;
    for (size_t i = first; i < materials->by_name.count; i++) {
        const kiln_project_material *read = materials->by_name.entries[i].pointer;
        if (read->binding && read->where.file)
            note_family(edition, read->where.file, read->root->name);
    }
    return material;
}

static const frozen_map *freeze_map(kiln_edition *edition, const kiln_project_material *material) {
    kiln_span key = {(const char *)&material->map->number, sizeof material->map->number};
    const kiln_table_entry *known = kiln_table_find(&edition->frozen_maps, key);
    if (known)
        return known->pointer;
    const kiln_planned_shader *planned = kiln_shader_maps_plan_one(&edition->plan, edition->target, material);
    if (!planned)
        return NULL;
    kiln_buffer needs = {0};
    kiln_answer_note_needs(edition, planned, material->root->name, &needs);
    frozen_map map = {kiln_frozen_shader_create(&edition->plan, planned, edition->is_exact),
                      {kiln_arena_copy(&edition->arena, needs.data, needs.size), needs.size}};
    kiln_buffer_free(&needs);
    return kiln_table_insert(&edition->frozen_maps, key, NULL)->pointer =
               kiln_arena_copy(&edition->arena, &map, sizeof map);
}

static kiln_result fail_as_unknown(kiln_edition *edition, const char *name) {
    const kiln_plan *plan = &edition->plan;
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < plan->project.shaders.count; i++)
        kiln_nearest_offer(&nearest, plan->project.shaders.items[i].name);
    for (size_t i = 0; plan->maps && i < plan->maps->materials.by_name.count; i++)
        kiln_nearest_offer(&nearest, plan->maps->materials.by_name.entries[i].key.data);
    kiln_arena arena = {0};
    for (size_t i = 0; i < edition->matches.count; i++) {
        kiln_span path = edition->matches.entries[i].key;
        if (kiln_ends_with(path.data, KILN_MATERIAL_SUFFIX))
            kiln_nearest_offer(&nearest, kiln_arena_copy(&arena, path.data, path.size - strlen(KILN_MATERIAL_SUFFIX)));
    }
    kiln_report(&edition->reporter, KILN_SEVERITY_ERROR, "source.unknown-name", KILN_IN_FILE(plan->place->file),
                "there is no shader or material '%s'%s", name, kiln_nearest_hint(&nearest));
    kiln_arena_free(&arena);
    return KILN_ERROR_NOT_FOUND;
}

void kiln_answer_material(kiln_edition *edition, const char *name, kiln_answer *to) {
    bool file_is_faulty = false;
    const kiln_project_material *material = kiln_edition_read_material(edition, name, &file_is_faulty);
    const frozen_map *map = material && material->map ? freeze_map(edition, material) : NULL;
    if (map) {
        to->frozen = kiln_frozen_name_create(map->shader, material);
        kiln_buffer_add(&to->needs, map->needs.data, map->needs.size);
    } else {
        to->result = material || file_is_faulty ? KILN_ERROR_INPUT : fail_as_unknown(edition, name);
    }
    to->log = kiln_edition_take_log(edition);
    if (to->result == KILN_ERROR_INPUT && to->log.size)
        kiln_buffer_add(&edition->map_errors, to->log.data, to->log.size);
    else if (to->result == KILN_ERROR_INPUT)
        kiln_buffer_add(&to->log, edition->map_errors.data, edition->map_errors.size);
}

bool kiln_answer_refuse_duplicate(kiln_edition *edition, const kiln_project_shader *shader, kiln_answer *to) {
    if (!edition->plan.maps || edition->passes_result)
        return false;
    /* Two quick looks first, since reading a name that is no material's searches the whole project. */
    const char *own_file = kiln_arena_format(&edition->arena, "%s" KILN_MATERIAL_SUFFIX, shader->name);
    if (!kiln_material_exists(&edition->plan.maps->files, own_file) &&
        !kiln_catalogue_recall(edition->desc->catalogue, &edition->plan, shader->name, &edition->arena))
        return false;
    bool is_duplicate = kiln_edition_read_material(edition, shader->name, &(bool){false}) != NULL;
    if (is_duplicate) {
        kiln_shader_maps_report_duplicate(shader, &edition->reporter);
        to->result = KILN_ERROR_INPUT;
        to->log = kiln_edition_take_log(edition);
    }
    return is_duplicate;
}

void kiln_edition_free_maps(kiln_edition *edition) {
    for (size_t i = 0; i < edition->frozen_maps.count; i++)
        kiln_frozen_shader_release(((frozen_map *)edition->frozen_maps.entries[i].pointer)->shader);
    kiln_table_free(&edition->frozen_maps);
    kiln_table_free(&edition->matches);
    kiln_table_free(&edition->added_files);
    kiln_table_free(&edition->families);
    kiln_table_free(&edition->faulty_roots);
    kiln_buffer_free(&edition->map_errors);
}
