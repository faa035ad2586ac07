/* The order in which tasks run. */
#include "pipeline/scheduler/work.h"

bool kiln_work_runs_before(const kiln_work *a, const kiln_work *b) {
    if (a->priority != b->priority)
        return a->priority > b->priority;
    return a->rank != b->rank ? a->rank > b->rank : a->serial < b->serial;
}

static void place(kiln_work_array *heap, kiln_work *work, size_t index) {
    heap->items[index] = work;
    work->queue_index = index;
}

static void reorder(kiln_work_array *heap, kiln_work *work) {
    kiln_work **items = heap->items;
    size_t at = work->queue_index;
    for (; at && kiln_work_runs_before(work, items[(at - 1) / 2]); at = (at - 1) / 2)
        place(heap, items[(at - 1) / 2], at);
    for (size_t child; (child = 2 * at + 1) < heap->count; at = child) {
        child += child + 1 < heap->count && kiln_work_runs_before(items[child + 1], items[child]);
        if (!kiln_work_runs_before(items[child], work))
            break;
        place(heap, items[child], at);
    }
    place(heap, work, at);
}

void kiln_work_heap_add(kiln_work_array *heap, kiln_work *work) {
    work->queue_index = heap->count;
    KILN_PUSH(*heap, work);
    reorder(heap, work);
}

void kiln_work_heap_remove(kiln_work_array *heap, kiln_work *work) {
    KILN_ASSERT(heap->items[work->queue_index] == work);
    kiln_work *last = heap->items[--heap->count];
    if (last != work) {
        last->queue_index = work->queue_index;
        reorder(heap, last);
    }
}
