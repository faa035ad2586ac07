/* What a library holds, apart from how it is stored. A build, a merge and a patch all come down to this. */
#ifndef KILN_PACK_CONTENT_H
#define KILN_PACK_CONTENT_H

#include "core/report.h"
#include "pipeline/diagram/diagram.h"
#include "system/digest.h"

typedef struct kiln_pack_blob {
    kiln_digest digest; /* Of the bytes that a fetch gives. */
    size_t size;        /* Of those bytes. */
    kiln_span stream;   /* Null data until it is needed. */
    /* What the stream is made from. */
    kiln_span bytes;
    bool renumber;
} kiln_pack_blob;

typedef struct kiln_pack_leaf {
    kiln_pack_blob *code;
    kiln_pack_blob *reflection; /* May be null. */
    bool is_base;               /* Shared by many families. */
    kiln_code_format format;
    kiln_stage stage;
    kiln_environment environment;
    const char *entry;
} kiln_pack_leaf;

typedef struct kiln_pack_map {
    const kiln_library_entry *shape;  /* For its target, axes and count. */
    const uint32_t *const *constants; /* For each axis that is a specialisation constant, what each value sets it to. */
    const char *const *rules;
    size_t rule_count;
    const kiln_diagram *diagram;
    const kiln_pack_leaf *leaves; /* What the diagram's leaves number. */
    bool spells_out_arms;         /* To keep the identity that it has in a library of version 1. */
} kiln_pack_map;

typedef struct kiln_pack_entry {
    const char *name, *family;
    const kiln_pack_map *map;
    kiln_span data;
    const kiln_specialization *specializations;
    uint32_t specialization_count;
    const char *chunk; /* May be null. The family's first entry decides. */
} kiln_pack_entry;

typedef struct kiln_blob_use {
    kiln_pack_blob *blob;
    uint8_t kind;
    bool is_base;
} kiln_blob_use;

typedef struct kiln_pack_family {
    const char *name, *chunk;
    kiln_span record;
    kiln_digest identity;
    kiln_blob_use *uses; /* As the record numbers them. */
    uint32_t use_count;
    uint32_t first_entry;
    bool has_repeats;
} kiln_pack_family;

/* All zero is empty. Add blobs and entries, then finish it. It borrows whatever they point to. */
typedef struct kiln_content {
    KILN_ARRAY(kiln_pack_blob *) blobs;
    KILN_ARRAY(kiln_pack_entry) entries; /* Sorted by name and target, once finished. */
    kiln_table load_order;               /* Digests of the blobs that go first in their chunks. */
    kiln_arena arena;

    kiln_pack_family *families; /* Sorted by name. */
    size_t family_count;
    kiln_table targets; /* Sorted. */
    uint32_t shader_count;
    uint64_t permutation_count;
    kiln_digest identity;
} kiln_content;

kiln_pack_blob *kiln_content_add_blob(kiln_content *content, kiln_pack_blob blob);
/* Every blob needs its digest by now, and no two entries may have the same name and target. */
void kiln_content_finish(kiln_content *content);
void kiln_content_free(kiln_content *content);
/* The lowest version of the format that can hold it. */
uint32_t kiln_content_version(const kiln_content *content);
/* Null if there is none. */
kiln_pack_family *kiln_content_family(const kiln_content *content, const char *name);
int kiln_compare_pack_entries(const void *a, const void *b);
/* The level, counts and targets, which a manifest and a patch both have. */
void kiln_put_summary(kiln_buffer *out, const kiln_content *content, bool release);

/* Makes the stream if there is none yet. */
void kiln_pack_blob_encode(kiln_pack_blob *blob);
/* Sets the digest and size from the stream. False if that is malformed. */
bool kiln_pack_blob_identify(kiln_pack_blob *blob);

/* record.c: fills the family's record, uses and identity from its entries, which are sorted. */
void kiln_family_write_record(kiln_pack_family *family, const kiln_pack_entry *const *entries, size_t count,
                              kiln_arena *arena);
/* A family of that map alone, whose identity and uses are then the map's. Empty for null. */
kiln_pack_family kiln_pack_family_of_map(const kiln_pack_map *map, kiln_arena *arena);
/* diff.c: equal for maps with equal content. */
kiln_digest kiln_pack_map_identity(const kiln_pack_map *map);

/* load.c */

/* Adds all that the library holds. It must stay open, and have all its chunks. */
kiln_result kiln_content_add_library(kiln_content *content, const kiln_library *library, const kiln_reporter *reporter);
/* Adds and finishes, and fails unless the content has the identity that the library claims. */
kiln_result kiln_content_load(kiln_content *content, const kiln_library *library, const kiln_reporter *reporter);

#endif
