/* From a name to its family, and from a family to the streams of its blobs. */
#include "runtime/library/library.h"

#include "core/text.h"
#include "runtime/library/stream.h"

static bool take_family(kiln_span stored, const kiln_name *name, kiln_arena *arena, kiln_family *family) {
    family->chunk = name->chunk;
    const kiln_library *owner = name->chunk->owner;
    if (owner->patch)
        return kiln_family_read_record(arena, stored, name->chunk_name, family) &&
               kiln_patch_place_blobs(owner, name->family_number, family);
    kiln_cursor cursor = kiln_cursor_over(stored);
    if (!kiln_family_read_record(arena, kiln_take_span(&cursor), name->chunk_name, family))
        return false;
    uint32_t last[KILN_BLOB_REFLECTION + 1] = {0};
    for (kiln_family_blob *blob = family->blobs; blob < family->blobs + family->blob_count; blob++) {
        uint64_t place = kiln_take_number(&cursor);
        blob->is_base = place == 0;
        if (blob->is_base)
            blob->base_key = kiln_take(&cursor, KILN_BASE_KEY_SIZE);
        else
            blob->number = last[blob->kind] += kiln_unzigzag((uint32_t)(place - 1));
    }
    return !cursor.failed && !cursor.left;
}

static kiln_result load_family(kiln_access *access, const kiln_name *name, kiln_arena *arena, kiln_family **out) {
    const kiln_library *owner = name->chunk->owner;
    kiln_bytes stream;
    KILN_TRY(owner->patch
                 ? kiln_patch_stream(access, owner, kiln_patch_record_item(owner, name->family_number), &stream)
                 : kiln_chunk_stream(access, name->chunk, name->family_number, &stream));
    kiln_span stored = kiln_stream_plain(stream.span);
    if ((stream.owned || access->root->drops_dictionaries) && stored.data) {
        char *copy = kiln_arena_try_alloc(arena, stored.size, 1);
        stored.data = copy ? memcpy(copy, stored.data, stored.size) : NULL;
    }
    kiln_bytes_release(access, &stream);
    *out = kiln_arena_try_alloc(arena, 1, sizeof **out);
    if (!*out || !take_family(stored, name, arena, *out))
        return KILN_FAIL_MALFORMED(access->reporter, arena, name->chunk->file.path);
    return KILN_OK;
}

kiln_result kiln_family_of(kiln_access *access, const kiln_name *name, const kiln_family **out) {
    if (name->chunk->public.is_missing)
        return kiln_fail_missing_chunk(access->reporter, name->chunk, name->name);
    kiln_lazy *slot = &name->chunk->families[name->family_number];
    *out = atomic_load(slot);
    if (*out)
        return KILN_OK;
    kiln_arena arena = kiln_exact_arena(&access->root->desc.allocator);
    kiln_family *family = NULL;
    kiln_result result = load_family(access, name, &arena, &family);
    if (!result)
        *out = kiln_publish(name->chunk->owner, slot, family, &arena);
    kiln_arena_free(&arena);
    return result;
}

kiln_result kiln_entry_of(kiln_access *access, const kiln_name *name, const kiln_family **family,
                          const kiln_indexed_entry **out) {
    KILN_TRY(kiln_family_of(access, name, family));
    for (uint32_t low = 0, high = (*family)->entry_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        *out = &(*family)->entries[middle];
        int order = kiln_compare_names((*out)->public.name, (*out)->public.target, name->name, name->target);
        if (order == 0 && kiln_text_equal((*family)->name, name->family))
            return KILN_OK;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return KILN_FAIL_DAMAGED(access->reporter, name->chunk->file.path, "it lacks an entry that the manifest lists");
}

/* The base chunk's first blob lists the others by digest, so that no other chunk changes when it does. */
static kiln_result find_in_base(kiln_access *access, kiln_chunk *base, const char *key, uint32_t *number) {
    kiln_bytes stream;
    kiln_result result = kiln_chunk_stream(access, base, 0, &stream);
    kiln_span list = kiln_stream_plain(stream.span);
    *number = UINT32_MAX;
    for (size_t low = 0, high = list.size / KILN_BASE_RECORD_SIZE; low < high;) {
        size_t middle = low + (high - low) / 2;
        const char *record = list.data + middle * KILN_BASE_RECORD_SIZE;
        int order = memcmp(record, key, KILN_BASE_KEY_SIZE);
        if (order == 0)
            *number = kiln_load_u32(record + KILN_BASE_KEY_SIZE);
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    kiln_bytes_release(access, &stream);
    return result;
}

kiln_result kiln_family_stream(kiln_access *access, const kiln_family *family, uint32_t blob, kiln_bytes *out) {
    *out = (kiln_bytes){0};
    const kiln_family_blob *place = &family->blobs[blob];
    if (family->chunk->owner->patch)
        return kiln_patch_stream(access, family->chunk->owner, place->number, out);
    if (!place->base_key)
        return kiln_chunk_stream(access, family->chunk, place->number, out);
    kiln_chunk *base = access->root->base_chunk;
    if (!base)
        return KILN_FAIL_DAMAGED(access->reporter, access->root->manifest.path, "it lists no base chunk");
    if (base->public.is_missing)
        return kiln_fail_missing_chunk(access->reporter, base, family->name);
    uint32_t number;
    KILN_TRY(find_in_base(access, base, place->base_key, &number));
    return kiln_chunk_stream(access, base, number, out);
}
