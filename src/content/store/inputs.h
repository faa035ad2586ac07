/* The files that a piece of work read, and the paths where it found none. While all of them are as they were, the
 * work would come out the same. */
#ifndef KILN_CONTENT_INPUTS_H
#define KILN_CONTENT_INPUTS_H

#include "core/table.h"
#include "system/digest.h"
#include "system/file.h"

typedef struct kiln_input {
    const char *path; /* Absolute. */
    bool listed;      /* A folder's names were read, not a file's bytes. */
    bool present;     /* It could be read. */
    bool settled;     /* Old enough that a later write must change `state`. */
    bool resolved;    /* It also matters which file the path leads to. */
    kiln_file_state state;
    kiln_digest digest;
    kiln_digest real_path; /* If it was resolved. */
    /* For a listed folder that was searched, of whose names only those in `sought` matter. */
    const kiln_table *sought;
    kiln_span names; /* Sorted, and each ended by a NUL. */
} kiln_input;

/* What is read in place of a path: another file, or bytes that cannot change. */
typedef struct kiln_substitute {
    const char *path; /* Absolute, or null. */
    kiln_span bytes;
} kiln_substitute;

/* All zero is empty. */
typedef struct kiln_inputs {
    kiln_table by_path;
    kiln_arena arena;
    const kiln_table *substitutes; /* May be null. An absolute, normal path -> its kiln_substitute. */
    bool torn;                     /* One path was read twice, with different content. */
    kiln_table *sought;            /* In lower case. Null until a folder is searched. */
    const char *confined_to;       /* May be null. A real folder: nothing outside it is read or listed. */
} kiln_inputs;

static inline size_t kiln_inputs_count(const kiln_inputs *inputs) {
    return inputs->by_path.count;
}

static inline kiln_input *kiln_inputs_at(const kiln_inputs *inputs, size_t index) {
    return inputs->by_path.entries[index].pointer;
}

/* kiln_file_read, remembered whether or not it succeeds. */
int kiln_inputs_read(kiln_inputs *inputs, const char *absolute_path, kiln_buffer *bytes);
/* kiln_path_real for a path that was read. From then on it is a change if links lead it to another file. */
const char *kiln_inputs_resolve(kiln_inputs *inputs, const char *absolute_path, kiln_arena *arena);
/* Appends a folder's names, sorted, which live in `arena`. The listing, or its failure, is remembered. */
int kiln_inputs_list_folder(kiln_inputs *inputs, const char *absolute_path, kiln_arena *arena, kiln_text_list *names);
/* Gives a folder's names, sorted and each ended by a NUL, for looking some up. Unlike a listing, it changes only when
 * a name comes or goes that was passed to kiln_inputs_seek, in any letter case. */
int kiln_inputs_search_folder(kiln_inputs *inputs, const char *absolute_path, kiln_span *names);
void kiln_inputs_seek(kiln_inputs *inputs, const char *lower_case_name);
/* Remembers a file that should hold `bytes`, without reading it. */
void kiln_inputs_expect(kiln_inputs *inputs, const char *absolute_path, kiln_span bytes);
/* The record of the path of `like`, if it was read, listed or searched as that one was. Otherwise null. */
kiln_input *kiln_inputs_find(const kiln_inputs *inputs, const kiln_input *like);
/* Adds the records of `from` that `to` lacks. `is_left_out` is null, or has a flag for each. */
void kiln_inputs_merge(kiln_inputs *to, const kiln_inputs *from, const bool *is_left_out);
void kiln_inputs_free(kiln_inputs *inputs);

typedef enum kiln_input_change {
    KILN_INPUT_SAME,
    KILN_INPUT_SETTLED, /* The same content, and the record was updated so that the next look is quick. */
    KILN_INPUT_EDITED,
    KILN_INPUT_APPEARED,
    KILN_INPUT_VANISHED,
} kiln_input_change;

kiln_input_change kiln_input_compare(kiln_input *input);
/* Sets `*worth_saving`, which may be null, if a record was updated. */
bool kiln_inputs_unchanged(kiln_inputs *inputs, bool *worth_saving);

void kiln_put_inputs(kiln_buffer *buffer, const kiln_inputs *inputs);
void kiln_take_inputs(kiln_cursor *cursor, kiln_inputs *inputs);

#endif
