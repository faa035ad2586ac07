#include "runtime/live/containers.h"

#include "core/checksum.h"

void kiln_ring_append_all(kiln_ring *list, kiln_ring *others) {
    if (!others->next)
        return;
    kiln_ring *last = list->previous ? list->previous : list;
    last->next = others->next;
    others->next->previous = last;
    others->previous->next = list;
    list->previous = others->previous;
    *others = (kiln_ring){0};
}

void kiln_wake_all(kiln_ring *waiters) {
    kiln_ring asleep = {0};
    kiln_ring_append_all(&asleep, waiters);
    while (asleep.next) {
        kiln_waiter *waiter = KILN_OWNER(asleep.next, kiln_waiter, link);
        kiln_ring_append(waiters, &waiter->link);
        waiter->wake(waiter->owner);
    }
}

kiln_id kiln_id_of(const void *bytes, size_t size) {
    kiln_id id;
    kiln_checksum_wide(bytes, size, id.bits);
    return id;
}

kiln_id kiln_id_join(kiln_id first, kiln_id second) {
    uint64_t words[] = {first.bits[0], first.bits[1], second.bits[0], second.bits[1]};
    return kiln_id_of(words, sizeof words);
}

static kiln_keyed **bucket_of(kiln_index *index, kiln_id id) {
    return index->buckets ? &index->buckets[id.bits[0] & (index->bucket_count - 1)] : &index->only_bucket;
}

kiln_keyed *kiln_index_find(kiln_index *index, kiln_id id) {
    kiln_keyed *item = *bucket_of(index, id);
    while (item && !kiln_id_equal(item->id, id))
        item = item->next;
    return item;
}

static void insert(kiln_index *index, kiln_keyed *item) {
    kiln_keyed **bucket = bucket_of(index, item->id);
    item->next = *bucket;
    *bucket = item;
    index->count++;
}

/* Takes items out, a bucket at a time. `place` starts at zero. */
static kiln_keyed *take_any(kiln_index *index, size_t *place) {
    while (*place < index->bucket_count && !index->buckets[*place])
        ++*place;
    kiln_keyed **bucket = *place < index->bucket_count ? &index->buckets[*place] : &index->only_bucket;
    kiln_keyed *item = *bucket;
    if (item)
        *bucket = item->next;
    return item;
}

static void grow(kiln_index *index, const kiln_allocator *allocator) {
    kiln_index larger = {.bucket_count = KILN_MAX(index->bucket_count * 4, (size_t)64)};
    larger.buckets = kiln_allocator_zeroed(allocator, 1, larger.bucket_count * sizeof(kiln_keyed *));
    if (!larger.buckets)
        return;
    size_t place = 0;
    for (kiln_keyed *item; (item = take_any(index, &place));)
        insert(&larger, item);
    kiln_allocator_release(allocator, index->buckets);
    *index = larger;
}

void kiln_index_add(kiln_index *index, const kiln_allocator *allocator, kiln_keyed *item) {
    if (index->count >= index->bucket_count)
        grow(index, allocator);
    insert(index, item);
}

void kiln_index_remove(kiln_index *index, kiln_keyed *item) {
    kiln_keyed **at = bucket_of(index, item->id);
    while (*at && *at != item)
        at = &(*at)->next;
    if (!*at)
        return;
    *at = item->next;
    index->count--;
}

void kiln_index_clear(kiln_index *index, const kiln_allocator *allocator, bool free_items) {
    size_t place = 0;
    for (kiln_keyed *item; free_items && (item = take_any(index, &place));)
        kiln_allocator_release(allocator, item);
    kiln_allocator_release(allocator, index->buckets);
    *index = (kiln_index){0};
}

static kiln_ranked *meld(kiln_ranked *a, kiln_ranked *b) {
    if (!a || !b)
        return a ? a : b;
    bool a_first = a->priority != b->priority ? a->priority > b->priority : a->order < b->order;
    kiln_ranked *parent = a_first ? a : b, *child = a_first ? b : a;
    child->next = parent->child;
    child->previous = parent;
    if (child->next)
        child->next->previous = child;
    parent->child = child;
    return parent;
}

static kiln_ranked *meld_siblings(kiln_ranked *first) {
    kiln_ranked *pairs = NULL, *top = NULL;
    while (first) {
        kiln_ranked *second = first->next, *rest = second ? second->next : NULL, *pair = meld(first, second);
        pair->next = pairs;
        pairs = pair;
        first = rest;
    }
    while (pairs) {
        kiln_ranked *rest = pairs->next;
        top = meld(top, pairs);
        pairs = rest;
    }
    return top;
}

void kiln_ranked_add(kiln_ranked **top, kiln_ranked *item) {
    item->child = item->next = item->previous = NULL;
    *top = meld(*top, item);
}

void kiln_ranked_remove(kiln_ranked **top, kiln_ranked *item) {
    kiln_ranked *children = meld_siblings(item->child);
    if (item == *top) {
        *top = children;
        return;
    }
    *(item->previous->child == item ? &item->previous->child : &item->previous->next) = item->next;
    if (item->next)
        item->next->previous = item->previous;
    *top = meld(*top, children);
}
