#include "runtime/library/library.h"

#include <stdio.h>

char *kiln_arena_try_join(kiln_arena *arena, const char *first, const char *second, const char *third) {
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    char *text = kiln_arena_try_alloc(arena, size, 1);
    if (text)
        snprintf(text, size, "%s%s%s", first, second, third);
    return text;
}

void *kiln_take_array(kiln_arena *arena, kiln_cursor *cursor, size_t item_size, uint32_t *count) {
    *count = kiln_take_below(cursor, (uint64_t)cursor->left + 1);
    void *items = kiln_arena_try_alloc(arena, *count, item_size);
    if (!items) {
        *count = 0;
        *cursor = (kiln_cursor){.failed = true};
    }
    return items;
}

const char *const *kiln_take_texts(kiln_arena *arena, kiln_cursor *cursor, uint32_t *count) {
    const char **texts = kiln_take_array(arena, cursor, sizeof *texts, count);
    for (uint32_t i = 0; i < *count; i++)
        texts[i] = kiln_take_text(cursor);
    return texts;
}

void *kiln_publish(kiln_library *library, kiln_lazy *slot, void *value, kiln_arena *arena) {
    void *earlier = NULL;
    if (!atomic_compare_exchange_strong(slot, &earlier, value)) {
        kiln_arena_free(arena);
        return earlier;
    }
    kiln_arena_block *first = arena->block;
    while (first->previous)
        first = first->previous;
    void *rest = atomic_load(&library->published_blocks);
    do
        first->previous = rest;
    while (!atomic_compare_exchange_weak(&library->published_blocks, &rest, arena->block));
    arena->block = NULL;
    return value;
}
