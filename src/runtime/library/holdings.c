#include "runtime/library/library.h"

#include <stdio.h>

struct kiln_held {
    union {
        struct kiln_held *previous;
        max_align_t alignment;
    };
};

void *kiln_hold(kiln_holdings *holdings, size_t count, size_t size) {
    struct kiln_held *held = NULL;
    if (count <= SIZE_MAX / 2 / size)
        held = kiln_allocator_allocate(holdings->allocator, sizeof *held + count * size);
    if (!held) {
        holdings->out_of_memory = true;
        return NULL;
    }
    held->previous = holdings->last;
    holdings->last = held;
    holdings->bytes += sizeof *held + count * size;
    return memset(held + 1, 0, count * size);
}

char *kiln_hold_joined(kiln_holdings *holdings, const char *first, const char *second, const char *third) {
    size_t size = strlen(first) + strlen(second) + strlen(third) + 1;
    char *text = kiln_hold(holdings, size, 1);
    if (text)
        snprintf(text, size, "%s%s%s", first, second, third);
    return text;
}

void *kiln_hold_counted(kiln_holdings *holdings, kiln_cursor *cursor, size_t item_size, uint32_t *count) {
    *count = kiln_take_below(cursor, (uint64_t)cursor->left + 1);
    void *items = kiln_hold(holdings, *count, item_size);
    if (!items) {
        *count = 0;
        *cursor = (kiln_cursor){.failed = true};
    }
    return items;
}

const char *const *kiln_hold_texts(kiln_holdings *holdings, kiln_cursor *cursor, uint32_t *count) {
    const char **texts = kiln_hold_counted(holdings, cursor, sizeof *texts, count);
    for (uint32_t i = 0; i < *count; i++)
        texts[i] = kiln_take_text(cursor);
    return texts;
}

void kiln_holdings_release(kiln_holdings *holdings) {
    while (holdings->last) {
        struct kiln_held *previous = holdings->last->previous;
        kiln_allocator_release(holdings->allocator, holdings->last);
        holdings->last = previous;
    }
}

void *kiln_publish(kiln_library *library, kiln_lazy *slot, void *value, kiln_holdings *holdings) {
    void *earlier = NULL;
    if (!atomic_compare_exchange_strong(slot, &earlier, value)) {
        kiln_holdings_release(holdings);
        return earlier;
    }
    struct kiln_held *first = holdings->last;
    while (first->previous)
        first = first->previous;
    void *rest = atomic_load(&library->held_later);
    do
        first->previous = rest;
    while (!atomic_compare_exchange_weak(&library->held_later, &rest, holdings->last));
    holdings->last = NULL;
    return value;
}
