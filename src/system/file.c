#include "system/file.h"

#include "system/path.h"
#include "system/platform.h"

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

kiln_handle kiln_handle_create(const char *path) {
    return kiln_handle_open(path, UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL, KILN_MODE_ANY_FILE);
}

int kiln_handle_close(kiln_handle file) {
    uv_fs_t request;
    return file < 0 ? 0 : kiln_request_end(&request, uv_fs_close(NULL, &request, file, NULL));
}

static int64_t nanoseconds(uv_timespec_t time) {
    return (int64_t)((uint64_t)time.tv_sec * 1000000000U + (uint64_t)time.tv_nsec);
}

static kiln_file_kind kind_of(const uv_stat_t *stat) {
    switch (stat->st_mode & S_IFMT) {
    case S_IFREG: return KILN_FILE_REGULAR;
    case S_IFDIR: return KILN_FILE_FOLDER;
    default: return KILN_FILE_SPECIAL;
    }
}

static kiln_file_state state_of(const uv_stat_t *stat) {
    return (kiln_file_state){
        .kind = kind_of(stat),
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

static int check_kind(kiln_file_kind kind) {
    if (kind == KILN_FILE_FOLDER)
        return UV_EISDIR;
    return kind == KILN_FILE_SPECIAL ? UV_EFTYPE : 0;
}

int kiln_file_check_replaceable(const char *path) {
    return check_kind(kiln_file_stat(path).kind);
}

static int read_all(kiln_handle file, uint64_t expected_size, kiln_buffer *bytes) {
    for (;;) {
        size_t before = bytes->size;
        /* One byte more than expected, to notice a file that grew. */
        uint64_t wanted = before <= expected_size ? expected_size - before + 1 : 65536;
        unsigned size = (unsigned)KILN_MIN(wanted, (uint64_t)LARGEST_TRANSFER);
        uv_buf_t part = uv_buf_init(kiln_buffer_extend(bytes, size), size);
        uv_fs_t request;
        int got = kiln_request_end(&request, uv_fs_read(NULL, &request, file, &part, 1, -1, NULL));
        kiln_buffer_truncate(bytes, before + (size_t)KILN_MAX(got, 0));
        if (got <= 0 || bytes->size == expected_size)
            return KILN_MIN(got, 0);
    }
}

static int describe_regular(kiln_handle file, kiln_file_state *state) {
    uv_fs_t request;
    int error = uv_fs_fstat(NULL, &request, file, NULL);
    if (!error)
        *state = state_of(&request.statbuf);
    uv_fs_req_cleanup(&request);
    return error ? error : check_kind(state->kind);
}

static int open_regular(const char *path, kiln_input_file *file) {
    /* Without NONBLOCK, opening a pipe would wait for a writer. */
    *file = (kiln_input_file){.handle = kiln_handle_open(path, UV_FS_O_RDONLY | UV_FS_O_NONBLOCK, 0)};
    return file->handle < 0 ? file->handle : describe_regular(file->handle, &file->state);
}

int kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state) {
    kiln_buffer_truncate(bytes, 0);
    kiln_input_file file;
    int error = open_regular(path, &file);
    if (!error)
        error = file.state.size > LARGEST_READ_WHOLE ? UV_EFBIG : read_all(file.handle, file.state.size, bytes);
    kiln_input_close(&file);
    if (state)
        *state = file.state;
    return error;
}

int kiln_input_open(const char *path, kiln_input_file *file) {
    int error = open_regular(path, file);
    if (!error)
        kiln_allow_handles_after(file->handle);
    return error;
}

void kiln_input_close(kiln_input_file *file) {
    kiln_handle_close(file->handle);
    file->handle = KILN_NO_HANDLE;
}

int kiln_input_read(const kiln_input_file *file, uint64_t offset, void *out, size_t size) {
    for (size_t done = 0; done < size;) {
        uv_buf_t part = uv_buf_init((char *)out + done, (unsigned)KILN_MIN(size - done, (size_t)LARGEST_TRANSFER));
        uv_fs_t request;
        int got = kiln_request_end(&request,
                                   uv_fs_read(NULL, &request, file->handle, &part, 1, (int64_t)(offset + done), NULL));
        if (got <= 0)
            return got ? got : UV_EOF;
        done += (size_t)got;
    }
    return 0;
}

int kiln_input_read_parts(const kiln_input_file *file, uint64_t offset, const kiln_read_part *parts, size_t count) {
    KILN_ASSERT(count <= KILN_MOST_READ_PARTS);
    uv_buf_t spaces[KILN_MOST_READ_PARTS] = {0};
    int64_t total = 0;
    for (size_t i = 0; i < count; i++) {
        spaces[i] = uv_buf_init(parts[i].out, parts[i].size);
        total += parts[i].size;
    }
    uv_fs_t request;
    if (kiln_request_end(&request, uv_fs_read(NULL, &request, file->handle, spaces, (unsigned)count, (int64_t)offset,
                                              NULL)) == total)
        return 0;
    /* A short read is no error yet. */
    int error = 0;
    for (size_t i = 0; i < count && !error; i++) {
        error = kiln_input_read(file, offset, parts[i].out, parts[i].size);
        offset += parts[i].size;
    }
    return error;
}

bool kiln_input_changed(const kiln_input_file *file) {
    kiln_file_state now = {0};
    return describe_regular(file->handle, &now) || now.size != file->state.size ||
           now.modified_ns != file->state.modified_ns;
}

int kiln_handle_write(kiln_handle file, kiln_span bytes) {
    for (size_t done = 0; done < bytes.size;) {
        unsigned size = (unsigned)KILN_MIN(bytes.size - done, (size_t)LARGEST_TRANSFER);
        uv_buf_t part = uv_buf_init((char *)bytes.data + done, size);
        uv_fs_t request;
        int written = kiln_request_end(&request, uv_fs_write(NULL, &request, file, &part, 1, -1, NULL));
        if (written <= 0)
            return written ? written : UV_EIO;
        done += (size_t)written;
    }
    return 0;
}

bool kiln_is_link_or_special(const char *path) {
    uv_fs_t request;
    bool special = uv_fs_lstat(NULL, &request, path, NULL) == 0 && kind_of(&request.statbuf) == KILN_FILE_SPECIAL;
    uv_fs_req_cleanup(&request);
    return special;
}

int kiln_file_mode(const char *path) {
    uv_fs_t request;
    int mode = uv_fs_stat(NULL, &request, path, NULL) == 0 ? (int)(request.statbuf.st_mode & MODE_PERMISSIONS) : 0;
    return kiln_request_end(&request, mode);
}

int kiln_file_rename(const char *from, const char *to) {
    uv_fs_t request;
    return kiln_request_end(&request, uv_fs_rename(NULL, &request, from, to, NULL));
}

bool kiln_file_is_executable(const char *path) {
    return kiln_file_mode(path) & MODE_EXECUTE;
}

const char *kiln_file_first_of(const kiln_text_list *paths, bool must_run) {
    for (size_t i = 0; i < paths->count; i++) {
        uv_fs_t request;
        if (kiln_file_stat(paths->items[i]).kind == KILN_FILE_REGULAR &&
            (!must_run || kiln_request_end(&request, uv_fs_access(NULL, &request, paths->items[i], X_OK, NULL)) == 0))
            return paths->items[i];
    }
    return NULL;
}

int kiln_file_make_executable(const char *path) {
    uv_fs_t request;
    int mode = kiln_file_mode(path), for_readers = (mode & MODE_READ) >> 2;
    return kiln_request_end(&request, uv_fs_chmod(NULL, &request, path, mode | for_readers, NULL));
}

bool kiln_file_holds(const char *path, kiln_span bytes) {
    kiln_buffer found = {0};
    bool same = kiln_file_stat(path).size == bytes.size && kiln_file_read(path, &found, NULL) == 0 &&
                kiln_span_equal(kiln_buffer_span(&found), bytes);
    kiln_buffer_free(&found);
    return same;
}

int kiln_file_remove(const char *path) {
    uv_fs_t request;
    return kiln_request_end(&request, uv_fs_unlink(NULL, &request, path, NULL));
}

int kiln_file_set_time(const char *path, int64_t modified_ns) {
    uv_fs_t request;
    double seconds = (double)modified_ns / 1e9;
    return kiln_request_end(&request, uv_fs_utime(NULL, &request, path, seconds, seconds, NULL));
}

int kiln_folder_create(const char *path) {
    uv_fs_t request;
    int error = kiln_request_end(&request, uv_fs_mkdir(NULL, &request, path, KILN_MODE_ANY_FOLDER, NULL));
    if (error == UV_ENOENT) {
        kiln_arena arena = {0};
        const char *parent = kiln_path_folder(&arena, path);
        if (strcmp(parent, path) != 0 && (error = kiln_folder_create(parent)) == 0)
            error = kiln_request_end(&request, uv_fs_mkdir(NULL, &request, path, KILN_MODE_ANY_FOLDER, NULL));
        kiln_arena_free(&arena);
    }
    if (error == UV_EEXIST)
        return kiln_file_stat(path).kind == KILN_FILE_FOLDER ? 0 : UV_ENOTDIR;
    return error;
}

int kiln_folder_remove(const char *path) {
    uv_fs_t request;
    return kiln_request_end(&request, uv_fs_rmdir(NULL, &request, path, NULL));
}

void kiln_folder_remove_all(const char *path) {
    if (kiln_file_remove(path) == 0 || kiln_is_link_or_special(path))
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
    return kiln_request_end(&request, KILN_MIN(result, 0));
}
