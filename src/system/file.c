#include "system/file.h"

#include "core/checksum.h"
#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <uv.h>

#define LARGEST_READ_WHOLE (UINT64_C(2) << 30)

enum {
    LARGEST_TRANSFER = 1 << 30,
    MODE_EXECUTE = 0111,
    MODE_READ = 0444,
    MODE_PERMISSIONS = 0777,
};

const char *kiln_os_error_text(int error) {
    return uv_strerror(error);
}

bool kiln_os_error_is_missing(int error) {
    return error == UV_ENOENT || error == UV_ENOTDIR;
}

static int finish(uv_fs_t *request, int result) {
    uv_fs_req_cleanup(request);
    return result;
}

static int open_file(const char *path, int flags) {
    uv_fs_t request;
    return finish(&request, uv_fs_open(NULL, &request, path, flags, 0666, NULL));
}

static int close_file(int descriptor) {
    uv_fs_t request;
    return finish(&request, uv_fs_close(NULL, &request, descriptor, NULL));
}

static int sync_file(int descriptor) {
    uv_fs_t request;
    return finish(&request, uv_fs_fsync(NULL, &request, descriptor, NULL));
}

static int64_t nanoseconds(uv_timespec_t time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

static kiln_file_state state_of(const uv_stat_t *stat) {
    uint64_t type = stat->st_mode & S_IFMT;
    return (kiln_file_state){
        .kind = type == S_IFREG ? KILN_FILE_REGULAR : (type == S_IFDIR ? KILN_FILE_FOLDER : KILN_FILE_SPECIAL),
        .size = stat->st_size,
        .inode = stat->st_ino,
        .modified_ns = nanoseconds(stat->st_mtim),
        .changed_ns = nanoseconds(stat->st_ctim),
    };
}

kiln_file_state kiln_file_stat(const char *path) {
    uv_fs_t request;
    kiln_file_state state = {0};
    if (uv_fs_stat(NULL, &request, path, NULL) == 0)
        state = state_of(&request.statbuf);
    uv_fs_req_cleanup(&request);
    return state;
}

bool kiln_file_state_equal(const kiln_file_state *a, const kiln_file_state *b) {
    return a->kind == b->kind && a->size == b->size && a->inode == b->inode && a->modified_ns == b->modified_ns &&
           a->changed_ns == b->changed_ns;
}

static bool add_device_and_inode(const char *path, kiln_buffer *identity) {
    uv_fs_t request;
    bool exists = uv_fs_stat(NULL, &request, path, NULL) == 0;
    if (exists) {
        kiln_put_u64(identity, request.statbuf.st_dev);
        kiln_put_u64(identity, request.statbuf.st_ino);
    }
    uv_fs_req_cleanup(&request);
    return exists;
}

void kiln_file_identify(const char *path, kiln_buffer *identity) {
    if (add_device_and_inode(path, identity))
        return;
    kiln_arena arena = {0};
    const char *future = kiln_path_future(&arena, path);
    const char *existing = future;
    while (!add_device_and_inode(existing, identity) && strcmp(existing, kiln_path_folder(&arena, existing)) != 0)
        existing = kiln_path_folder(&arena, existing);
    kiln_buffer_add_text(identity, future + KILN_MIN(strlen(existing), strlen(future)));
    kiln_arena_free(&arena);
}

bool kiln_file_is_same(const char *a, const char *b) {
    kiln_buffer first = {0}, second = {0};
    kiln_file_identify(a, &first);
    kiln_file_identify(b, &second);
    bool is_same = kiln_span_equal(kiln_buffer_span(&first), kiln_buffer_span(&second));
    kiln_buffer_free(&first);
    kiln_buffer_free(&second);
    return is_same;
}

int kiln_file_check_within(const char *folder, const char *path) {
    bool is_outside = folder && kiln_file_stat(path).kind != KILN_FILE_MISSING && !kiln_path_is_within(folder, path);
    return is_outside ? UV_EACCES : 0;
}

static int read_all(int descriptor, uint64_t expected_size, kiln_buffer *bytes) {
    for (;;) {
        size_t before = bytes->size;
        /* One byte more than expected, to notice a file that grew. */
        uint64_t wanted = before <= expected_size ? expected_size - before + 1 : 65536;
        unsigned size = (unsigned)KILN_MIN(wanted, (uint64_t)LARGEST_TRANSFER);
        uv_buf_t part = uv_buf_init(kiln_buffer_extend(bytes, size), size);
        uv_fs_t request;
        int got = finish(&request, uv_fs_read(NULL, &request, descriptor, &part, 1, -1, NULL));
        kiln_buffer_truncate(bytes, before + (size_t)KILN_MAX(got, 0));
        if (got <= 0 || bytes->size == expected_size)
            return KILN_MIN(got, 0);
    }
}

int kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state) {
    kiln_file_state found = {0};
    kiln_buffer_truncate(bytes, 0);
    /* Without NONBLOCK, opening a pipe would wait for a writer. */
    int descriptor = open_file(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK);
    int error = KILN_MIN(descriptor, 0);
    if (!error) {
        uv_fs_t request;
        error = uv_fs_fstat(NULL, &request, descriptor, NULL);
        if (!error)
            found = state_of(&request.statbuf);
        uv_fs_req_cleanup(&request);
        if (found.kind == KILN_FILE_REGULAR)
            error = found.size > LARGEST_READ_WHOLE ? UV_EFBIG : read_all(descriptor, found.size, bytes);
        else if (!error)
            error = found.kind == KILN_FILE_FOLDER ? UV_EISDIR : UV_EFTYPE;
        close_file(descriptor);
    }
    if (state)
        *state = found;
    return error;
}

static int write_all(int descriptor, kiln_span bytes, kiln_durability durability) {
    int error = 0;
    for (size_t done = 0; done < bytes.size && !error;) {
        unsigned size = (unsigned)KILN_MIN(bytes.size - done, (size_t)LARGEST_TRANSFER);
        uv_buf_t part = uv_buf_init((char *)bytes.data + done, size);
        uv_fs_t request;
        int written = finish(&request, uv_fs_write(NULL, &request, descriptor, &part, 1, -1, NULL));
        if (written > 0)
            done += (size_t)written;
        else
            error = written ? written : UV_EIO;
    }
    return !error && durability == KILN_SURVIVE_POWER_LOSS ? sync_file(descriptor) : error;
}

static int write_and_close(int descriptor, kiln_span bytes, kiln_durability durability) {
    int error = write_all(descriptor, bytes, durability);
    int close_error = close_file(descriptor);
    return error ? error : close_error;
}

static bool is_held(int descriptor) {
    return flock(descriptor, LOCK_EX | LOCK_NB) != 0;
}

static bool has_name(int descriptor, const char *path) {
    uv_fs_t request;
    bool same = uv_fs_fstat(NULL, &request, descriptor, NULL) == 0 && request.statbuf.st_nlink &&
                request.statbuf.st_ino == kiln_file_stat(path).inode;
    uv_fs_req_cleanup(&request);
    return same;
}

static bool remove_if_abandoned(const char *path) {
    int descriptor = open_file(path, UV_FS_O_WRONLY | UV_FS_O_NOFOLLOW | UV_FS_O_NONBLOCK);
    if (descriptor < 0)
        return false;
    bool removed = !is_held(descriptor) && has_name(descriptor, path) && !kiln_file_remove(path);
    close_file(descriptor);
    return removed;
}

/* It is named after its target and locked while in use, so the next write of that file clears away what a killed one
 * left. The host is in the name too, since locks may not reach across machines. */
static int create_temporary(kiln_arena *arena, const char *folder, const char *name, const char **path) {
    char host[UV_MAXHOSTNAMESIZE] = "";
    uv_os_gethostname(host, &(size_t){sizeof host});
    const char *owner = kiln_arena_format(arena, "%s/%s", host, name);
    unsigned long long mark = kiln_checksum(owner, strlen(owner));
    bool made_folder = false;
    for (unsigned number = 0;;) {
        *path = kiln_arena_format(arena, "%s/" KILN_TEMPORARY_PREFIX "%016llx-%u", folder, mark, number);
        int descriptor = open_file(*path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL);
        if (descriptor == UV_ENOENT && !made_folder) {
            made_folder = true;
            int error = kiln_folder_create(folder);
            if (error)
                return error;
        } else if (descriptor == UV_EEXIST) {
            number += !remove_if_abandoned(*path);
        } else if (descriptor < 0 || (is_held(descriptor) ? errno != EWOULDBLOCK : has_name(descriptor, *path))) {
            return descriptor;
        } else {
            close_file(descriptor); /* Another writer took it for abandoned before it was locked. */
        }
    }
}

static int write_and_rename(int descriptor, const char *from, const char *to, kiln_span bytes,
                            kiln_durability durability) {
    int error = write_all(descriptor, bytes, durability);
    /* Closing tells of late errors, so a copy is closed, and the lock lasts until the name is gone. Nothing is written
     * through the copy: ThreadSanitizer does not see it being made, and would report a race with its last owner. */
    if (!error) {
        int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
        error = copy < 0 ? uv_translate_sys_error(errno) : close_file(copy);
    }
    if (!error)
        error = kiln_file_rename(from, to);
    if (error)
        kiln_file_remove(from);
    close_file(descriptor);
    return error;
}

static bool is_link_or_special(const char *path) {
    uv_fs_t request;
    bool special = uv_fs_lstat(NULL, &request, path, NULL) == 0 && state_of(&request.statbuf).kind == KILN_FILE_SPECIAL;
    uv_fs_req_cleanup(&request);
    return special;
}

/* With a `mode` of zero, the file has the permissions of any new one. */
static int write_with_mode(const char *path, kiln_span bytes, kiln_durability durability, int mode) {
    kiln_arena arena = {0};
    /* A rename would replace the link or the device itself. */
    if (is_link_or_special(path)) {
        const char *real = kiln_path_real(&arena, path);
        if (!real || kiln_file_stat(real).kind != KILN_FILE_REGULAR) {
            kiln_arena_free(&arena);
            int descriptor = open_file(path, UV_FS_O_WRONLY | UV_FS_O_CREAT);
            return descriptor < 0 ? descriptor : write_and_close(descriptor, bytes, KILN_SURVIVE_KILL);
        }
        path = real;
    }
    const char *folder = kiln_path_folder(&arena, path), *temporary;
    int descriptor = create_temporary(&arena, folder, kiln_path_name(path), &temporary);
    uv_fs_t request;
    /* Some file systems have no permissions, so this may fail. */
    if (descriptor >= 0 && mode)
        finish(&request, uv_fs_fchmod(NULL, &request, descriptor, mode, NULL));
    int error = descriptor < 0 ? descriptor : write_and_rename(descriptor, temporary, path, bytes, durability);
    if (!error && durability == KILN_SURVIVE_POWER_LOSS) {
        descriptor = open_file(folder, UV_FS_O_RDONLY);
        if (descriptor >= 0) {
            sync_file(descriptor);
            close_file(descriptor);
        }
    }
    kiln_arena_free(&arena);
    return error;
}

int kiln_file_write(const char *path, kiln_span bytes, kiln_durability durability) {
    return write_with_mode(path, bytes, durability, 0);
}

static int mode_of(const char *path) {
    uv_fs_t request;
    int mode = uv_fs_stat(NULL, &request, path, NULL) == 0 ? (int)(request.statbuf.st_mode & MODE_PERMISSIONS) : 0;
    return finish(&request, mode);
}

int kiln_file_copy(const char *from, const char *to) {
    kiln_buffer bytes = {0};
    int error = kiln_file_read(from, &bytes, NULL);
    if (!error)
        error = write_with_mode(to, kiln_buffer_span(&bytes), KILN_SURVIVE_KILL, mode_of(from));
    kiln_buffer_free(&bytes);
    return error;
}

int kiln_file_rename(const char *from, const char *to) {
    uv_fs_t request;
    return finish(&request, uv_fs_rename(NULL, &request, from, to, NULL));
}

bool kiln_file_is_executable(const char *path) {
    return mode_of(path) & MODE_EXECUTE;
}

int kiln_file_make_executable(const char *path) {
    uv_fs_t request;
    int mode = mode_of(path), for_readers = (mode & MODE_READ) >> 2;
    return finish(&request, uv_fs_chmod(NULL, &request, path, mode | for_readers, NULL));
}

bool kiln_file_holds(const char *path, kiln_span bytes) {
    kiln_buffer found = {0};
    bool same = kiln_file_stat(path).size == bytes.size && kiln_file_read(path, &found, NULL) == 0 &&
                kiln_span_equal(kiln_buffer_span(&found), bytes);
    kiln_buffer_free(&found);
    return same;
}

int kiln_file_update(const char *path, kiln_span bytes) {
    return kiln_file_holds(path, bytes) ? 0 : kiln_file_write(path, bytes, KILN_SURVIVE_KILL);
}

int kiln_file_remove(const char *path) {
    uv_fs_t request;
    return finish(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

int kiln_file_set_time(const char *path, int64_t modified_ns) {
    uv_fs_t request;
    double seconds = (double)modified_ns / 1e9;
    return finish(&request, uv_fs_utime(NULL, &request, path, seconds, seconds, NULL));
}

int kiln_folder_create(const char *path) {
    uv_fs_t request;
    int error = finish(&request, uv_fs_mkdir(NULL, &request, path, 0777, NULL));
    if (error == UV_ENOENT) {
        kiln_arena arena = {0};
        const char *parent = kiln_path_folder(&arena, path);
        if (strcmp(parent, path) != 0 && (error = kiln_folder_create(parent)) == 0)
            error = finish(&request, uv_fs_mkdir(NULL, &request, path, 0777, NULL));
        kiln_arena_free(&arena);
    }
    if (error == UV_EEXIST)
        return kiln_file_stat(path).kind == KILN_FILE_FOLDER ? 0 : UV_ENOTDIR;
    return error;
}

int kiln_folder_remove(const char *path) {
    uv_fs_t request;
    return finish(&request, uv_fs_rmdir(NULL, &request, path, NULL));
}

void kiln_folder_remove_all(const char *path) {
    if (kiln_file_remove(path) == 0 || is_link_or_special(path))
        return;
    kiln_arena arena = {0};
    kiln_text_list names = {0};
    kiln_folder_list(path, &arena, &names);
    for (size_t i = 0; i < names.count; i++)
        kiln_folder_remove_all(kiln_path_join(&arena, path, names.items[i]));
    kiln_folder_remove(path);
    free(names.items);
    kiln_arena_free(&arena);
}

int kiln_folder_list(const char *path, kiln_arena *arena, kiln_text_list *names) {
    uv_fs_t request;
    int result = uv_fs_scandir(NULL, &request, path, 0, NULL);
    uv_dirent_t entry;
    while (result > 0 && uv_fs_scandir_next(&request, &entry) == 0)
        KILN_PUSH(*names, kiln_arena_text(arena, entry.name));
    return finish(&request, KILN_MIN(result, 0));
}

kiln_folder_lock kiln_folder_acquire(const char *path) {
    int descriptor = open_file(path, UV_FS_O_RDONLY);
    while (descriptor >= 0 && flock(descriptor, LOCK_EX) != 0 && errno == EINTR) {
    }
    return (kiln_folder_lock){descriptor};
}

void kiln_folder_release(kiln_folder_lock lock) {
    if (lock.descriptor < 0)
        return;
    /* Closing is not enough while a child, between fork and exec, holds a copy. */
    flock(lock.descriptor, LOCK_UN);
    close_file(lock.descriptor);
}
