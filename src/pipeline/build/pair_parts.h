/* What pairs.c, pair_varyings.c and pair_bindings.c share. */
#ifndef KILN_BUILD_PAIR_PARTS_H
#define KILN_BUILD_PAIR_PARTS_H

#include "pipeline/compiler/sharing.h"
#include "pipeline/plan/plan.h"

/* What the jobs with one source and one set of options have in common. */
typedef struct kiln_pair_source {
    kiln_annotations annotations; /* Of every branch, since what moves in one job moves in all. */
    kiln_table moves;             /* The words for kiln_varyings_apply, each once. */
} kiln_pair_source;

typedef struct kiln_pair_varying {
    kiln_reflected item;  /* With the name that kiln_varying_name gives. */
    const char *members;  /* The types in a block. Empty if it is none, or the code is not SPIR-V. */
    const char *semantic; /* Null if it has none or that is not known. */
} kiln_pair_varying;

typedef struct kiln_pair_resource {
    const kiln_reflected *item; /* Followed by its members. */
    size_t member_count;
    const char *key;          /* Equal for what both stages mean as one resource. */
    kiln_placement placement; /* EXPLICIT unless `bindings: auto` lets Kiln move it. */
    bool is_stated;           /* The source gives its binding, as far as can be told. */
    bool has_only_register;
    kiln_resource use; /* All zero unless SPIR-V that ships as such uses it. */
} kiln_pair_resource;

/* A compiled job of a pair. */
typedef struct kiln_paired_job {
    const kiln_options *options;
    kiln_pair_source *source;
    kiln_annotations
        annotations; /* Of the branches that it may take. Only while its varyings and resources are listed. */
    KILN_ARRAY(kiln_reflected) reflection;
    KILN_ARRAY(kiln_pair_varying) varyings;
    KILN_ARRAY(kiln_pair_resource) resources;
} kiln_paired_job;

typedef struct kiln_pair {
    kiln_arena *arena;
    KILN_ARRAY(kiln_paired_job *) jobs;
    KILN_ARRAY(const kiln_planned_shader *) shaders;
    bool may_move;       /* Its jobs are still as the compiler made them. */
    bool lacks_semantic; /* Some varying does, so `auto` goes by names. */
    bool varyings_differ;
    bool is_unsettled;     /* A comparison counted on a move, and must be made again. */
    kiln_table split_keys; /* Those that the two stages declare differently, so that each has its own. */
} kiln_pair;

/* pair_varyings.c */

void kiln_pair_list_varyings(kiln_pair *pair, kiln_paired_job *job, kiln_span code);
/* Why the pixel shader cannot read what it needs, or null. */
const char *kiln_pair_compare_varyings(kiln_pair *pair, const kiln_paired_job *vertex, const kiln_paired_job *pixel);
/* After all comparisons: adds to the sources' `moves`. */
void kiln_pair_place_varyings(kiln_pair *pair);

/* pair_bindings.c */

void kiln_pair_list_resources(kiln_pair *pair, kiln_paired_job *job, kiln_span code);
/* Why the two cannot be bound together, or null. Sets `warning` if they can, but likely not as was meant. */
const char *kiln_pair_compare_resources(kiln_pair *pair, const kiln_paired_job *vertex, const kiln_paired_job *pixel,
                                        const char **warning);
/* After all comparisons: adds to the sources' `moves`. */
void kiln_pair_place_resources(kiln_pair *pair);

#endif
