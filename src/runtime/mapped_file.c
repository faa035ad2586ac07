#include "runtime/mapped_file.h"

#include <errno.h>

#if defined(KILN_NO_MAPPED_FILES)

int kiln_map_file(const char *path, kiln_span *bytes) {
    (void)path;
    *bytes = (kiln_span){"", 0};
    return ENOSYS;
}

void kiln_unmap_file(kiln_span bytes) {
    (void)bytes;
}

#elif defined(_WIN32)

#define WIN32_LEAN_AND_MEAN
#include <windows.h>

enum {
    LONGEST_PATH = 4096
};

static int last_error(void) {
    switch (GetLastError()) {
    case ERROR_FILE_NOT_FOUND:
    case ERROR_PATH_NOT_FOUND:
    case ERROR_DIRECTORY: return ENOENT;
    case ERROR_ACCESS_DENIED:
    case ERROR_SHARING_VIOLATION: return EACCES;
    case ERROR_INSUFFICIENT_BUFFER:
    case ERROR_FILENAME_EXCED_RANGE: return ENAMETOOLONG;
    case ERROR_NO_UNICODE_TRANSLATION:
    case ERROR_INVALID_NAME: return EINVAL;
    case ERROR_NOT_ENOUGH_MEMORY: return ENOMEM;
    default: return EIO;
    }
}

static int map_whole(HANDLE file, kiln_span *bytes) {
    LARGE_INTEGER size;
    if (!GetFileSizeEx(file, &size))
        return last_error();
    if (!size.QuadPart)
        return 0;
    HANDLE mapping = CreateFileMappingW(file, NULL, PAGE_READONLY, 0, 0, NULL);
    if (!mapping)
        return last_error();
    const char *view = MapViewOfFile(mapping, FILE_MAP_READ, 0, 0, 0);
    int error = view ? 0 : last_error();
    if (view)
        *bytes = (kiln_span){view, (size_t)size.QuadPart};
    CloseHandle(mapping);
    return error;
}

int kiln_map_file(const char *path, kiln_span *bytes) {
    *bytes = (kiln_span){"", 0};
    wchar_t wide[LONGEST_PATH];
    if (!MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, LONGEST_PATH))
        return last_error();
    /* A build must be able to replace the manifest of a running game. */
    HANDLE file = CreateFileW(wide, GENERIC_READ, FILE_SHARE_READ | FILE_SHARE_DELETE, NULL, OPEN_EXISTING,
                              FILE_ATTRIBUTE_NORMAL, NULL);
    if (file == INVALID_HANDLE_VALUE)
        return last_error();
    int error = map_whole(file, bytes);
    CloseHandle(file);
    return error;
}

void kiln_unmap_file(kiln_span bytes) {
    if (bytes.size)
        UnmapViewOfFile(bytes.data);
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
