#include "system/stream.h"

#include "core/text.h"
#include "system/path.h"

#include <fcntl.h>
#include <uv.h>
#ifndef _WIN32
#include <sys/resource.h>
#endif

#define STAGED_PREFIX KILN_TEMPORARY_PREFIX "staged-"

enum {
    /* Small enough to stay in the processor's cache between the read and the write. */
    BUFFER_SIZE = 256 << 10,
    LARGEST_READ = 1 << 30,
    MOST_PIECES_PER_READ = 128,
    SPARE_DESCRIPTORS = 32,
};

/* A part of the buffer that is still to be read. */
typedef struct piece {
    const kiln_input_file *from;
    uint64_t offset;
    uv_buf_t room;
} piece;

struct kiln_output_file {
    const char *path, *temporary;
    int descriptor, error;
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

static int outcome(uv_fs_t *request) {
    int result = (int)request->result;
    uv_fs_req_cleanup(request);
    return result;
}

static int close_descriptor(int *descriptor) {
    if (*descriptor < 0)
        return 0;
    uv_fs_t request;
    uv_fs_close(NULL, &request, *descriptor, NULL);
    *descriptor = -1;
    return outcome(&request);
}

static int describe(int descriptor, kiln_file_state *state) {
    uv_fs_t request;
    if (uv_fs_fstat(NULL, &request, descriptor, NULL) < 0)
        return outcome(&request);
    uv_stat_t stat = request.statbuf;
    uv_fs_req_cleanup(&request);
    *state = (kiln_file_state){
        .kind = KILN_FILE_REGULAR,
        .size = stat.st_size,
        .inode = stat.st_ino,
        .modified_ns = (int64_t)((uint64_t)stat.st_mtim.tv_sec * 1000000000U + (uint64_t)stat.st_mtim.tv_nsec),
    };
    uint64_t type = stat.st_mode & S_IFMT;
    return type == S_IFREG ? 0 : (type == S_IFDIR ? UV_EISDIR : UV_EFTYPE);
}

/* Inputs stay open, and there may be thousands. Some room is kept for the files that are opened after them. */
static void allow_descriptors_after(int descriptor) {
#ifndef _WIN32
    struct rlimit limit;
    rlim_t wanted = (rlim_t)descriptor + SPARE_DESCRIPTORS;
    if (!getrlimit(RLIMIT_NOFILE, &limit) && limit.rlim_cur < wanted) {
        limit.rlim_cur = KILN_MIN(wanted, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
#else
    (void)descriptor;
#endif
}

int kiln_input_open(const char *path, kiln_input_file *file) {
    uv_fs_t request;
    /* Without NONBLOCK, opening a pipe would wait for a writer. */
    uv_fs_open(NULL, &request, path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0, NULL);
    *file = (kiln_input_file){.descriptor = outcome(&request)};
    if (file->descriptor >= 0)
        allow_descriptors_after(file->descriptor);
    return file->descriptor < 0 ? file->descriptor : describe(file->descriptor, &file->state);
}

void kiln_input_close(kiln_input_file *file) {
    close_descriptor(&file->descriptor);
}

int kiln_input_read(const kiln_input_file *file, uint64_t offset, void *out, size_t size) {
    for (size_t done = 0; done < size;) {
        uv_buf_t part = uv_buf_init((char *)out + done, (unsigned)KILN_MIN(size - done, (size_t)LARGEST_READ));
        uv_fs_t request;
        uv_fs_read(NULL, &request, file->descriptor, &part, 1, (int64_t)(offset + done), NULL);
        int got = outcome(&request);
        if (got <= 0)
            return got ? got : UV_EOF;
        done += (size_t)got;
    }
    return 0;
}

bool kiln_input_changed(const kiln_input_file *file) {
    kiln_file_state now = {0};
    return describe(file->descriptor, &now) || !kiln_file_state_equal(&now, &file->state);
}

int kiln_staging_begin(const char *folder, kiln_staging **out) {
    kiln_staging *staging = *out = KILN_NEW(kiln_staging, 1);
    staging->folder = kiln_arena_text(&staging->arena, folder);
    for (const char *at = staging->folder, *above; kiln_file_stat(at).kind == KILN_FILE_MISSING; at = above) {
        KILN_PUSH(staging->made_folders, at);
        above = kiln_path_folder(&staging->arena, at);
        if (strlen(above) >= strlen(at))
            break;
    }
    staging->lock.descriptor = -1;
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
    file->temporary = kiln_arena_format(&staging->arena, "%s/" STAGED_PREFIX "%d-%zu", staging->folder,
                                        (int)uv_os_getpid(), staging->files.count);
    file->descriptor = -1;
    /* Better found now than after some of the files have their names. */
    kiln_file_kind kind = kiln_file_stat(file->path).kind;
    file->error = kind == KILN_FILE_FOLDER ? UV_EISDIR : (kind == KILN_FILE_SPECIAL ? UV_EFTYPE : 0);
    KILN_PUSH(staging->files, file);
    return file;
}

int kiln_staging_commit(kiln_staging *staging) {
    for (; staging->committed < staging->files.count; staging->committed++) {
        const kiln_output_file *file = staging->files.items[staging->committed];
        uv_fs_t request;
        uv_fs_rename(NULL, &request, file->temporary, file->path, NULL);
        int error = outcome(&request);
        if (error)
            return error;
    }
    return 0;
}

void kiln_staging_end(kiln_staging *staging) {
    for (size_t i = 0; i < staging->files.count; i++) {
        kiln_output_file *file = staging->files.items[i];
        close_descriptor(&file->descriptor);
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
        return left->from->descriptor < right->from->descriptor ? -1 : 1;
    return (left->offset > right->offset) - (left->offset < right->offset);
}

static void read_pieces(kiln_output_file *file) {
    const piece *pieces = file->pieces.items;
    kiln_sort(file->pieces.items, file->pieces.count, sizeof *pieces, by_source);
    for (size_t done = 0; done < file->pieces.count && !file->error;) {
        const piece *first = &pieces[done];
        uv_buf_t rooms[MOST_PIECES_PER_READ];
        unsigned count = 0;
        uint64_t end = first->offset;
        for (; count < MOST_PIECES_PER_READ && done < file->pieces.count && pieces[done].from == first->from &&
               pieces[done].offset == end;
             done++) {
            rooms[count++] = pieces[done].room;
            end += pieces[done].room.len;
        }
        uv_fs_t request;
        uv_fs_read(NULL, &request, first->from->descriptor, rooms, count, (int64_t)first->offset, NULL);
        if (outcome(&request) == (int)(end - first->offset))
            continue;
        /* A short read is no error yet. */
        for (unsigned i = 0; i < count && !file->error; i++)
            file->error = kiln_input_read(first->from, first[i].offset, first[i].room.base, first[i].room.len);
        file->unreadable = file->error ? first->from : NULL;
    }
    file->pieces.count = 0;
}

/* A file is open only while it is written, so that a thousand may be staged. */
static void flush(kiln_output_file *file) {
    read_pieces(file);
    uv_fs_t request;
    if (!file->error && file->descriptor < 0) {
        uv_fs_open(NULL, &request, file->temporary, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, 0666, NULL);
        file->descriptor = outcome(&request);
        file->error = KILN_MIN(file->descriptor, 0);
    }
    for (size_t done = 0; done < file->used && !file->error;) {
        uv_buf_t part = uv_buf_init(file->buffer + done, (unsigned)(file->used - done));
        uv_fs_write(NULL, &request, file->descriptor, &part, 1, -1, NULL);
        int written = outcome(&request);
        if (written > 0)
            done += (size_t)written;
        else
            file->error = written ? written : UV_EIO;
    }
    file->used = 0;
}

void kiln_output_expect(kiln_output_file *file, uint64_t size) {
    flush(file);
#ifdef FALLOC_FL_KEEP_SIZE
    /* Only a hint: if the disk is full, a write will say so. */
    if (!file->error)
        fallocate(file->descriptor, FALLOC_FL_KEEP_SIZE, 0, (off_t)size);
#else
    (void)size;
#endif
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
        char *room = claim(file, size - done, &step);
        memcpy(room, (const char *)bytes + done, step);
    }
}

void kiln_output_copy(kiln_output_file *file, const kiln_input_file *from, uint64_t offset, uint64_t size) {
    size_t step;
    for (uint64_t done = 0; done < size && !file->error; done += step) {
        char *room = claim(file, size - done, &step);
        piece *last = file->pieces.count ? &file->pieces.items[file->pieces.count - 1] : NULL;
        if (last && last->from == from && last->offset + last->room.len == offset + done &&
            last->room.base + last->room.len == room)
            last->room.len += step;
        else
            KILN_PUSH(file->pieces, (piece){from, offset + done, uv_buf_init(room, (unsigned)step)});
    }
}

int kiln_output_finish(kiln_output_file *file) {
    flush(file);
    free(file->buffer);
    file->buffer = NULL;
    int error = close_descriptor(&file->descriptor);
    return file->error ? file->error : error;
}

const kiln_input_file *kiln_output_unreadable(const kiln_output_file *file) {
    return file->unreadable;
}
