#include "system/private_key.h"

#include "system/file.h"
#include "system/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

static int read_or_fill(int file, kiln_digest *out) {
    struct stat state;
    if (fstat(file, &state) != 0 || state.st_uid != geteuid() || state.st_mode & (S_IRWXG | S_IRWXO))
        return UV_EPERM;
    if (read(file, out->bytes, KILN_DIGEST_SIZE) == KILN_DIGEST_SIZE)
        return 0;
    int error = uv_random(NULL, NULL, out->bytes, KILN_DIGEST_SIZE, 0, NULL);
    return error || pwrite(file, out->bytes, KILN_DIGEST_SIZE, 0) == KILN_DIGEST_SIZE ? error : UV_EIO;
}

int kiln_private_key_get(const char *folder, const char *name, kiln_digest *out) {
    int error = kiln_folder_create(folder);
    if (error)
        return error;
    kiln_arena arena = {0};
    kiln_folder_lock lock = kiln_folder_acquire(folder);
    int file = open(kiln_path_join(&arena, folder, name), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    error = file < 0 ? uv_translate_sys_error(errno) : read_or_fill(file, out);
    if (file >= 0)
        close(file);
    kiln_folder_release(lock);
    kiln_arena_free(&arena);
    return error;
}
