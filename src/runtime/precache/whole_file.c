#include "runtime/precache/whole_file.h"

#include "core/report.h"
#include "runtime/live/platform.h"

#include <errno.h>

static kiln_result make_room(const kiln_recording_desc *io, uint64_t size, kiln_span *out) {
    if (size > KILN_LARGEST_WHOLE_FILE)
        return KILN_ERROR_LIMIT;
    *out = (kiln_span){kiln_allocator_allocate(&io->allocator, (size_t)size), (size_t)size};
    return out->data ? KILN_OK : KILN_ERROR_MEMORY;
}

static kiln_result read_through_engine(const kiln_recording_desc *io, const char *path, kiln_span *out) {
    void *file = NULL;
    uint64_t size = 0;
    kiln_result result = io->files.open(io->files.user, path, &file, &size);
    if (result)
        return result == KILN_ERROR_NOT_FOUND ? result : KILN_ERROR_IO;
    result = make_room(io, size, out);
    if (!result && size && io->files.read(io->files.user, file, 0, out->size, (void *)out->data))
        result = KILN_ERROR_IO;
    if (io->files.close)
        io->files.close(io->files.user, file);
    return result;
}

static kiln_result read_from_system(const kiln_recording_desc *io, const char *path, kiln_span *out, int *error) {
    FILE *file = kiln_live_open_file(path, false);
    if (!file) {
        *error = errno;
        return errno == ENOENT ? KILN_ERROR_NOT_FOUND : KILN_ERROR_IO;
    }
    /* A folder can be opened and has a size, but cannot be read. */
    bool is_readable = fgetc(file) != EOF || !ferror(file);
    long size = is_readable && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
    kiln_result result = size < 0 || fseek(file, 0, SEEK_SET) != 0 ? KILN_ERROR_IO : make_room(io, (uint64_t)size, out);
    if (!result && fread((void *)out->data, 1, out->size, file) != out->size)
        result = KILN_ERROR_IO;
    *error = result == KILN_ERROR_IO ? errno : 0;
    fclose(file);
    return result;
}

kiln_result kiln_whole_file_read(const kiln_recording_desc *io, const char *path, kiln_span *out) {
    *out = (kiln_span){0};
    int error = 0;
    kiln_result result = io->files.open ? read_through_engine(io, path, out) : read_from_system(io, path, out, &error);
    if (!result)
        return KILN_OK;
    kiln_allocator_release(&io->allocator, (void *)out->data);
    *out = (kiln_span){0};
    const char *why = result == KILN_ERROR_LIMIT ? "it is larger than 1 GiB" : kiln_result_name(result);
    return KILN_FAIL(&io->reporter, result, "live.unreadable", KILN_IN_FILE(path), "cannot read it: %s",
                     error ? strerror(error) : why);
}

/* Gives errno. */
static int replace_file(const char *path, const char *temporary, const char *bytes, size_t size) {
    FILE *file = kiln_live_open_file(temporary, true);
    if (!file)
        return errno;
    int error = fwrite(bytes, 1, size, file) == size ? 0 : errno;
    if (fclose(file) != 0 && !error)
        error = errno;
    return kiln_live_commit_file(temporary, error ? NULL : path) || error ? error : errno;
}

static kiln_result write_to_system(const kiln_allocator *allocator, const char *path, const char *bytes, size_t size,
                                   int *error) {
    size_t room = strlen(path) + 64;
    char *temporary = kiln_allocator_allocate(allocator, room);
    if (!temporary)
        return KILN_ERROR_MEMORY;
    snprintf(temporary, room, "%s.%lx-%llx.tmp", path, kiln_live_process_id(), (unsigned long long)kiln_live_clock());
    *error = replace_file(path, temporary, bytes, size);
    kiln_allocator_release(allocator, temporary);
    return *error ? KILN_ERROR_IO : KILN_OK;
}

kiln_result kiln_whole_file_write(const kiln_recording_desc *io, const char *path, const char *bytes, size_t size) {
    if (size > KILN_LARGEST_WHOLE_FILE)
        return KILN_FAIL(&io->reporter, KILN_ERROR_LIMIT, "live.limit", KILN_IN_FILE(path),
                         "it would be larger than 1 GiB");
    int error = 0;
    kiln_result result = io->writer.write ? io->writer.write(io->writer.user, path, bytes, size)
                                          : write_to_system(&io->allocator, path, bytes, size, &error);
    if (!result)
        return KILN_OK;
    return KILN_FAIL(&io->reporter, result == KILN_ERROR_MEMORY ? result : KILN_ERROR_IO, "live.unwritable",
                     KILN_IN_FILE(path), "cannot write it: %s", error ? strerror(error) : kiln_result_name(result));
}
