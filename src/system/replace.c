/* The functions of file.h that replace a file whole, through a temporary one. */
#include "system/path.h"
#include "system/platform.h"

static int sync_file(kiln_handle file) {
    uv_fs_t request;
    return kiln_request_end(&request, uv_fs_fsync(NULL, &request, file, NULL));
}

static int write_in_place(const char *path, kiln_span bytes) {
    kiln_handle file = kiln_handle_open(path, UV_FS_O_WRONLY | UV_FS_O_CREAT, KILN_MODE_ANY_FILE);
    int error = file < 0 ? file : kiln_handle_write(file, bytes), close_error = kiln_handle_close(file);
    return error ? error : close_error;
}

static int write_and_rename(kiln_arena *arena, const char *path, kiln_span bytes, kiln_durability durability,
                            int mode) {
    const char *temporary;
    kiln_handle file = kiln_temporary_file_for(arena, path, &temporary);
    if (file < 0)
        return file;
    uv_fs_t request;
    /* Some file systems have no permissions, so this may fail. */
    if (mode)
        kiln_request_end(&request, uv_fs_fchmod(NULL, &request, file, mode, NULL));
    int error = kiln_handle_write(file, bytes);
    if (!error && durability == KILN_SURVIVE_POWER_LOSS)
        error = sync_file(file);
    if (!error)
        error = kiln_handle_check_written(file);
    if (!error)
        error = kiln_file_rename(temporary, path);
    if (error)
        kiln_file_remove(temporary);
    /* Only now, so that it is held until its temporary name is gone. */
    kiln_handle_close(file);
    return error;
}

static void sync_folder(const char *path) {
    kiln_handle folder = kiln_handle_open(path, UV_FS_O_RDONLY, 0);
    if (folder >= 0)
        sync_file(folder);
    kiln_handle_close(folder);
}

/* With a `mode` of zero, the file has the permissions of any new one. */
static int write_with_mode(const char *path, kiln_span bytes, kiln_durability durability, int mode) {
    kiln_arena arena = {0};
    /* A rename would replace the link or the device itself. */
    if (kiln_is_link_or_special(path)) {
        const char *real = kiln_path_real(&arena, path);
        if (!real || kiln_file_stat(real).kind != KILN_FILE_REGULAR) {
            kiln_arena_free(&arena);
            return write_in_place(path, bytes);
        }
        path = real;
    }
    int error = write_and_rename(&arena, path, bytes, durability, mode);
    if (!error && durability == KILN_SURVIVE_POWER_LOSS)
        sync_folder(kiln_path_folder(&arena, path));
    kiln_arena_free(&arena);
    return error;
}

int kiln_file_write(const char *path, kiln_span bytes, kiln_durability durability) {
    return write_with_mode(path, bytes, durability, 0);
}

int kiln_file_copy(const char *from, const char *to) {
    kiln_buffer bytes = {0};
    int error = kiln_file_read(from, &bytes, NULL);
    if (!error)
        error = write_with_mode(to, kiln_buffer_span(&bytes), KILN_SURVIVE_KILL, kiln_file_mode(from));
    kiln_buffer_free(&bytes);
    return error;
}

int kiln_file_update(const char *path, kiln_span bytes) {
    return kiln_file_holds(path, bytes) ? 0 : kiln_file_write(path, bytes, KILN_SURVIVE_KILL);
}
