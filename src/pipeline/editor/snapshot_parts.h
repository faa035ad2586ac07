/* An edition's insides. */
#ifndef KILN_EDITOR_SNAPSHOT_PARTS_H
#define KILN_EDITOR_SNAPSHOT_PARTS_H

#include "pipeline/editor/snapshot.h"
#include "system/thread.h"

/* What came of planning a name. Only `is_opened` changes once it is in the table. */
typedef struct kiln_answer {
    kiln_result result;
    kiln_frozen_name *frozen;
    kiln_buffer log;
    /* Texts, each with its NUL: its family, and the absolute paths of its sources. Empty if it
     * has to be planned again after any edit. */
    kiln_buffer needs;
    bool is_opened;
} kiln_answer;

typedef struct kiln_plain_shader {
    const kiln_planned_shader *planned; /* Null until it is. */
    kiln_result result;
    kiln_buffer log;
} kiln_plain_shader;

struct kiln_edition {
    atomic_size_t references;
    const kiln_edition_desc *desc;
    kiln_result project_result, passes_result;
    kiln_buffer warnings, errors; /* From reading those. */

    /* Held briefly, so that a look-up never waits for planning. */
    kiln_mutex *answering;
    kiln_table answers;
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
    kiln_table frozen_maps; /* A map's number -> its kiln_frozen_shader. */
    kiln_buffer map_errors; /* Of all materials so far: those that share a fault tell it only once. */
    kiln_arena arena;
};

/* edition.c */
kiln_buffer kiln_edition_take_log(kiln_edition *edition);

/* These need `planning`. */

/* answer_plain.c */
void kiln_answer_plain(kiln_edition *edition, size_t number, kiln_answer *to);

/* answer_material.c: also for a name that is nothing. */
void kiln_answer_material(kiln_edition *edition, const char *name, kiln_answer *to);
/* Reads it and its parents. Null if there is none, and without a map if it is faulty. */
const kiln_project_material *kiln_edition_read_material(kiln_edition *edition, const char *name, bool *file_is_faulty);
/* Fails the answer if a material has a plain shader's name too. */
bool kiln_answer_refuse_duplicate(kiln_edition *edition, const kiln_project_shader *shader, kiln_answer *to);
void kiln_edition_free_maps(kiln_edition *edition);

/* carry_over.c */
/* Fills the answer's `needs`. `family` is null for a plain shader. */
void kiln_answer_note_needs(const kiln_edition *edition, const kiln_planned_shader *shader, const char *family,
                            kiln_buffer *needs);
/* Copies the answers of `older` that its edited files cannot have changed. `edition` must not be shared yet. */
void kiln_edition_carry_over(kiln_edition *edition, kiln_edition *older);

#endif
