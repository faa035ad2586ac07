/* Memory for tools: running out ends the process. Code that runs in a game uses kiln_allocator instead. */
#ifndef KILN_CORE_MEMORY_H
#define KILN_CORE_MEMORY_H

#include "core/arena.h"

#include <stdlib.h>

/* Zeroed. Release with free(). */
void *kiln_alloc(size_t count, size_t size);
void *kiln_resize(void *memory, size_t count, size_t size);
char *kiln_copy_text(const char *text);
#define KILN_NEW(type, count) ((type *)kiln_alloc((count), sizeof(type)))

/* A growing array; all zero is empty. Release with free(array.items). */
#define KILN_ARRAY(type)        \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }
#define KILN_PUSH(array, ...)                                                                              \
    do {                                                                                                   \
        (array).items = kiln_grow((array).items, (array).count, &(array).capacity, sizeof *(array).items); \
        (array).items[(array).count] = (__VA_ARGS__);                                                      \
        (array).count++;                                                                                   \
    } while (0)
void *kiln_grow(void *items, size_t count, size_t *capacity, size_t item_size);

typedef KILN_ARRAY(const char *) kiln_text_list;

/* qsort that accepts an empty, null array. */
void kiln_sort(void *items, size_t count, size_t item_size, int (*compare)(const void *, const void *));
void kiln_sort_texts(const char **texts, size_t count);

/* Zeroed. */
void *kiln_arena_alloc(kiln_arena *arena, size_t count, size_t size);
/* The copy is followed by a NUL, so it serves for text too. */
void *kiln_arena_copy(kiln_arena *arena, const void *bytes, size_t size);
char *kiln_arena_text(kiln_arena *arena, const char *text);
char *kiln_arena_format(kiln_arena *arena, const char *format, ...) KILN_PRINTF(2, 3);
#define KILN_ARENA_NEW(arena, type, count) ((type *)kiln_arena_alloc((arena), (count), sizeof(type)))

#endif
