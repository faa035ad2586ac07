#include "pipeline/pack/chunk.h"

#include "core/checksum.h"

/* In decoded bytes. A reader keeps each solid group that it has used, so those are small. */
enum {
    SOLID_GROUP_SIZE = 64 << 10,
    CODE_GROUP_SIZE = 4 << 20,
};

typedef struct chunk_builder {
    kiln_chunk_plan *chunk;
    kiln_table numbers; /* Digest -> number in the chunk. */
    size_t group_start, group_size;
} chunk_builder;

static void end_group(chunk_builder *b, bool solid) {
    size_t end = b->chunk->blobs.count;
    if (end > b->group_start)
        KILN_PUSH(b->chunk->groups, (kiln_planned_group){b->group_start, end - b->group_start, solid});
    b->group_start = end;
    b->group_size = 0;
}

/* Names choose where groups end, so that a family's growth does not move the ends of all later groups, and the cache
 * still has those. */
static bool may_end_after(const kiln_pack_family *family, size_t size, size_t usual_size) {
    return size >= 2 * usual_size || (size >= usual_size && kiln_checksum(family->name, strlen(family->name)) % 4 == 0);
}

static size_t usual_size_of(uint8_t kind) {
    return kind == KILN_BLOB_REFLECTION ? SOLID_GROUP_SIZE : CODE_GROUP_SIZE;
}

static void add_blob(chunk_builder *b, const kiln_blob_use *use) {
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&b->numbers, kiln_digest_span(&use->blob->digest), &is_new);
    if (!is_new)
        return;
    if (b->group_size >= 3 * usual_size_of(use->kind))
        end_group(b, use->kind == KILN_BLOB_REFLECTION);
    entry->number = b->chunk->blobs.count;
    KILN_PUSH(b->chunk->blobs, use->blob);
    b->group_size += use->blob->size;
}

static int compare_digests(const void *a, const void *b) {
    return memcmp(&((const kiln_blob_use *)a)->blob->digest, &((const kiln_blob_use *)b)->blob->digest,
                  KILN_DIGEST_SIZE);
}

/* The base chunk goes by digest, so that it does not depend on which family uses a blob first. */
static void add_blobs(chunk_builder *b, uint8_t kind) {
    const kiln_chunk_plan *chunk = b->chunk;
    KILN_ARRAY(kiln_blob_use) shared = {0};
    for (size_t i = 0; i < chunk->families.count; i++) {
        const kiln_pack_family *family = chunk->families.items[i];
        for (const kiln_blob_use *use = family->uses; use < family->uses + family->use_count; use++) {
            if (use->kind == kind && use->is_base && chunk->is_base)
                KILN_PUSH(shared, *use);
            else if (use->kind == kind && !use->is_base && !chunk->is_base)
                add_blob(b, use);
        }
        if (may_end_after(family, b->group_size, usual_size_of(kind)))
            end_group(b, kind == KILN_BLOB_REFLECTION);
    }
    kiln_sort(shared.items, shared.count, sizeof *shared.items, compare_digests);
    for (size_t i = 0; i < shared.count; i++)
        add_blob(b, &shared.items[i]);
    end_group(b, kind == KILN_BLOB_REFLECTION);
    free(shared.items);
}

typedef struct ranked_use {
    const kiln_blob_use *use;
    size_t rank;
} ranked_use;

static int compare_ranks(const void *a, const void *b) {
    const ranked_use *left = a, *right = b;
    int order = left->use->kind - right->use->kind;
    return order ? order : (left->rank > right->rank) - (left->rank < right->rank);
}

/* In groups of their own, so that loading them reads one stretch of the file, and no dictionary of the others. */
static void add_first_blobs(chunk_builder *b, const kiln_table *load_order) {
    KILN_ARRAY(ranked_use) first = {0};
    for (size_t i = 0; i < b->chunk->families.count; i++) {
        const kiln_pack_family *family = b->chunk->families.items[i];
        for (const kiln_blob_use *use = family->uses; use < family->uses + family->use_count; use++) {
            const kiln_table_entry *entry = kiln_table_find(load_order, kiln_digest_span(&use->blob->digest));
            if (entry && use->is_base == b->chunk->is_base)
                KILN_PUSH(first, (ranked_use){use, (size_t)(entry - load_order->entries)});
        }
    }
    kiln_sort(first.items, first.count, sizeof *first.items, compare_ranks);
    for (size_t i = 0; i < first.count; i++) {
        const kiln_blob_use *use = first.items[i].use;
        add_blob(b, use);
        if (i + 1 == first.count || first.items[i + 1].use->kind != use->kind)
            end_group(b, use->kind == KILN_BLOB_REFLECTION);
    }
    free(first.items);
}

static kiln_pack_blob *keep_stream(kiln_chunk_plan *chunk, kiln_buffer *stream) {
    kiln_pack_blob *blob = KILN_ARENA_NEW(&chunk->arena, kiln_pack_blob, 1);
    blob->stream = (kiln_span){kiln_arena_copy(&chunk->arena, stream->data, stream->size), stream->size};
    kiln_pack_blob_identify(blob);
    kiln_buffer_free(stream);
    return blob;
}

static kiln_pack_blob *store_family(chunk_builder *b, const kiln_pack_family *family) {
    kiln_buffer stream = {0};
    kiln_buffer_add_char(&stream, KILN_STREAM_PLAIN);
    kiln_put_span(&stream, family->record);
    uint32_t last[KILN_BLOB_REFLECTION + 1] = {0};
    for (const kiln_blob_use *use = family->uses; use < family->uses + family->use_count; use++) {
        if (use->is_base) {
            kiln_put_number(&stream, 0);
            kiln_buffer_add(&stream, use->blob->digest.bytes, KILN_BASE_KEY_SIZE);
            continue;
        }
        uint32_t number = (uint32_t)kiln_table_find(&b->numbers, kiln_digest_span(&use->blob->digest))->number;
        kiln_put_number(&stream, (uint64_t)kiln_zigzag(number - last[use->kind]) + 1);
        last[use->kind] = number;
    }
    return keep_stream(b->chunk, &stream);
}

static int compare_base_records(const void *a, const void *b) {
    return memcmp(a, b, KILN_BASE_KEY_SIZE);
}

static kiln_pack_blob *store_base_list(chunk_builder *b) {
    kiln_buffer stream = {0};
    kiln_buffer_add_char(&stream, KILN_STREAM_PLAIN);
    for (size_t i = 0; i < b->numbers.count; i++) {
        kiln_buffer_add(&stream, b->numbers.entries[i].key.data, KILN_BASE_KEY_SIZE);
        kiln_put_u32(&stream, (uint32_t)b->numbers.entries[i].number);
    }
    kiln_sort(stream.data + 1, b->numbers.count, KILN_BASE_RECORD_SIZE, compare_base_records);
    return keep_stream(b->chunk, &stream);
}

/* The index comes first, and yet holds the numbers of all that follows. So its places are kept free until the end. */
void kiln_chunk_plan_fill(kiln_chunk_plan *chunk, const kiln_table *load_order) {
    chunk_builder b = {.chunk = chunk};
    size_t index_count = chunk->is_base ? 1 : chunk->families.count;
    for (size_t i = 0; i < index_count; i++) {
        const kiln_pack_family *family = chunk->families.items[i];
        KILN_PUSH(chunk->blobs, NULL);
        b.group_size += family->record.size;
        if (i + 1 == index_count || may_end_after(family, b.group_size, SOLID_GROUP_SIZE))
            end_group(&b, true);
    }
    if (load_order->count)
        add_first_blobs(&b, load_order);
    for (int kind = 0; kind < KILN_CODE_FORMAT_COUNT; kind++)
        add_blobs(&b, (uint8_t)kind);
    add_blobs(&b, KILN_BLOB_REFLECTION);
    for (size_t i = 0; i < index_count; i++)
        chunk->blobs.items[i] = chunk->is_base ? store_base_list(&b) : store_family(&b, chunk->families.items[i]);
    kiln_table_free(&b.numbers);
}

void kiln_chunk_plan_free(kiln_chunk_plan *chunk) {
    free(chunk->families.items);
    free(chunk->blobs.items);
    free(chunk->groups.items);
    kiln_arena_free(&chunk->arena);
}
