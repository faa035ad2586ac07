#include "pipeline/unreal/staging.h"

#include "core/text.h"
#include "system/path.h"
#include "system/thread.h"

#define STAGED_PREFIX KILN_TEMPORARY_PREFIX "staged-"

enum {
    /* Small enough to stay in the processor's cache between the read and the write. */
    BUFFER_SIZE = 256 << 10,
};

/* A part of the buffer that is still to be read. */
typedef struct piece {
    const kiln_input_file *from;
    uint64_t offset;
    kiln_read_part space;
} piece;

struct kiln_output_file {
    const char *path, *temporary;
    kiln_handle handle;
    int error;
    char *buffer;
    size_t used;
    KILN_ARRAY(piece) pieces;
    const kiln_input_file *unreadable;
};

struct kiln_staging {
    kiln_arena arena;
    const char *folder;
    kiln_text_list made_folders; /* The deepest first. */
    kiln_folder_lock lock;
    KILN_ARRAY(kiln_output_file *) files;
    size_t committed;
};

int kiln_staging_begin(const char *folder, kiln_staging **out) {
    kiln_staging *staging = *out = KILN_NEW(kiln_staging, 1);
    staging->folder = kiln_arena_text(&staging->arena, folder);
    for (const char *at = staging->folder, *above; kiln_file_stat(at).kind == KILN_FILE_MISSING; at = above) {
        KILN_PUSH(staging->made_folders, at);
        above = kiln_path_folder(&staging->arena, at);
        if (strlen(above) >= strlen(at))
            break;
    }
    staging->lock.handle = KILN_NO_HANDLE;
    int error = kiln_folder_create(folder);
    if (error)
        return error;
    staging->lock = kiln_folder_acquire(folder);
    kiln_text_list names = {0};
    kiln_folder_list(folder, &staging->arena, &names);
    for (size_t i = 0; i < names.count; i++)
        if (kiln_starts_with(names.items[i], STAGED_PREFIX))
            kiln_file_remove(kiln_path_join(&staging->arena, folder, names.items[i]));
    free(names.items);
    return 0;
}

kiln_output_file *kiln_staging_add(kiln_staging *staging, const char *name) {
    kiln_output_file *file = KILN_ARENA_NEW(&staging->arena, kiln_output_file, 1);
    file->path = kiln_path_join(&staging->arena, staging->folder, name);
    file->temporary = kiln_arena_format(&staging->arena, "%s/" STAGED_PREFIX "%llx-%zu", staging->folder,
                                        (unsigned long long)kiln_wall_clock_ns(), staging->files.count);
    file->handle = KILN_NO_HANDLE;
    /* Better found now than after some of the files have their names. */
    file->error = kiln_file_check_replaceable(file->path);
    KILN_PUSH(staging->files, file);
    return file;
}

int kiln_staging_commit(kiln_staging *staging) {
    for (; staging->committed < staging->files.count; staging->committed++) {
        const kiln_output_file *file = staging->files.items[staging->committed];
        int error = kiln_file_rename(file->temporary, file->path);
        if (error)
            return error;
    }
    return 0;
}

void kiln_staging_end(kiln_staging *staging) {
    for (size_t i = 0; i < staging->files.count; i++) {
        kiln_output_file *file = staging->files.items[i];
        kiln_handle_close(file->handle);
        free(file->buffer);
        free(file->pieces.items);
        if (i >= staging->committed)
            kiln_file_remove(file->temporary);
    }
    for (size_t i = 0; i < staging->made_folders.count && !staging->committed; i++)
        kiln_folder_remove(staging->made_folders.items[i]);
    free(staging->made_folders.items);
    kiln_folder_release(staging->lock);
    free(staging->files.items);
    kiln_arena_free(&staging->arena);
    free(staging);
}

const char *kiln_output_path(const kiln_output_file *file) {
    return file->path;
}

static int by_source(const void *a, const void *b) {
    const piece *left = a, *right = b;
    if (left->from != right->from)
        return left->from->handle < right->from->handle ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static void read_pieces(kiln_output_file *file) {
    const piece *pieces = file->pieces.items;
    kiln_sort(file->pieces.items, file->pieces.count, sizeof *pieces, by_source);
    for (size_t done = 0; done < file->pieces.count && !file->error;) {
        const piece *first = &pieces[done];
        kiln_read_part parts[KILN_MOST_READ_PARTS];
        size_t count = 0;
        for (uint64_t end = first->offset; count < KILN_MOST_READ_PARTS && done < file->pieces.count; done++) {
            if (pieces[done].from != first->from || pieces[done].offset != end)
                break;
            parts[count++] = pieces[done].space;
            end += pieces[done].space.size;
        }
        file->error = kiln_input_read_parts(first->from, first->offset, parts, count);
        file->unreadable = file->error ? first->from : NULL;
    }
    file->pieces.count = 0;
}

/* A file is open only while it is written, so that a thousand may be staged. */
static void flush(kiln_output_file *file) {
    read_pieces(file);
    if (!file->error && file->handle < 0) {
        file->handle = kiln_handle_create(file->temporary);
        file->error = KILN_MIN(file->handle, 0);
    }
    if (!file->error)
        file->error = kiln_handle_write(file->handle, (kiln_span){file->buffer, file->used});
    file->used = 0;
}

void kiln_output_expect(kiln_output_file *file, uint64_t size) {
    flush(file);
    if (!file->error)
        kiln_handle_reserve(file->handle, size);
}

/* Claims up to `wanted` bytes of the buffer. */
static char *claim(kiln_output_file *file, uint64_t wanted, size_t *size) {
    if (!file->buffer)
        file->buffer = kiln_resize(NULL, BUFFER_SIZE, 1);
    if (file->used == BUFFER_SIZE)
        flush(file);
    *size = (size_t)KILN_MIN(wanted, (uint64_t)(BUFFER_SIZE - file->used));
    file->used += *size;
    return file->buffer + file->used - *size;
}

void kiln_output_write(kiln_output_file *file, const void *bytes, size_t size) {
    for (size_t done = 0, step; done < size && !file->error; done += step) {
        char *space = claim(file, size - done, &step);
        memcpy(space, (const char *)bytes + done, step);
    }
}

void kiln_output_copy(kiln_output_file *file, const kiln_input_file *from, uint64_t offset, uint64_t size) {
    size_t step;
    for (uint64_t done = 0; done < size && !file->error; done += step) {
        char *space = claim(file, size - done, &step);
        piece *last = file->pieces.count ? &file->pieces.items[file->pieces.count - 1] : NULL;
        if (last && last->from == from && last->offset + last->space.size == offset + done &&
            last->space.out + last->space.size == space)
            last->space.size += (uint32_t)step;
        else
            KILN_PUSH(file->pieces, (piece){from, offset + done, {space, (uint32_t)step}});
    }
}

int kiln_output_finish(kiln_output_file *file) {
    flush(file);
    free(file->buffer);
    file->buffer = NULL;
    int error = kiln_handle_close(file->handle);
    file->handle = KILN_NO_HANDLE;
    return file->error ? file->error : error;
}

const kiln_input_file *kiln_output_unreadable(const kiln_output_file *file) {
    return file->unreadable;
}
