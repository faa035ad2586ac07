#include "runtime/mapped_file.h"

#include <errno.h>

#if defined(KILN_NO_MAPPED_FILES) || defined(_WIN32)

int kiln_map_file(const char *path, kiln_span *bytes) {
    (void)path;
    *bytes = (kiln_span){"", 0};
    return ENOSYS;
}

void kiln_unmap_file(kiln_span bytes) {
    (void)bytes;
}

#else

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

int kiln_map_file(const char *path, kiln_span *bytes) {
    *bytes = (kiln_span){"", 0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return errno;
    struct stat status;
    int error = 0;
    if (fstat(descriptor, &status) != 0) {
        error = errno;
    } else if (!S_ISREG(status.st_mode)) {
        error = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    } else if (status.st_size) {
        void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
        if (mapping == MAP_FAILED) // NOLINT(performance-no-int-to-ptr): the system's own macro
            error = errno;
        else
            *bytes = (kiln_span){mapping, (size_t)status.st_size};
    }
    close(descriptor);
    return error;
}

void kiln_unmap_file(kiln_span bytes) {
    if (bytes.size)
        munmap((void *)bytes.data, bytes.size);
}

#endif
