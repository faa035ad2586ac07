/* A patch laid over a library. Families that it does not list are the library's own. */
#include "runtime/library/library.h"

#include "core/text.h"

#include <stdlib.h>

enum {
    PATCH_START_SIZE = KILN_FILE_HEADER_SIZE + 16, /* With its size, and the checksum of all that follows. */
};

typedef struct patch_item {
    kiln_patch_source source;
    bool is_base;
    uint8_t hops;
    uint32_t old_name, number; /* The number is of a blob in that name's family, or of an item. */
    kiln_span frame;           /* Empty if the item equals its source. */
    uint32_t size, checksum;
} patch_item;

typedef struct patch_family {
    const char *name, *chunk_name;
    uint32_t first_item, blob_count;
} patch_family;

typedef struct kiln_patch {
    kiln_chunk chunk;
    patch_family *families;
    patch_item *items;
    uint32_t item_count;
} kiln_patch;

static kiln_result old_stream(kiln_access *access, const kiln_library *patched, const patch_item *item,
                              kiln_bytes *out) {
    kiln_name *name = NULL;
    const kiln_family *family = NULL;
    KILN_TRY(kiln_library_name(access, patched->below, item->old_name, &name));
    KILN_TRY(kiln_family_of(access, name, &family));
    if (item->source == KILN_FROM_OLD_BLOB)
        return item->number < family->blob_count
                   ? kiln_family_stream(access, family, item->number, out)
                   : KILN_FAIL_DAMAGED(access->reporter, patched->manifest.path, "its index is malformed");
    KILN_TRY(kiln_bytes_allocate(access, 1 + family->record.size, out));
    *(char *)out->owned = KILN_STREAM_PLAIN;
    memcpy((char *)out->owned + 1, family->record.data, family->record.size);
    return KILN_OK;
}

kiln_result kiln_patch_stream(kiln_access *access, const kiln_library *patched, uint32_t number, kiln_bytes *out) {
    const patch_item *item = &patched->patch->items[number];
    const char *path = patched->manifest.path;
    kiln_bytes source = {0};
    kiln_result result = item->source == KILN_FROM_NOTHING ? KILN_OK
                         : item->source == KILN_FROM_ITEM  ? kiln_patch_stream(access, patched, item->number, &source)
                                                           : old_stream(access, patched, item, &source);
    *out = source;
    if (result || !item->frame.size)
        return result;
    result = kiln_bytes_allocate(access, item->size, out);
    if (!result)
        result = kiln_access_unpack(access, path, item->frame, NULL, source.span, out->owned, item->size);
    if (!result && !kiln_checksum_holds(out->span, item->checksum, UINT32_MAX))
        result = KILN_FAIL_DAMAGED(access->reporter, path, "a patched shader does not match its checksum");
    if (result)
        kiln_bytes_release(access, out);
    kiln_bytes_release(access, &source);
    return result;
}

uint32_t kiln_patch_record_item(const kiln_library *patched, uint32_t family_number) {
    return patched->patch->families[family_number].first_item;
}

bool kiln_patch_place_blobs(const kiln_library *patched, uint32_t family_number, kiln_family *family) {
    const patch_family *listed = &patched->patch->families[family_number];
    if (listed->blob_count != family->blob_count)
        return false;
    for (uint32_t i = 0; i < family->blob_count; i++) {
        family->blobs[i].number = listed->first_item + 1 + i;
        family->blobs[i].is_base = patched->patch->items[family->blobs[i].number].is_base;
    }
    return true;
}

static void take_patch_items(kiln_library *library, kiln_cursor *cursor, kiln_cursor *frames) {
    kiln_patch *patch = library->patch;
    patch->items = kiln_take_array(&library->arena, cursor, sizeof(patch_item), &patch->item_count);
    uint32_t old_name = 0, old_blob = 0;
    for (uint32_t i = 0; i < patch->item_count && !cursor->failed; i++) {
        patch_item *item = &patch->items[i];
        uint32_t flags = kiln_take_below(cursor, 8);
        item->source = (kiln_patch_source)(flags & 3);
        item->is_base = flags >> 2;
        if (item->source == KILN_FROM_ITEM) {
            item->number = i - 1 - kiln_take_below(cursor, i);
            item->hops = cursor->failed ? 0 : (uint8_t)(patch->items[item->number].hops + 1);
            cursor->failed |= item->hops > KILN_MOST_PATCH_HOPS;
        } else if (item->source != KILN_FROM_NOTHING) {
            item->old_name = old_name += kiln_unzigzag(kiln_take_below(cursor, UINT64_MAX));
            cursor->failed |= old_name >= library->below->info.entry_count;
        }
        if (item->source == KILN_FROM_OLD_BLOB)
            item->number = old_blob += kiln_unzigzag(kiln_take_below(cursor, UINT64_MAX));
        item->frame.size = kiln_take_below(cursor, UINT32_MAX);
        item->frame.data = kiln_take(frames, item->frame.size);
        if (item->frame.size) {
            item->size = kiln_take_below(cursor, KILN_MOST_DECODED_BYTES + 1);
            item->checksum = kiln_take_u32(cursor);
        }
    }
    cursor->failed |= frames->failed || frames->left;
}

static void take_patch_families(kiln_library *library, kiln_cursor *cursor) {
    kiln_patch *patch = library->patch;
    kiln_chunk *chunk = &patch->chunk;
    patch->families = kiln_take_array(&library->arena, cursor, sizeof(patch_family), &chunk->family_count);
    chunk->families = kiln_arena_try_alloc(&library->arena, chunk->family_count, sizeof *chunk->families);
    uint32_t item = 0;
    for (uint32_t i = 0; i < chunk->family_count && !cursor->failed; i++) {
        patch_family *family = &patch->families[i];
        family->name = kiln_take_text(cursor);
        family->chunk_name = kiln_take_text(cursor);
        cursor->failed |= !kiln_is_safe_chunk_name(family->chunk_name);
        family->first_item = item;
        family->blob_count = kiln_take_below(cursor, patch->item_count - item);
        item += 1 + family->blob_count;
    }
}

static int compare_with_family(const void *name, const void *family) {
    return strcmp(name, ((const patch_family *)family)->name);
}

/* Points the name at the patch, if that has its family. */
static void redirect(kiln_patch *patch, kiln_name *name) {
    const patch_family *family =
        bsearch(name->family, patch->families, patch->chunk.family_count, sizeof *family, compare_with_family);
    if (!family)
        return;
    name->chunk = &patch->chunk;
    name->chunk_name = family->chunk_name;
    name->family_number = (uint32_t)(family - patch->families);
}

/* The new names are runs of the old: some kept, some dropped, then some added. */
static kiln_result take_patched_names(kiln_access *access, kiln_library *library, kiln_cursor *cursor) {
    uint32_t count = library->info.entry_count, old_count = library->below->info.entry_count, at = 0, old = 0;
    cursor->failed |= count > (uint64_t)old_count + cursor->left;
    kiln_name *names = library->names =
        cursor->failed ? NULL : kiln_arena_try_alloc(&library->arena, count, sizeof *names);
    while (names && at < count && !cursor->failed) {
        for (uint32_t kept = kiln_take_below(cursor, (uint64_t)KILN_MIN(count - at, old_count - old) + 1); kept;
             kept--) {
            kiln_name *was = NULL;
            KILN_TRY(kiln_library_name(access, library->below, old++, &was));
            names[at] =
                (kiln_name){was->name, was->target, was->family, was->chunk_name, was->chunk, was->family_number, NULL};
            redirect(library->patch, &names[at++]);
        }
        old += kiln_take_below(cursor, (uint64_t)old_count - old + 1);
        for (uint32_t added = kiln_take_below(cursor, (uint64_t)count - at + 1); added; added--, at++) {
            names[at].name = kiln_take_text(cursor);
            names[at].target = kiln_take_text(cursor);
            names[at].family = kiln_take_text(cursor);
            redirect(library->patch, &names[at]);
            cursor->failed |= !names[at].chunk;
        }
    }
    if (cursor->failed || cursor->left || library->arena.out_of_memory)
        return KILN_FAIL_MALFORMED(access->reporter, &library->arena, library->manifest.path);
    return KILN_OK;
}

static kiln_result check_base(const kiln_library *library, const char *made_for) {
    const kiln_library *base = library->below;
    const kiln_reporter *reporter = &library->desc.reporter;
    kiln_location where = KILN_IN_FILE(library->manifest.path);
    if (kiln_text_equal(made_for, base->info.identity))
        return KILN_OK;
    for (const kiln_library *earlier = base; earlier; earlier = earlier->below)
        if (kiln_text_equal(library->info.identity, earlier->info.identity))
            return KILN_FAIL(reporter, KILN_ERROR_VERSION, "patch.applied", where,
                             "the library has this patch already: it leads from %.12s to %.12s", made_for,
                             library->info.identity);
    return KILN_FAIL(reporter, KILN_ERROR_VERSION, "patch.base", where,
                     "wrong base or wrong order: the patch was made for library %.12s, and this one is %.12s", made_for,
                     base->info.identity);
}

static kiln_result read_patch(kiln_access *access, kiln_library *library) {
    const char *path = library->manifest.path;
    kiln_span bytes = library->manifest_bytes;
    kiln_cursor file = kiln_cursor_over(bytes);
    kiln_take(&file, KILN_FILE_HEADER_SIZE);
    uint64_t size = kiln_take_u64(&file), checksum = kiln_take_u64(&file);
    if (file.failed || bytes.size < size)
        return KILN_FAIL(access->reporter, KILN_ERROR_CORRUPT, "patch.truncated", KILN_IN_FILE(path),
                         "the patch is truncated: it has %llu of %llu bytes", (unsigned long long)bytes.size,
                         (unsigned long long)KILN_MAX(size, PATCH_START_SIZE));
    if (bytes.size != size || !kiln_checksum_holds((kiln_span){file.at, file.left}, checksum, UINT64_MAX))
        return KILN_FAIL_DAMAGED(access->reporter, path, "its checksum does not match");
    unsigned char identities[2][KILN_IDENTITY_SIZE];
    char made_for[2 * KILN_IDENTITY_SIZE + 1];
    kiln_take_into(&file, identities, sizeof identities);
    kiln_to_hex(made_for, identities[0], KILN_IDENTITY_SIZE);
    kiln_to_hex(library->info.identity, identities[1], KILN_IDENTITY_SIZE);
    kiln_section section = {.packed_size = kiln_take_u32(&file)};
    section.size = kiln_take_u32(&file);
    section.checksum = kiln_take_u64(&file);
    const char *packed = kiln_take(&file, section.packed_size);
    if (file.failed)
        return KILN_FAIL_DAMAGED(access->reporter, path, "its index is malformed");
    kiln_span index;
    KILN_TRY(check_base(library, made_for));
    KILN_TRY(kiln_access_section(access, path, &section, packed, &library->arena, &index));
    kiln_cursor cursor = kiln_cursor_over(index);
    kiln_library_take_summary(library, &cursor);
    library->info.chunk_count = library->below->info.chunk_count;
    library->info.file_bytes = library->below->info.file_bytes + size;
    take_patch_items(library, &cursor, &file);
    take_patch_families(library, &cursor);
    return take_patched_names(access, library, &cursor);
}

static kiln_result mount(kiln_library *library, const char *patch_path) {
    const kiln_reporter *reporter = &library->desc.reporter;
    const char *path = kiln_arena_try_join(&library->arena, patch_path, "", "");
    library->patch = kiln_arena_try_alloc(&library->arena, 1, sizeof(kiln_patch));
    if (!path || !library->patch)
        return KILN_FAIL_MEMORY(reporter);
    library->patch->chunk = (kiln_chunk){.owner = library, .file.path = path};
    kiln_result result = kiln_library_read_manifest(library, path, KILN_PATCH_MAGIC);
    if (result == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(reporter, result, "patch.missing", KILN_IN_FILE(path), "there is no such patch");
    kiln_access access = kiln_access_begin(library, reporter);
    if (!result)
        result = read_patch(&access, library);
    kiln_access_end(&access);
    return result;
}

kiln_result kiln_library_mount_as(const kiln_library *base, const kiln_library_desc *desc, const char *patch_path,
                                  kiln_library **out) {
    *out = NULL;
    int patches = 0;
    for (const kiln_library *at = base; at->below; at = at->below)
        patches++;
    if (patches == KILN_MOST_MOUNTED_PATCHES)
        return KILN_FAIL(&base->desc.reporter, KILN_ERROR_LIMIT, "patch.chain", KILN_IN_FILE(patch_path),
                         "at most %d patches can be mounted; apply them instead", KILN_MOST_MOUNTED_PATCHES);
    kiln_library *library;
    kiln_result result = kiln_library_create(desc, &library);
    if (!result) {
        library->below = (kiln_library *)base;
        library->root = base->root;
        atomic_fetch_add(&library->below->references, 1);
        result = mount(library, patch_path);
    }
    if (result)
        kiln_library_close(library);
    else
        *out = library;
    return result;
}

kiln_result kiln_library_mount(const kiln_library *base, const char *patch_path, kiln_library **out) {
    if (out)
        *out = NULL;
    if (!base || !patch_path || !out)
        return KILN_FAIL(base ? &base->desc.reporter : NULL, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "mounting needs a library, a patch and somewhere to put the result");
    return kiln_library_mount_as(base, &base->desc, patch_path, out);
}
