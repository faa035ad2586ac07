#include "pipeline/editor/material_index.h"

#include "pipeline/plan/shader_maps.h"
#include "system/path.h"
#include "system/thread.h"

struct kiln_material_index {
    kiln_mutex *mutex;
    kiln_digest patterns;
    kiln_table paths;
};

kiln_material_index *kiln_material_index_create(void) {
    kiln_material_index *index = KILN_NEW(kiln_material_index, 1);
    index->mutex = kiln_mutex_create();
    return index;
}

void kiln_material_index_destroy(kiln_material_index *index) {
    kiln_mutex_destroy(index->mutex);
    kiln_table_free(&index->paths);
    free(index);
}

static kiln_digest digest_of_patterns(const kiln_plan *plan) {
    kiln_key key = kiln_key_begin("patterns");
    for (size_t i = 0; i < plan->project.materials.count; i++) {
        kiln_key_add_text(&key, "file", plan->project.materials.items[i]->where.file);
        kiln_key_add_text(&key, "pattern", plan->project.materials.items[i]->text);
    }
    return kiln_key_end(&key);
}

bool kiln_material_index_fits(kiln_material_index *index, const kiln_plan *plan) {
    kiln_digest patterns = digest_of_patterns(plan);
    kiln_mutex_lock(index->mutex);
    bool fits = kiln_digest_equal(&patterns, &index->patterns);
    kiln_mutex_unlock(index->mutex);
    return fits;
}

void kiln_material_index_search(kiln_material_index *index, const kiln_plan *plan, kiln_inputs *inputs,
                                const kiln_reporter *reporter, kiln_table *paths) {
    kiln_material_files files = {plan->place->root, inputs, .reporter = reporter};
    kiln_text_list found = {0};
    kiln_table own = {0};
    for (size_t i = 0; i < plan->project.materials.count; i++) {
        const kiln_node *pattern = plan->project.materials.items[i];
        kiln_material_glob(&files, kiln_path_folder(&files.arena, pattern->where.file), pattern, &found);
    }
    for (size_t i = 0; i < found.count; i++) {
        kiln_table_add(&own, kiln_span_of(found.items[i]));
        kiln_table_add(paths, kiln_span_of(found.items[i]));
    }
    free(found.items);
    kiln_material_files_free(&files);
    kiln_mutex_lock(index->mutex);
    kiln_table_free(&index->paths);
    index->paths = own;
    index->patterns = digest_of_patterns(plan);
    kiln_mutex_unlock(index->mutex);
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

const char *kiln_material_index_recall(kiln_material_index *index, const kiln_plan *plan, const char *name,
                                       kiln_arena *arena) {
    kiln_digest patterns = digest_of_patterns(plan);
    kiln_mutex_lock(index->mutex);
    const char *path =
        kiln_digest_equal(&patterns, &index->patterns) ? kiln_file_of_material(&index->paths, name, arena) : NULL;
    kiln_mutex_unlock(index->mutex);
    return path && kiln_file_stat(kiln_path_join(arena, plan->place->root, path)).kind == KILN_FILE_REGULAR ? path
                                                                                                            : NULL;
}
