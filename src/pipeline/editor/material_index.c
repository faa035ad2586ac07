#include "pipeline/editor/material_index.h"

#include "pipeline/plan/shader_maps.h"
#include "system/path.h"
#include "system/thread.h"

struct kiln_catalogue {
    kiln_mutex *mutex;
    kiln_digest patterns;
    kiln_table paths;
};

kiln_catalogue *kiln_catalogue_create(void) {
    kiln_catalogue *catalogue = KILN_NEW(kiln_catalogue, 1);
    catalogue->mutex = kiln_mutex_create();
    return catalogue;
}

void kiln_catalogue_destroy(kiln_catalogue *catalogue) {
    kiln_mutex_destroy(catalogue->mutex);
    kiln_table_free(&catalogue->paths);
    free(catalogue);
}

static kiln_digest digest_of_patterns(const kiln_plan *plan) {
    kiln_key key = kiln_key_begin("patterns");
    for (size_t i = 0; i < plan->project.materials.count; i++) {
        kiln_key_add_text(&key, "file", plan->project.materials.items[i]->where.file);
        kiln_key_add_text(&key, "pattern", plan->project.materials.items[i]->text);
    }
    return kiln_key_end(&key);
}

bool kiln_catalogue_fits(kiln_catalogue *catalogue, const kiln_plan *plan) {
    kiln_digest patterns = digest_of_patterns(plan);
    kiln_mutex_lock(catalogue->mutex);
    bool fits = kiln_digest_equal(&patterns, &catalogue->patterns);
    kiln_mutex_unlock(catalogue->mutex);
    return fits;
}

void kiln_catalogue_search(kiln_catalogue *catalogue, const kiln_plan *plan, kiln_inputs *inputs,
                           const kiln_reporter *reporter, kiln_table *paths) {
    kiln_material_files files = {plan->place->root, inputs, .reporter = reporter};
    kiln_text_list found = {0};
    kiln_table own = {0};
    for (size_t i = 0; i < plan->project.materials.count; i++) {
        const kiln_node *pattern = plan->project.materials.items[i];
        kiln_material_glob(&files, kiln_path_folder(&files.arena, pattern->where.file), pattern, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        kiln_table_insert(&own, kiln_span_of(found.items[i]), NULL);
        kiln_table_insert(paths, kiln_span_of(found.items[i]), NULL);
    }
    free(found.items);
    kiln_material_files_free(&files);
    kiln_mutex_lock(catalogue->mutex);
    kiln_table_free(&catalogue->paths);
    catalogue->paths = own;
    catalogue->patterns = digest_of_patterns(plan);
    kiln_mutex_unlock(catalogue->mutex);
}

/* A model's materials are named as if it were their folder. */
const char *kiln_file_of_material(const kiln_table *paths, const char *name, kiln_arena *arena) {
    const char *own = kiln_arena_format(arena, "%s" KILN_MATERIAL_SUFFIX, name);
    if (kiln_table_find(paths, kiln_span_of(own)))
        return own;
    for (const char *end = strchr(name, '/'); end; end = strchr(end + 1, '/'))
        if (kiln_table_find(paths, (kiln_span){name, (size_t)(end - name)}))
            return kiln_arena_copy(arena, name, (size_t)(end - name));
    return NULL;
}

const char *kiln_catalogue_recall(kiln_catalogue *catalogue, const kiln_plan *plan, const char *name,
                                  kiln_arena *arena) {
    kiln_digest patterns = digest_of_patterns(plan);
    kiln_mutex_lock(catalogue->mutex);
    const char *path = kiln_digest_equal(&patterns, &catalogue->patterns)
                           ? kiln_file_of_material(&catalogue->paths, name, arena)
                           : NULL;
    kiln_mutex_unlock(catalogue->mutex);
    return path && kiln_file_stat(kiln_path_join(arena, plan->place->root, path)).kind == KILN_FILE_REGULAR ? path
                                                                                                            : NULL;
}
