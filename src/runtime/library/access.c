/* Getting bytes: from a mapping, the engine's reader or the caller's buffers, and through zstd. */
#include "runtime/library/library.h"

#include "core/checksum.h"
#include "runtime/mapped_file.h"

#include <errno.h>

/* For custom allocators. These functions have been the same since zstd 1.3. */
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

kiln_access kiln_access_begin(const kiln_library *library, const kiln_reporter *reporter) {
    return (kiln_access){.root = library->root, .reporter = reporter};
}

void kiln_access_end(kiln_access *access) {
    for (size_t i = 0; i < KILN_SPARE_DECODERS && access->decoder; i++) {
        void *empty = NULL;
        if (atomic_compare_exchange_strong(&access->root->decoders[i], &empty, access->decoder))
            access->decoder = NULL;
    }
    ZSTD_freeDCtx(access->decoder);
    access->decoder = NULL;
}

void kiln_free_decoders(kiln_library *library) {
    for (size_t i = 0; i < KILN_SPARE_DECODERS; i++)
        ZSTD_freeDCtx(atomic_load(&library->decoders[i]));
}

static void *allocate_for_zstd(void *allocator, size_t size) {
    return kiln_allocator_allocate(allocator, size);
}

static void release_for_zstd(void *allocator, void *memory) {
    kiln_allocator_release(allocator, memory);
}

static ZSTD_DCtx *decoder_of(kiln_access *access) {
    for (size_t i = 0; i < KILN_SPARE_DECODERS && !access->decoder; i++)
        access->decoder = atomic_exchange(&access->root->decoders[i], NULL);
    if (!access->decoder)
        access->decoder = ZSTD_createDCtx_advanced(
            (ZSTD_customMem){allocate_for_zstd, release_for_zstd, &access->root->desc.allocator});
    return access->decoder;
}

const ZSTD_DDict *kiln_create_dictionary(kiln_arena *arena, kiln_span bytes, bool has_tables) {
    size_t size = ZSTD_estimateDDictSize(bytes.size, ZSTD_dlm_byRef);
    void *room = kiln_arena_try_alloc(arena, size, 1);
    return room ? ZSTD_initStaticDDict(room, size, bytes.data, bytes.size, ZSTD_dlm_byRef,
                                       has_tables ? ZSTD_dct_fullDict : ZSTD_dct_rawContent)
                : NULL;
}

kiln_result kiln_access_unpack(kiln_access *access, const char *path, kiln_span frame, const ZSTD_DDict *dictionary,
                               kiln_span prefix, void *to, size_t size) {
    if (frame.size == size) {
        memcpy(to, frame.data, size);
        return KILN_OK;
    }
    ZSTD_DCtx *decoder = decoder_of(access);
    if (!decoder)
        return KILN_FAIL_MEMORY(access->reporter);
    /* A prefix is a stream, whose first byte keeps zstd from taking it for its own kind of dictionary. */
    size_t made = dictionary
                      ? ZSTD_decompress_usingDDict(decoder, to, size, frame.data, frame.size, dictionary)
                      : ZSTD_decompress_usingDict(decoder, to, size, frame.data, frame.size, prefix.data, prefix.size);
    return made == size ? KILN_OK : KILN_FAIL_DAMAGED(access->reporter, path, "a part of it cannot be decompressed");
}

bool kiln_checksum_holds(kiln_span bytes, uint64_t checksum, uint64_t mask) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
    mask = 0; /* Whoever forges a file can forge its checksums, so the fuzzer must get past them too. */
#endif
    return ((kiln_checksum(bytes.data, bytes.size) ^ checksum) & mask) == 0;
}

kiln_result kiln_access_section(kiln_access *access, const char *path, const kiln_section *section, const char *packed,
                                kiln_arena *arena, kiln_span *out) {
    kiln_span frame = {packed, section->packed_size};
    if (!kiln_checksum_holds(frame, section->checksum, UINT64_MAX) || section->size > KILN_MOST_DECODED_BYTES)
        return KILN_FAIL_DAMAGED(access->reporter, path, "the checksum of a part of it does not match");
    char *bytes = kiln_arena_try_alloc(arena, section->size, 1);
    if (!bytes)
        return KILN_FAIL_MEMORY(access->reporter);
    *out = (kiln_span){bytes, section->size};
    return kiln_access_unpack(access, path, frame, NULL, (kiln_span){0}, bytes, section->size);
}

kiln_result kiln_bytes_allocate(kiln_access *access, size_t size, kiln_bytes *out) {
    out->owned = kiln_allocator_allocate(&access->root->desc.allocator, size);
    out->span = (kiln_span){out->owned, size};
    return out->owned ? KILN_OK : KILN_FAIL_MEMORY(access->reporter);
}

void kiln_bytes_release(kiln_access *access, kiln_bytes *bytes) {
    kiln_allocator_release(&access->root->desc.allocator, bytes->owned);
    *bytes = (kiln_bytes){0};
}

static kiln_result fail_to_read(const kiln_reporter *reporter, const char *path, const char *why) {
    return KILN_FAIL(reporter, KILN_ERROR_IO, "library.unreadable", KILN_IN_FILE(path), "cannot read it: %s", why);
}

kiln_result kiln_library_file_open(const kiln_library *library, const char *path, kiln_library_file *file) {
    const kiln_file_reader *files = &library->desc.files;
    *file = (kiln_library_file){.path = path};
    if (files->open) {
        kiln_result result = files->open(files->user, path, &file->handle, &file->size);
        file->is_open = !result;
        return !result || result == KILN_ERROR_NOT_FOUND
                   ? result
                   : fail_to_read(&library->desc.reporter, path, kiln_result_name(result));
    }
    kiln_span bytes;
    int error = kiln_map_file(path, &bytes);
    if (error == ENOENT || error == ENOTDIR)
        return KILN_ERROR_NOT_FOUND;
    if (error)
        return fail_to_read(&library->desc.reporter, path,
                            error == ENOSYS ? "no files can be mapped here, so the descriptor needs `files`"
                                            : strerror(error));
    *file = (kiln_library_file){.path = path, .is_open = true, .size = bytes.size, .mapped = bytes.data};
    return KILN_OK;
}

void kiln_library_file_close(const kiln_library *library, kiln_library_file *file) {
    const kiln_file_reader *files = &library->desc.files;
    if (file->is_open && file->mapped)
        kiln_unmap_file((kiln_span){file->mapped, (size_t)file->size});
    else if (file->is_open && files->close)
        files->close(files->user, file->handle);
    file->is_open = false;
}

static kiln_result read_through_engine(const kiln_library *library, const kiln_reporter *reporter,
                                       const kiln_library_file *file, uint64_t offset, size_t size, void *to) {
    const kiln_file_reader *files = &library->desc.files;
    kiln_result result = size ? files->read(files->user, file->handle, offset, size, to) : KILN_OK;
    return result ? fail_to_read(reporter, file->path, kiln_result_name(result)) : KILN_OK;
}

kiln_result kiln_check_file_header(const kiln_reporter *reporter, const char *path, kiln_span file, const char *magic) {
    if (file.size < KILN_FILE_HEADER_SIZE && memcmp(file.data, magic, KILN_MIN(file.size, 4)) == 0)
        return KILN_FAIL_DAMAGED(reporter, path, "it is truncated");
    if (file.size < KILN_FILE_HEADER_SIZE || memcmp(file.data, magic, 4) != 0)
        return KILN_FAIL_DAMAGED(reporter, path, "it does not begin as this kind of Kiln's files does");
    uint32_t version = kiln_load_u32(file.data + 4);
    if (version < KILN_FIRST_LIBRARY_VERSION || version > KILN_LIBRARY_VERSION)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "library.version", KILN_IN_FILE(path),
                         "it has format version %u, and this Kiln reads up to version %d", (unsigned)version,
                         KILN_LIBRARY_VERSION);
    return KILN_OK;
}

kiln_result kiln_library_read_manifest(kiln_library *library, const char *path, const char *magic) {
    const kiln_reporter *reporter = &library->desc.reporter;
    kiln_library_file *file = &library->manifest;
    KILN_TRY(kiln_library_file_open(library, path, file));
    kiln_result result = KILN_OK;
    library->manifest_bytes = (kiln_span){file->mapped, (size_t)file->size};
    /* Chunks are named by their content. Copying a newer library over this one changes its manifest in place. */
    if (!file->mapped || strcmp(magic, KILN_MANIFEST_MAGIC) == 0) {
        char *bytes = file->size <= SIZE_MAX / 2 ? kiln_arena_try_alloc(&library->arena, (size_t)file->size, 1) : NULL;
        library->manifest_bytes.data = bytes;
        if (!bytes)
            result = KILN_FAIL_MEMORY(reporter);
        else if (file->mapped)
            memcpy(bytes, file->mapped, (size_t)file->size);
        else
            result = read_through_engine(library, reporter, file, 0, (size_t)file->size, bytes);
        kiln_library_file_close(library, file);
    }
    return result ? result : kiln_check_file_header(reporter, path, library->manifest_bytes, magic);
}

static kiln_result ask_caller(kiln_access *access, const kiln_library_file *file, uint64_t offset, kiln_span *span) {
    kiln_reads *reads = access->reads;
    for (const kiln_file_range *range = reads->ranges; range < reads->ranges + reads->count; range++) {
        if (range->path == file->path && range->offset == offset && range->size == span->size) {
            span->data = range->bytes;
            return range->bytes ? KILN_OK : KILN_WAITING;
        }
    }
    if (reads->count == KILN_COUNT(reads->ranges))
        return KILN_FAIL(access->reporter, KILN_ERROR_LIMIT, "library.reads", KILN_IN_FILE(file->path),
                         "the list of reads is full; empty it and try again");
    reads->ranges[reads->count++] = (kiln_file_range){file->path, file->handle, offset, span->size, NULL};
    return KILN_WAITING;
}

kiln_result kiln_access_read(kiln_access *access, const kiln_library_file *file, uint64_t offset, size_t size,
                             kiln_bytes *out) {
    *out = (kiln_bytes){.span.size = size};
    if (offset > file->size || size > file->size - offset)
        return KILN_FAIL_DAMAGED(access->reporter, file->path, "its index points past its end");
    if (access->preloaded)
        out->span.data = kiln_preloaded_find(access->preloaded, file, offset, size);
    if (out->span.data)
        return KILN_OK;
    if (access->reads)
        return ask_caller(access, file, offset, &out->span);
    if (file->mapped) {
        out->span.data = file->mapped + offset;
        return KILN_OK;
    }
    KILN_TRY(kiln_bytes_allocate(access, size, out));
    kiln_result result = read_through_engine(access->root, access->reporter, file, offset, size, out->owned);
    if (result)
        kiln_bytes_release(access, out);
    return result;
}
