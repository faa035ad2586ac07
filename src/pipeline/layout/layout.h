/* Assigns families to chunks: balanced at first, and stable ever after. It knows names and sizes, and no shaders.
 *
 * Chunks "0", "1" ... are filled evenly. Any other chunk gets only what a rule or the layout file sends there. */
#ifndef KILN_LAYOUT_LAYOUT_H
#define KILN_LAYOUT_LAYOUT_H

#include "core/buffer.h"
#include "core/memory.h"
#include "core/report.h"
#include "core/table.h"

enum {
    KILN_MOST_CHUNKS = 4096,
    KILN_LONGEST_CHUNK_NAME = 64
};

typedef struct kiln_layout_family {
    const char *name; /* Distinct among the families. */
    const char *path; /* Rules match this as well as the name. May be null. */
    uint64_t size;
} kiln_layout_family;

/* The first rule that matches decides, whatever the layout file says. */
typedef struct kiln_layout_rule {
    const char *pattern; /* For kiln_glob_match. A folder's name alone matches all below it. */
    const char *chunk;   /* Must pass kiln_is_chunk_name. It may be a number. */
} kiln_layout_rule;

typedef struct kiln_layout_desc {
    const kiln_layout_family *families;
    size_t family_count;
    /* Replaces the families' `size`, and is called only if a family has to be placed. May be null. */
    uint64_t (*measure)(void *user, size_t family);
    void *user;

    uint32_t count; /* Of numbered chunks. If 0, as many as give each about `size`; if that is 0 too, one. */
    uint64_t size;
    const kiln_layout_rule *rules;
    size_t rule_count;

    const char *file; /* The layout file's name, for messages. May be null. */
    kiln_span text;   /* What it holds; empty if there is none yet. */
    bool rebalance;   /* Place every family afresh. */
    bool locked;      /* Fail if the file would change. */
    bool partial;     /* Some families were left out: keep their lines. */
} kiln_layout_desc;

typedef struct kiln_layout {
    const char **chunks; /* The names of those that hold a family: numbers in order, then the others in order. */
    uint32_t chunk_count;
    uint32_t *chunk_of; /* For each family, its place in `chunks`. */
    bool changed;       /* The caller should write `text` to the layout file. */
    kiln_buffer text;
    kiln_arena arena;
} kiln_layout;

/* The result does not depend on the order of the families. Fails with INPUT. Release the layout either way. */
kiln_result kiln_layout_assign(const kiln_layout_desc *desc, const kiln_reporter *reporter, kiln_layout *layout);
void kiln_layout_free(kiln_layout *layout);

/* Letters, digits, `_` and `-`, so that it can be part of a file's name anywhere. */
bool kiln_is_chunk_name(const char *name);
bool kiln_is_numbered_chunk(const char *name);
bool kiln_layout_rule_matches(const kiln_layout_rule *rule, const char *path);
/* The order of `chunks`. */
int kiln_compare_chunk_names(const char *a, const char *b);

/* layout_file.c: the layout file has a sorted line `family: chunk` for each family. */

/* In both, `lines` maps a family to its chunk's name. Lines may come in any order, and twice, as merges leave them. */
kiln_result kiln_layout_file_read(kiln_span bytes, const char *file, kiln_arena *arena, const kiln_reporter *reporter,
                                  kiln_table *lines);
void kiln_layout_file_write(const kiln_table *lines, kiln_buffer *text);

#endif
