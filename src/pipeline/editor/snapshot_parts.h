/* A snapshot's insides. */
#ifndef KILN_EDITOR_SNAPSHOT_PARTS_H
#define KILN_EDITOR_SNAPSHOT_PARTS_H

#include "pipeline/editor/snapshot.h"
#include "system/thread.h"

/* What came of planning a name. Only `is_opened` changes once it is in the table. */
typedef struct kiln_plan_result {
    kiln_result result;
    kiln_detached_name *detached;
    kiln_buffer log;
    /* Texts, each with its NUL: its family, and the absolute paths of its sources. Empty if it
     * has to be planned again after any edit. */
    kiln_buffer needs;
    bool is_opened;
} kiln_plan_result;

typedef struct kiln_plain_shader {
    const kiln_planned_shader *planned; /* Null until it is. */
    kiln_result result;
    kiln_buffer log;
} kiln_plain_shader;

struct kiln_project_snapshot {
    atomic_size_t references;
    const kiln_project_snapshot_desc *desc;
    kiln_result project_result, passes_result;
    kiln_buffer warnings, errors; /* From reading those. */

    /* Held briefly, so that a look-up never waits for planning. */
    kiln_mutex *results_mutex;
    kiln_table results;
    bool is_opened;

    /* Guards the rest. */
    kiln_mutex *planning;
    kiln_table substitutes;
    kiln_inputs inputs;
    kiln_plan plan;
    const kiln_project_target *target;
    bool is_exact;
    kiln_reporter reporter;
    kiln_buffer log; /* What `reporter` was told since this was last taken. */

    kiln_table shader_numbers;
    kiln_plain_shader *plain;

    bool has_searched;
    kiln_table matches;     /* Of the `materials` patterns, once it has. */
    kiln_table added_files; /* Of materials -> whether they could be read. */
    kiln_table families;    /* The absolute path of a material's file -> its family. */
    kiln_table faulty_roots;
    kiln_table detached_maps; /* A map's number -> its kiln_detached_shader. */
    kiln_buffer map_errors;   /* Of all materials so far: those that share a fault tell it only once. */
    kiln_arena arena;
};

static inline kiln_buffer kiln_project_snapshot_take_log(kiln_project_snapshot *snapshot) {
    kiln_buffer log = snapshot->log;
    snapshot->log = (kiln_buffer){0};
    return log;
}

/* These need `planning`. */

/* plan_plain.c */
void kiln_project_snapshot_plan_plain(kiln_project_snapshot *snapshot, size_t number, kiln_plan_result *to);

/* plan_material.c: also for a name that does not exist. */
void kiln_project_snapshot_plan_material(kiln_project_snapshot *snapshot, const char *name, kiln_plan_result *to);
/* Reads it and its parents. Null if there is none, and without a map if it is faulty. */
const kiln_project_material *kiln_project_snapshot_read_material(kiln_project_snapshot *snapshot, const char *name,
                                                                 bool *file_is_faulty);
/* Fails if a material has a plain shader's name too. */
kiln_result kiln_project_snapshot_refuse_duplicate(kiln_project_snapshot *snapshot, const kiln_project_shader *shader);
void kiln_project_snapshot_free_maps(kiln_project_snapshot *snapshot);

/* carry_over.c */
/* Fills a result's `needs`. `family` is null for a plain shader. */
void kiln_project_snapshot_list_needs(const kiln_project_snapshot *snapshot, const kiln_planned_shader *shader,
                                      const char *family, kiln_buffer *needs);
/* Copies the results of `older` that its edited files cannot have changed. `snapshot` must not be shared yet. */
void kiln_project_snapshot_carry_over(kiln_project_snapshot *snapshot, kiln_project_snapshot *older);

#endif
