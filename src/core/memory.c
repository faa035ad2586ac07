#include "core/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Noreturn void out_of_memory(void) {
    fputs("kiln: error: out of memory\n", stderr);
    abort();
}

static size_t total_size(size_t count, size_t size) {
    if (size && count > SIZE_MAX / 2 / size)
        out_of_memory();
    return count && size ? count * size : 1;
}

void *kiln_alloc(size_t count, size_t size) {
    void *memory = calloc(1, total_size(count, size));
    if (!memory)
        out_of_memory();
    return memory;
}

void *kiln_resize(void *memory, size_t count, size_t size) {
    void *resized = realloc(memory, total_size(count, size));
    if (!resized)
        out_of_memory();
    return resized;
}

char *kiln_copy_text(const char *text) {
    size_t size = strlen(text) + 1;
    return memcpy(kiln_alloc(size, 1), text, size);
}

void *kiln_grow(void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? count * 2 : 4;
    return kiln_resize(items, *capacity, item_size);
}

void kiln_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *)) {
    if (count > 1)
        qsort(items, count, item_size, compare);
}

static int compare_texts(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void kiln_sort_texts(const char **texts, size_t count) {
    kiln_sort(texts, count, sizeof *texts, compare_texts);
}

void *kiln_arena_alloc(kiln_arena *arena, size_t count, size_t size) {
    void *memory = kiln_arena_try_alloc(arena, count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

void *kiln_arena_copy(kiln_arena *arena, const void *bytes, size_t size) {
    void *copy = kiln_arena_alloc(arena, size + 1, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *kiln_arena_text(kiln_arena *arena, const char *text) {
    return kiln_arena_copy(arena, text, strlen(text));
}

char *kiln_arena_format(kiln_arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = (size_t)KILN_MAX(length, 0) + 1;
    char *text = kiln_arena_alloc(arena, size, 1);
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}
