#include "system/host.h"

#include "core/text.h"
#include "system/path.h"
#include "system/platform.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

char *kiln_user_cache_folder(kiln_arena *arena) {
    const char *folder = kiln_getenv("XDG_CACHE_HOME");
    if (folder)
        return kiln_arena_text(arena, folder);
    char home[4096];
    size_t size = sizeof home;
    return uv_os_homedir(home, &size) == 0 && size ? kiln_path_join(arena, home, ".cache") : NULL;
}

typedef struct library_search {
    kiln_arena *arena;
    kiln_text_list *paths;
} library_search;

static int add_library(struct dl_phdr_info *info, size_t size, void *user) {
    (void)size;
    library_search *search = user;
    if (strchr(info->dlpi_name, '/'))
        KILN_PUSH(*search->paths, kiln_path_absolute(search->arena, info->dlpi_name));
    return 0;
}

void kiln_loaded_libraries(kiln_arena *arena, kiln_text_list *paths) {
    dl_iterate_phdr(add_library, &(library_search){arena, paths});
}

uint32_t kiln_terminal_width(void) {
    const char *terminal = kiln_getenv("TERM");
    if (!isatty(STDERR_FILENO) || (terminal && kiln_text_equal(terminal, "dumb")))
        return 0;
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : 80;
}

void kiln_ignore_file_size_signal(void) {
    signal(SIGXFSZ, SIG_IGN);
}

FILE *kiln_become_worker(void) {
    /* For a parent that is not Kiln. One that died before this line has closed our pipes, which ends us too. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    int channel = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
    if (channel < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
        return NULL;
    return fdopen(channel, "wb");
}

void kiln_close_inherited_files(void) {
    closefrom(STDERR_FILENO + 1);
}

static atomic_bool was_interrupted;

static void note_interrupt(int number) {
    signal(number, SIG_DFL);
    was_interrupted = true;
}

void kiln_catch_interrupts(void) {
    signal(SIGINT, note_interrupt);
    signal(SIGTERM, note_interrupt);
}

bool kiln_was_interrupted(void) {
    return was_interrupted;
}

void *kiln_alloc_large(size_t count, size_t size) {
    char *memory = kiln_alloc(count, size);
    size_t page = (size_t)2 << 20, skipped = -(uintptr_t)memory & (page - 1), bytes = count * size;
    if (bytes >= skipped + page)
        madvise(memory + skipped, (bytes - skipped) & ~(page - 1), MADV_HUGEPAGE);
    return memory;
}

const char *kiln_system_temporary_folder(void) {
    const char *folder = kiln_getenv("TMPDIR");
    return folder ? folder : "/tmp";
}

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
