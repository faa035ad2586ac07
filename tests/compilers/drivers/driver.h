/* What the tests' dxc and fxc programs share. */
#ifndef KILN_TESTS_DRIVER_H
#define KILN_TESTS_DRIVER_H

#include <locale.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#ifdef _WIN32
#include <windows.h>
#define ON_WINDOWS true
#define UNKNOWN_SLOTS 3
#define FIND(library, name) GetProcAddress(LoadLibraryA(library), name)
#else
#include <dlfcn.h>
#define ON_WINDOWS false
/* The pinned Linux library's IUnknown has a virtual destructor, which takes two slots. */
#define UNKNOWN_SLOTS 5
#define FIND(library, name) dlsym(dlopen(library, RTLD_NOW), name)
#endif

typedef void (*function)(void);

/* Methods are numbered from the end of IUnknown's. */
static inline function method(void *object, int number) {
    return (*(function **)object)[UNKNOWN_SLOTS + number];
}

#define METHOD(object, number, result, ...) ((result(*)(void *, __VA_ARGS__))method(object, number))

static inline void find_function(const char *library, const char *name, void *out) {
    setlocale(LC_CTYPE, "C.UTF-8");
    uintptr_t address = (uintptr_t)FIND(library, name);
    if (!address) {
        fprintf(stderr, "cannot load %s\n", library);
        exit(1);
    }
    memcpy(out, &address, sizeof address);
}

static inline bool is_option(const char *word, const char *name) {
    return (*word == '-' || *word == '/') && strcmp(word + 1, name) == 0;
}

static inline const char *blob_data(void *blob) {
    return ((const char *(*)(void *))method(blob, 0))(blob);
}

static inline size_t blob_size(void *blob) {
    return ((size_t(*)(void *))method(blob, 1))(blob);
}

static inline FILE *open_or_end(const char *path, const char *mode) {
    FILE *file = path ? fopen(path, mode) : NULL;
    if (!file) {
        fprintf(stderr, "cannot open %s\n", path ? path : "a file without a name");
        exit(1);
    }
    return file;
}

static inline const char *read_file(const char *path, size_t *size) {
    static char text[1 << 22];
    FILE *file = open_or_end(path, "rb");
    *size = fread(text, 1, sizeof text, file);
    fclose(file);
    return text;
}

static inline void write_blob(const char *path, void *blob, size_t size) {
    FILE *file = open_or_end(path, "wb");
    fwrite(blob_data(blob), 1, size, file);
    fclose(file);
}

#endif
