/* Finds a library's files and checks that they belong together. */
#include "runtime/library/library.h"

#include "core/checksum.h"
#include "core/text.h"
#include "runtime/mapped_file.h"

#include <errno.h>
#include <stdio.h>

enum {
    MOST_OPEN_ATTEMPTS = 8
};

struct kiln_library_allocation {
    union {
        struct kiln_library_allocation *previous;
        max_align_t alignment;
    };
};

typedef struct manifest {
    char chunk_name[2 * KILN_CHUNK_ID_SIZE + sizeof KILN_CHUNK_SUFFIX];
    uint64_t chunk_size, index_size, index_checksum;
} manifest;

void *kiln_library_allocate(kiln_library *library, size_t count, size_t size) {
    struct kiln_library_allocation *allocation = NULL;
    if (count <= SIZE_MAX / 2 / size)
        allocation = kiln_allocator_allocate(&library->allocator, sizeof *allocation + count * size);
    if (!allocation) {
        library->out_of_memory = true;
        return NULL;
    }
    allocation->previous = library->allocations;
    library->allocations = allocation;
    return memset(allocation + 1, 0, count * size);
}

static const char *join(kiln_library *library, const char *first, const char *separator, const char *second) {
    size_t size = strlen(first) + strlen(separator) + strlen(second) + 1;
    char *text = kiln_library_allocate(library, size, 1);
    if (text)
        snprintf(text, size, "%s%s%s", first, separator, second);
    return text;
}

static const char *file_in_library(kiln_library *library, const char *name) {
    return join(library, library->path, kiln_ends_with(library->path, "/") ? "" : "/", name);
}

static kiln_result out_of_memory(const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_MEMORY, "library.memory", KILN_NOWHERE, "out of memory opening a library");
}

static kiln_result check_header(const kiln_library *library, const char *path, kiln_span file, const char *magic) {
    if (file.size < KILN_FILE_HEADER_SIZE || memcmp(file.data, magic, 4) != 0)
        return KILN_FAIL_DAMAGED(&library->reporter, path, "it does not begin as Kiln's files do");
    uint32_t version = kiln_load_u32(file.data + 4);
    if (version != KILN_LIBRARY_VERSION)
        return KILN_FAIL(&library->reporter, KILN_ERROR_VERSION, "library.version", KILN_IN_FILE(path),
                         "the library has format version %u, and this Kiln reads version %d", (unsigned)version,
                         KILN_LIBRARY_VERSION);
    return KILN_OK;
}

static kiln_result read_manifest(kiln_library *library, const char *path, kiln_span file, manifest *out) {
    kiln_result result = check_header(library, path, file, KILN_MANIFEST_MAGIC);
    if (result)
        return result;
    unsigned char identity[KILN_IDENTITY_SIZE], chunk_id[KILN_CHUNK_ID_SIZE];
    kiln_cursor cursor = kiln_cursor_over(file);
    kiln_take(&cursor, KILN_FILE_HEADER_SIZE);
    kiln_take_into(&cursor, identity, sizeof identity);
    kiln_take_into(&cursor, chunk_id, sizeof chunk_id);
    out->chunk_size = kiln_take_u64(&cursor);
    out->index_size = kiln_take_u64(&cursor);
    out->index_checksum = kiln_take_u64(&cursor);
    uint64_t checksum = kiln_take_u64(&cursor);
    if (cursor.failed || cursor.left || checksum != kiln_checksum(file.data, file.size - 8))
        return KILN_FAIL_DAMAGED(&library->reporter, path, "its checksum does not match");
    kiln_to_hex(library->info.identity, identity, sizeof identity);
    kiln_to_hex(out->chunk_name, chunk_id, sizeof chunk_id);
    memcpy(out->chunk_name + 2 * sizeof chunk_id, KILN_CHUNK_SUFFIX, sizeof KILN_CHUNK_SUFFIX);
    library->info.file_bytes = file.size + out->chunk_size;
    library->chunk_path = file_in_library(library, out->chunk_name);
    return library->chunk_path ? KILN_OK : out_of_memory(&library->reporter);
}

static kiln_result read_chunk(kiln_library *library, const manifest *expected) {
    const char *path = library->chunk_path;
    if (library->chunk.size != expected->chunk_size)
        return KILN_FAIL(&library->reporter, KILN_ERROR_CORRUPT, "library.damaged", KILN_IN_FILE(path),
                         "damaged: it has %llu bytes, and the manifest says %llu",
                         (unsigned long long)library->chunk.size, (unsigned long long)expected->chunk_size);
    kiln_result result = check_header(library, path, library->chunk, KILN_CHUNK_MAGIC);
    if (result)
        return result;
    kiln_cursor cursor = kiln_cursor_over(library->chunk);
    kiln_take(&cursor, KILN_FILE_HEADER_SIZE);
    kiln_span index = {kiln_take(&cursor, expected->index_size), (size_t)expected->index_size};
    if (!index.data || kiln_checksum(index.data, index.size) != expected->index_checksum)
        return KILN_FAIL_DAMAGED(&library->reporter, path, "the checksum of its index does not match");
    library->blob_bytes = (kiln_span){cursor.at, cursor.left};
    if (kiln_library_read_index(library, index))
        return KILN_OK;
    return library->out_of_memory ? out_of_memory(&library->reporter)
                                  : KILN_FAIL_DAMAGED(&library->reporter, path, "its index is malformed");
}

static kiln_result fail_to_map(const kiln_library *library, const char *path, int error, const char *if_missing) {
    if (error == ENOENT || error == ENOTDIR)
        return KILN_FAIL(&library->reporter, KILN_ERROR_NOT_FOUND, "library.missing", KILN_IN_FILE(path), "%s",
                         if_missing);
    return KILN_FAIL(&library->reporter, KILN_ERROR_IO, "library.unreadable", KILN_IN_FILE(path), "cannot read it: %s",
                     strerror(error));
}

static kiln_result read_files(kiln_library *library) {
    const char *path = file_in_library(library, KILN_MANIFEST_NAME);
    if (!path)
        return out_of_memory(&library->reporter);
    /* A build may replace the manifest and remove the old chunk between our two reads. */
    for (int attempt = 1;; attempt++) {
        kiln_span file;
        int error = kiln_map_file(path, &file);
        if (error)
            return fail_to_map(library, library->path, error,
                               "not a library: that is a folder with a " KILN_MANIFEST_NAME " in it");
        manifest expected;
        kiln_result result = read_manifest(library, path, file, &expected);
        kiln_unmap_file(file);
        if (result)
            return result;
        error = kiln_map_file(library->chunk_path, &library->chunk);
        library->chunk_is_mapped = !error;
        if (!error)
            return read_chunk(library, &expected);
        if (error != ENOENT || attempt == MOST_OPEN_ATTEMPTS)
            return fail_to_map(library, library->chunk_path, error, "this part of the library is missing");
    }
}

static kiln_result create(const kiln_library_desc *their_desc, kiln_library **out) {
    kiln_library_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    if (out)
        *out = NULL;
    if (!desc.path || !out)
        return KILN_FAIL(&desc.reporter, KILN_ERROR_ARGUMENT, "library.argument", KILN_NOWHERE,
                         "opening a library needs its path and somewhere to put it");
    kiln_library *library = kiln_allocator_allocate(&desc.allocator, sizeof *library);
    if (!library)
        return out_of_memory(&desc.reporter);
    *library = (kiln_library){.allocator = desc.allocator, .reporter = desc.reporter, .environment = desc.environment};
    library->path = join(library, desc.path, "", "");
    library->default_target = desc.target ? join(library, desc.target, "", "") : NULL;
    *out = library;
    return library->out_of_memory ? out_of_memory(&desc.reporter) : KILN_OK;
}

static kiln_result close_on_failure(kiln_result result, kiln_library **library) {
    if (result && library) {
        kiln_library_close(*library);
        *library = NULL;
    }
    return result;
}

kiln_result kiln_library_open(const kiln_library_desc *desc, kiln_library **out) {
    kiln_result result = create(desc, out);
    return close_on_failure(result ? result : read_files(*out), out);
}

kiln_result kiln_library_open_bytes(const kiln_library_desc *desc, kiln_span manifest_file, kiln_span chunk,
                                    kiln_library **out) {
    manifest expected;
    kiln_result result = create(desc, out);
    if (!result)
        result = read_manifest(*out, (*out)->path, manifest_file, &expected);
    if (!result) {
        (*out)->chunk = chunk;
        result = read_chunk(*out, &expected);
    }
    return close_on_failure(result, out);
}

void kiln_library_close(kiln_library *library) {
    if (!library)
        return;
    if (library->chunk_is_mapped)
        kiln_unmap_file(library->chunk);
    kiln_allocator allocator = library->allocator;
    while (library->allocations) {
        struct kiln_library_allocation *previous = library->allocations->previous;
        kiln_allocator_release(&allocator, library->allocations);
        library->allocations = previous;
    }
    kiln_allocator_release(&allocator, library);
}
