/* Reads the manifest and finds the chunks. */
#include "runtime/library/library.h"

#include "core/text.h"

enum {
    MOST_OPEN_ATTEMPTS = 8,
    MANIFEST_START_SIZE = KILN_FILE_HEADER_SIZE + 12, /* With the checksum and size of its directory. */
};

kiln_result kiln_library_create(const kiln_library_desc *desc, kiln_library **out) {
    kiln_library *library = *out = kiln_allocator_allocate(&desc->allocator, sizeof *library);
    if (!library)
        return KILN_FAIL_MEMORY(&desc->reporter);
    *library = (kiln_library){.desc = *desc, .references = 1, .root = library, .companion = ""};
    library->arena = kiln_exact_arena(&library->desc.allocator);
    library->desc.path = kiln_arena_try_join(&library->arena, desc->path, "", "");
    library->desc.target = desc->target ? kiln_arena_try_join(&library->arena, desc->target, "", "") : NULL;
    return library->arena.out_of_memory ? KILN_FAIL_MEMORY(&desc->reporter) : KILN_OK;
}

static const char *file_in_library(kiln_library *library, const char *name) {
    const char *folder = library->desc.path;
    return kiln_arena_try_join(&library->arena, folder, !*folder || kiln_ends_with(folder, "/") ? "" : "/", name);
}

void kiln_library_take_summary(kiln_library *library, kiln_cursor *cursor) {
    kiln_library_info *info = &library->info;
    library->is_release = kiln_take_below(cursor, 2);
    info->entry_count = kiln_take_below(cursor, UINT32_MAX - KILN_NAMES_PER_PAGE);
    info->shader_count = kiln_take_below(cursor, UINT32_MAX);
    info->permutation_count = kiln_take_number(cursor);
    info->targets = kiln_take_texts(&library->arena, cursor, &info->target_count);
}

bool kiln_is_safe_chunk_name(const char *name) {
    while (kiln_is_word_char(*name) || *name == '-')
        name++;
    return !*name;
}

static void take_chunk(kiln_library *library, kiln_cursor *cursor, kiln_chunk *chunk) {
    chunk->owner = library;
    const char *name = chunk->public.name = kiln_take_text(cursor);
    cursor->failed |= !kiln_is_safe_chunk_name(name);
    unsigned char id[KILN_CHUNK_ID_SIZE];
    char digits[1 + 2 * KILN_CHUNK_ID_SIZE + 1] = "-";
    kiln_take_into(cursor, id, sizeof id);
    kiln_to_hex(digits + 1, id, sizeof id);
    chunk->public.file = kiln_arena_try_join(&library->arena, name, digits, KILN_CHUNK_SUFFIX);
    chunk->file.path = chunk->public.file ? file_in_library(library, chunk->public.file) : NULL;
    chunk->public.size = kiln_take_number(cursor);
    chunk->family_count = kiln_take_below(cursor, (uint64_t)library->info.entry_count + 1);
    chunk->group_count = kiln_take_below(cursor, KILN_MOST_DECODED_BYTES / KILN_GROUP_RECORD_SIZE);
    chunk->table_checksum = kiln_take_u64(cursor);
    library->info.file_bytes += chunk->public.size;
    if (!chunk->family_count)
        library->base_chunk = chunk;
}

static kiln_result read_directory(kiln_library *library) {
    kiln_library_info *info = &library->info;
    const char *path = library->manifest.path;
    kiln_cursor file = kiln_cursor_over(library->manifest_bytes);
    kiln_take(&file, KILN_FILE_HEADER_SIZE);
    uint64_t checksum = kiln_take_u64(&file);
    uint32_t size = kiln_take_u32(&file);
    kiln_span directory = {kiln_take(&file, size), size};
    if (file.failed || !kiln_checksum_holds(directory, checksum, UINT64_MAX))
        return KILN_FAIL_DAMAGED(&library->desc.reporter, path, "its checksum does not match");

    kiln_cursor cursor = kiln_cursor_over(directory);
    unsigned char identity[KILN_IDENTITY_SIZE];
    kiln_take_into(&cursor, identity, sizeof identity);
    kiln_to_hex(info->identity, identity, sizeof identity);
    library->companion = kiln_take_text(&cursor);
    kiln_library_take_summary(library, &cursor);
    info->file_bytes = library->manifest_bytes.size;
    library->chunks = kiln_take_array(&library->arena, &cursor, sizeof(kiln_chunk), &info->chunk_count);
    for (uint32_t i = 0; i < info->chunk_count && !cursor.failed; i++)
        take_chunk(library, &cursor, &library->chunks[i]);

    uint32_t page_count;
    uint64_t offset = MANIFEST_START_SIZE + (uint64_t)size;
    library->pages = kiln_take_array(&library->arena, &cursor, sizeof(kiln_name_page), &page_count);
    for (uint32_t i = 0; i < page_count; i++) {
        kiln_name_page *page = &library->pages[i];
        page->first_name = kiln_take_text(&cursor);
        page->section.offset = offset;
        page->section.packed_size = kiln_take_below(&cursor, UINT32_MAX);
        page->section.size = kiln_take_below(&cursor, UINT32_MAX);
        page->section.checksum = kiln_take_u64(&cursor);
        offset += page->section.packed_size;
    }
    if (cursor.failed || cursor.left || library->arena.out_of_memory ||
        page_count != (info->entry_count + KILN_NAMES_PER_PAGE - 1) / KILN_NAMES_PER_PAGE)
        return KILN_FAIL_MALFORMED(&library->desc.reporter, &library->arena, path);
    if (offset != library->manifest_bytes.size)
        return KILN_FAIL_DAMAGED(&library->desc.reporter, path, "it is truncated, or has bytes added");
    return KILN_OK;
}

static kiln_result open_chunk(kiln_library *library, kiln_chunk *chunk) {
    kiln_result result = kiln_library_file_open(library, chunk->file.path, &chunk->file);
    chunk->public.is_missing = result == KILN_ERROR_NOT_FOUND;
    if (result)
        return chunk->public.is_missing ? KILN_OK : result;
    if (chunk->file.size != chunk->public.size)
        return KILN_FAIL(&library->desc.reporter, KILN_ERROR_CORRUPT, "library.damaged", KILN_IN_FILE(chunk->file.path),
                         "damaged: it has %llu bytes, and the manifest says %llu", (unsigned long long)chunk->file.size,
                         (unsigned long long)chunk->public.size);
    kiln_access access = kiln_access_begin(library, &library->desc.reporter);
    return kiln_chunk_read_table(&access, chunk);
}

static kiln_result open_once(const kiln_library_desc *desc, kiln_library **out, bool *lacks_chunk) {
    KILN_TRY(kiln_library_create(desc, out));
    kiln_library *library = *out;
    const char *path = file_in_library(library, KILN_MANIFEST_NAME);
    kiln_result result =
        path ? kiln_library_read_manifest(library, path, KILN_MANIFEST_MAGIC) : KILN_FAIL_MEMORY(&desc->reporter);
    if (result == KILN_ERROR_NOT_FOUND)
        return KILN_FAIL(&desc->reporter, result, "library.missing", KILN_IN_FILE(desc->path),
                         "there is no library here: expected a folder that holds " KILN_MANIFEST_NAME);
    KILN_TRY(result);
    KILN_TRY(read_directory(library));
    for (uint32_t i = 0; i < library->info.chunk_count; i++) {
        KILN_TRY(open_chunk(library, &library->chunks[i]));
        *lacks_chunk |= library->chunks[i].public.is_missing;
    }
    return KILN_OK;
}

/* A build may replace the manifest and remove an old chunk between our reads of the two. */
static bool was_replaced(const kiln_library *library) {
    kiln_library_file now;
    if (library->desc.files.open || kiln_library_file_open(library, library->manifest.path, &now))
        return false;
    bool same = kiln_span_equal((kiln_span){now.mapped, (size_t)now.size}, library->manifest_bytes);
    kiln_library_file_close(library, &now);
    return !same;
}

kiln_result kiln_library_open(const kiln_library_desc *their_desc, kiln_library **out) {
    kiln_library_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    if (!desc.path || !out || !desc.files.open != !desc.files.read)
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "opening a library needs its path, somewhere to put it, and both or neither of `files.open` "
                         "and `files.read`");
    for (int attempt = 1;; attempt++) {
        bool lacks_chunk = false;
        kiln_result result = open_once(&desc, out, &lacks_chunk);
        if (!result && (!lacks_chunk || attempt == MOST_OPEN_ATTEMPTS || !was_replaced(*out)))
            return KILN_OK;
        kiln_library_close(*out);
        *out = NULL;
        if (result)
            return result;
    }
}

void kiln_library_close(kiln_library *library) {
    while (library && atomic_fetch_sub(&library->references, 1) == 1) {
        kiln_library *below = library->below;
        kiln_allocator allocator = library->desc.allocator;
        for (uint32_t i = 0; library->chunks && i < library->info.chunk_count; i++) {
            kiln_chunk_drop_dictionaries(&library->chunks[i]);
            kiln_library_file_close(library, &library->chunks[i].file);
        }
        kiln_library_file_close(library, &library->manifest);
        kiln_free_decoders(library);
        kiln_arena_free(&(kiln_arena){.allocator = &allocator, .block = atomic_load(&library->published_blocks)});
        kiln_arena_free(&library->arena);
        kiln_allocator_release(&allocator, library);
        library = below;
    }
}

const kiln_library_info *kiln_library_get_info(const kiln_library *library) {
    return library ? &library->info : NULL;
}

const kiln_chunk_info *kiln_library_get_chunk(const kiln_library *library, uint32_t index) {
    return library && index < library->info.chunk_count ? &library->root->chunks[index].public : NULL;
}
