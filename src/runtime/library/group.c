/* From a blob's number in a chunk to its stream. */
#include "runtime/library/library.h"

typedef struct stored_blob {
    uint32_t size, frame_size; /* No frame: it is part of the dictionary. */
    uint32_t offset;           /* Among the frames, or in the dictionary. */
    uint32_t checksum;
} stored_blob;

typedef struct loaded_group {
    stored_blob *blobs;
    const char *members;
    const struct ZSTD_DDict_s *dictionary;
    kiln_arena arena; /* It lies in them itself. */
} loaded_group;

kiln_result kiln_fail_missing_chunk(const kiln_reporter *reporter, const kiln_chunk *chunk, const char *needed_by) {
    if (!needed_by)
        return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.missing-chunk", KILN_IN_FILE(chunk->file.path),
                         "chunk '%s' is missing", chunk->public.name);
    return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "library.missing-chunk", KILN_IN_FILE(chunk->file.path),
                     "'%s' needs chunk '%s', which is missing", needed_by, chunk->public.name);
}

static bool take_groups(kiln_chunk *chunk, kiln_span table) {
    kiln_arena *arena = &chunk->owner->arena;
    chunk->groups = kiln_arena_try_alloc(arena, chunk->group_count, sizeof *chunk->groups);
    kiln_cursor cursor = kiln_cursor_over(table);
    kiln_take(&cursor, KILN_FILE_HEADER_SIZE);
    uint64_t offset = table.size, blobs = 0;
    for (uint32_t i = 0; i < chunk->group_count && chunk->groups; i++) {
        kiln_group_place *group = &chunk->groups[i];
        group->first_blob = (uint32_t)blobs;
        group->blob_count = kiln_take_u32(&cursor);
        group->head.offset = offset;
        group->head.packed_size = kiln_take_u32(&cursor);
        group->head.size = kiln_take_u32(&cursor);
        group->frames_size = kiln_take_u32(&cursor);
        group->head.checksum = kiln_take_u64(&cursor);
        offset += (uint64_t)group->head.packed_size + group->frames_size;
        blobs += group->blob_count;
        cursor.failed |= !group->blob_count || group->blob_count > group->head.size;
    }
    if (cursor.failed || offset != chunk->file.size || blobs > UINT32_MAX || chunk->family_count > blobs)
        return false;
    chunk->blob_count = (uint32_t)blobs;
    chunk->families = kiln_arena_try_alloc(arena, chunk->family_count, sizeof *chunk->families);
    return !arena->out_of_memory;
}

kiln_result kiln_chunk_read_table(kiln_access *access, kiln_chunk *chunk) {
    const char *path = chunk->file.path;
    kiln_bytes table;
    kiln_result result = kiln_access_read(
        access, &chunk->file, 0, KILN_FILE_HEADER_SIZE + (size_t)chunk->group_count * KILN_GROUP_RECORD_SIZE, &table);
    if (!result)
        result = kiln_check_file_header(access->reporter, path, table.span, KILN_CHUNK_MAGIC);
    if (!result && !kiln_checksum_holds(table.span, chunk->table_checksum, UINT64_MAX))
        result = KILN_FAIL_DAMAGED(access->reporter, path, "the checksum of its index does not match");
    if (!result && !take_groups(chunk, table.span))
        result = KILN_FAIL_MALFORMED(access->reporter, &chunk->owner->arena, path);
    kiln_bytes_release(access, &table);
    return result;
}

static loaded_group *take_group_head(const kiln_group_place *place, kiln_span head, kiln_arena *arena) {
    loaded_group *group = kiln_arena_try_alloc(arena, 1, sizeof *group);
    stored_blob *blobs = kiln_arena_try_alloc(arena, place->blob_count, sizeof *blobs);
    if (!group || !blobs)
        return NULL;
    kiln_cursor cursor = kiln_cursor_over(head);
    uint64_t frames = 0, members = 0;
    for (stored_blob *blob = blobs; blob < blobs + place->blob_count; blob++) {
        blob->size = kiln_take_below(&cursor, KILN_MOST_DECODED_BYTES + 1);
        blob->frame_size = kiln_take_below(&cursor, (uint64_t)blob->size + 1);
        blob->checksum = blob->frame_size ? kiln_take_u32(&cursor) : 0;
        blob->offset = (uint32_t)(blob->frame_size ? frames : members);
        frames += blob->frame_size;
        members += blob->frame_size ? 0 : blob->size;
    }
    uint32_t tables_size = kiln_take_below(&cursor, UINT32_MAX);
    if (cursor.failed || frames != place->frames_size || tables_size + members != cursor.left)
        return NULL;
    *group = (loaded_group){.blobs = blobs, .members = cursor.at + tables_size};
    if (!frames || !cursor.left)
        return group;
    group->dictionary = kiln_create_dictionary(arena, (kiln_span){cursor.at, cursor.left}, tables_size != 0);
    return group->dictionary ? group : NULL;
}

static kiln_result load_group(kiln_access *access, kiln_chunk *chunk, kiln_group_place *place,
                              const loaded_group **out) {
    if (access->root->drops_dictionaries)
        atomic_store_explicit(&place->is_recent, true, memory_order_relaxed);
    *out = atomic_load(&place->loaded);
    if (*out)
        return KILN_OK;
    kiln_arena arena = kiln_exact_arena(&access->root->desc.allocator);
    kiln_bytes packed;
    kiln_span head;
    kiln_result result = kiln_access_read(access, &chunk->file, place->head.offset, place->head.packed_size, &packed);
    if (!result)
        result = kiln_access_section(access, chunk->file.path, &place->head, packed.span.data, &arena, &head);
    kiln_bytes_release(access, &packed);
    loaded_group *group = result ? NULL : take_group_head(place, head, &arena);
    if (!group) {
        kiln_arena_free(&arena);
        return result ? result : KILN_FAIL_MALFORMED(access->reporter, &arena, chunk->file.path);
    }
    group->arena = arena;
    void *earlier = NULL;
    if (atomic_compare_exchange_strong(&place->loaded, &earlier, group))
        atomic_fetch_add(&access->root->dictionary_bytes, kiln_arena_size(&arena));
    else
        kiln_arena_free(&arena);
    *out = earlier ? earlier : group;
    return KILN_OK;
}

static size_t drop_group(kiln_chunk *chunk, kiln_group_place *place) {
    loaded_group *group = atomic_load(&place->loaded);
    if (!group)
        return 0;
    kiln_arena arena = group->arena;
    atomic_store(&place->loaded, NULL);
    size_t size = kiln_arena_size(&arena);
    atomic_fetch_sub(&chunk->owner->dictionary_bytes, size);
    kiln_arena_free(&arena);
    return size;
}

void kiln_chunk_drop_dictionaries(kiln_chunk *chunk) {
    for (uint32_t i = 0; chunk->groups && i < chunk->group_count; i++)
        drop_group(chunk, &chunk->groups[i]);
}

uint64_t kiln_library_drop_dictionaries(kiln_library *root, uint64_t bytes) {
    uint64_t freed = 0;
    while (freed < bytes && atomic_load(&root->dictionary_bytes)) {
        kiln_chunk *chunk = &root->chunks[root->next_chunk];
        if (!chunk->groups || root->next_group == chunk->group_count) {
            root->next_chunk = (root->next_chunk + 1) % root->info.chunk_count;
            root->next_group = 0;
            continue;
        }
        kiln_group_place *place = &chunk->groups[root->next_group++];
        if (!atomic_exchange_explicit(&place->is_recent, false, memory_order_relaxed))
            freed += drop_group(chunk, place);
    }
    return freed;
}

static kiln_result unpack_frame(kiln_access *access, const kiln_chunk *chunk, uint64_t offset, const stored_blob *blob,
                                const loaded_group *group, kiln_bytes *out) {
    kiln_bytes frame;
    kiln_result result = kiln_access_read(access, &chunk->file, offset, blob->frame_size, &frame);
    if (!result && !kiln_checksum_holds(frame.span, blob->checksum, UINT32_MAX))
        result = KILN_FAIL_DAMAGED(access->reporter, chunk->file.path, "the checksum of a shader does not match");
    if (!result && access->recording && !kiln_preloaded_add(access->recording, &chunk->file, offset, frame.span))
        result = KILN_FAIL_MEMORY(access->reporter);
    if (!result)
        result = kiln_bytes_allocate(access, blob->size, out);
    if (!result)
        result = kiln_access_unpack(access, chunk->file.path, frame.span, group->dictionary, (kiln_span){0}, out->owned,
                                    blob->size);
    if (result)
        kiln_bytes_release(access, out);
    kiln_bytes_release(access, &frame);
    return result;
}

kiln_result kiln_chunk_stream(kiln_access *access, kiln_chunk *chunk, uint32_t number, kiln_bytes *out) {
    *out = (kiln_bytes){0};
    if (number >= chunk->blob_count)
        return KILN_FAIL_DAMAGED(access->reporter, chunk->file.path, "its index is malformed");
    uint32_t low = 0, high = chunk->group_count;
    while (high - low > 1) {
        uint32_t middle = low + (high - low) / 2;
        *(chunk->groups[middle].first_blob <= number ? &low : &high) = middle;
    }
    kiln_group_place *place = &chunk->groups[low];
    const loaded_group *group;
    KILN_TRY(load_group(access, chunk, place, &group));
    const stored_blob *blob = &group->blobs[number - place->first_blob];
    if (blob->frame_size)
        return unpack_frame(access, chunk, place->head.offset + place->head.packed_size + blob->offset, blob, group,
                            out);
    out->span = (kiln_span){group->members + blob->offset, blob->size};
    return KILN_OK;
}
