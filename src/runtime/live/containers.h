/* Lists, tables and a queue whose links lie in their items, so that no change to them can fail. */
#ifndef KILN_LIVE_CONTAINERS_H
#define KILN_LIVE_CONTAINERS_H

#include "core/cursor.h"

#define KILN_OWNER(pointer, type, member) ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Both a list and a place in one. All zero is an empty list, or an item that is in none. */
typedef struct kiln_ring {
    struct kiln_ring *next, *previous;
} kiln_ring;

static inline bool kiln_ring_is_linked(const kiln_ring *ring) {
    return ring->next != NULL;
}

static inline void kiln_ring_remove(kiln_ring *item) {
    if (!item->next)
        return;
    if (item->next == item->previous) {
        *item->next = (kiln_ring){0};
    } else {
        item->next->previous = item->previous;
        item->previous->next = item->next;
    }
    *item = (kiln_ring){0};
}

/* Takes the item out of any list that it is in. */
static inline void kiln_ring_append(kiln_ring *list, kiln_ring *item) {
    kiln_ring_remove(item);
    kiln_ring *last = list->previous ? list->previous : list;
    *item = (kiln_ring){list, last};
    last->next = list->previous = item;
}

void kiln_ring_append_all(kiln_ring *list, kiln_ring *others);

/* The body must leave `at` in the list. */
#define KILN_EACH(at, list) for (kiln_ring * (at) = (list)->next; (at) && (at) != (list); (at) = (at)->next)

/* A place in the list of something that its owner waits for. */
typedef struct kiln_waiter {
    kiln_ring link;
    void (*wake)(void *owner);
    void *owner;
} kiln_waiter;

/* Wakes each once. They stay in the list, but may leave it meanwhile. */
void kiln_wake_all(kiln_ring *waiters);

/* A checksum that is wide enough to stand for its bytes. */
typedef struct kiln_id {
    uint64_t bits[2];
} kiln_id;

kiln_id kiln_id_of(const void *bytes, size_t size);
kiln_id kiln_id_join(kiln_id first, kiln_id second);

static inline bool kiln_id_equal(kiln_id a, kiln_id b) {
    return a.bits[0] == b.bits[0] && a.bits[1] == b.bits[1];
}

typedef struct kiln_keyed {
    kiln_id id;
    struct kiln_keyed *next;
} kiln_keyed;

/* All zero is empty. If it cannot grow, it only gets slower. */
typedef struct kiln_index {
    kiln_keyed **buckets, *only_bucket;
    size_t count, bucket_count;
} kiln_index;

kiln_keyed *kiln_index_find(kiln_index *index, kiln_id id);
void kiln_index_add(kiln_index *index, const kiln_allocator *allocator, kiln_keyed *item);
/* Does nothing if the item is not in it. */
void kiln_index_remove(kiln_index *index, kiln_keyed *item);
/* Empties it. With `free_items`, each item is an allocation that begins with its kiln_keyed. */
void kiln_index_clear(kiln_index *index, const kiln_allocator *allocator, bool free_items);

/* An item of a pairing heap. The lowest `order` of the highest `priority` comes first. */
typedef struct kiln_ranked {
    int32_t priority;
    uint64_t order;
    struct kiln_ranked *child, *next, *previous;
} kiln_ranked;

void kiln_ranked_add(kiln_ranked **top, kiln_ranked *item);
void kiln_ranked_remove(kiln_ranked **top, kiln_ranked *item);

#endif
