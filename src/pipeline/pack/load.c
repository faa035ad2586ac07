/* From an open library, patched or not, back to content. */
#include "pipeline/pack/content.h"

#include "core/text.h"
#include "runtime/library/library.h"

typedef struct library_loader {
    kiln_content *content;
    kiln_access access;
    kiln_table families; /* Address of a kiln_family -> its kiln_pack_map array. */
    kiln_table streams;  /* Digest -> the blob that keeps the stream. */
    bool keeps_identity;
} library_loader;

static kiln_result load_blob(library_loader *l, const kiln_family *family, uint32_t number, kiln_pack_blob **out) {
    kiln_bytes stream;
    kiln_pack_blob blob = {0};
    kiln_result result = kiln_family_stream(&l->access, family, number, &stream);
    blob.stream = stream.span;
    if (!result && !kiln_pack_blob_identify(&blob))
        result = KILN_FAIL_DAMAGED(l->access.reporter, family->chunk->file.path, "a shader is malformed");
    if (!result) {
        kiln_table_entry *known = kiln_table_insert(&l->streams, kiln_digest_span(&blob.digest), NULL);
        if (!known->pointer) {
            blob.stream.data = memcpy(KILN_NEW(char, stream.span.size), stream.span.data, stream.span.size);
            known->pointer = kiln_content_add_blob(l->content, blob);
        }
        *out = known->pointer;
    }
    kiln_bytes_release(&l->access, &stream);
    return result;
}

static kiln_pack_map convert_map(library_loader *l, const kiln_family *family, const kiln_map *map,
                                 kiln_pack_blob *const *blobs) {
    kiln_arena *arena = &l->content->arena;
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(arena, kiln_pack_leaf, map->leaf_count);
    for (uint32_t i = 0; i < map->leaf_count; i++) {
        const kiln_leaf *leaf = &map->leaves[i];
        const kiln_family_blob *code = &family->blobs[leaf->code_blob];
        uint32_t reflection1 = leaf->reflection_blob1;
        leaves[i] =
            (kiln_pack_leaf){.code = blobs[leaf->code_blob],
                             .reflection = reflection1 ? blobs[reflection1 - 1] : NULL,
                             .is_base = code->is_base && (!reflection1 || family->blobs[reflection1 - 1].is_base),
                             .format = (kiln_code_format)code->kind,
                             .stage = leaf->stage,
                             .environment = leaf->environment,
                             .entry = leaf->entry};
    }
    kiln_diagram diagram = {.axes = map->shape.axes,
                            .axis_count = map->shape.axis_count,
                            .branches = {map->branches, map->branch_count, map->branch_count},
                            .arms = {map->arms, map->arm_count, map->arm_count},
                            .root = map->root};
    return (kiln_pack_map){&map->shape,
                           map->constants,
                           map->rules,
                           map->rule_count,
                           kiln_arena_copy(arena, &diagram, sizeof diagram),
                           leaves,
                           map->spells_out_arms && l->keeps_identity};
}

static kiln_result load_maps(library_loader *l, const kiln_family *family, kiln_pack_map **out) {
    kiln_table_entry *known = kiln_table_insert(&l->families, (kiln_span){(const char *)&family, sizeof(void *)}, NULL);
    *out = known->pointer;
    if (*out)
        return KILN_OK;
    known->pointer = *out = KILN_ARENA_NEW(&l->content->arena, kiln_pack_map, family->map_count);
    kiln_pack_blob **blobs = KILN_NEW(kiln_pack_blob *, family->blob_count);
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < family->blob_count && !result; i++)
        result = load_blob(l, family, i, &blobs[i]);
    for (uint32_t i = 0; i < family->map_count && !result; i++)
        (*out)[i] = convert_map(l, family, &family->maps[i], blobs);
    free(blobs);
    return result;
}

static kiln_result load_entry(library_loader *l, const kiln_library *library, uint32_t index) {
    kiln_name *name = NULL;
    const kiln_family *family = NULL;
    const kiln_indexed_entry *entry = NULL;
    kiln_pack_map *maps = NULL;
    KILN_TRY(kiln_library_name(&l->access, library, index, &name));
    KILN_TRY(kiln_entry_of(&l->access, name, &family, &entry));
    KILN_TRY(load_maps(l, family, &maps));
    KILN_PUSH(l->content->entries, (kiln_pack_entry){.name = name->name,
                                                     .family = name->family,
                                                     .map = &maps[entry->map - family->maps],
                                                     .data = {entry->public.data, entry->public.data_size},
                                                     .specializations = entry->specializations,
                                                     .specialization_count = entry->specialization_count,
                                                     .chunk = name->chunk_name});
    return KILN_OK;
}

static kiln_result add_library(kiln_content *content, const kiln_library *library, bool keeps_identity,
                               const kiln_reporter *reporter) {
    library_loader l = {
        .content = content, .access = kiln_access_begin(library, reporter), .keeps_identity = keeps_identity};
    kiln_result result = KILN_OK;
    for (uint32_t i = 0; i < library->info.entry_count && !result; i++)
        result = load_entry(&l, library, i);
    kiln_access_end(&l.access);
    kiln_table_free(&l.families);
    kiln_table_free(&l.streams);
    return result;
}

kiln_result kiln_content_add_library(kiln_content *content, const kiln_library *library,
                                     const kiln_reporter *reporter) {
    return add_library(content, library, false, reporter);
}

kiln_result kiln_content_load(kiln_content *content, const kiln_library *library, const kiln_reporter *reporter) {
    KILN_TRY(add_library(content, library, true, reporter));
    kiln_content_finish(content);
    char identity[2 * KILN_DIGEST_SIZE + 1];
    kiln_to_hex(identity, content->identity.bytes, KILN_DIGEST_SIZE);
    if (!kiln_text_equal(identity, library->info.identity))
        return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "library.identity", KILN_IN_FILE(library->manifest.path),
                         "damaged: the content has the identity %.12s, and should have %.12s", identity,
                         library->info.identity);
    return KILN_OK;
}
