/* Loading all permutations of a set, for a map that is not on demand. */
#include "runtime/live/map.h"
#include "runtime/live/shader.h"

#include "runtime/library/format.h"

enum {
    MOST_LISTED = 1 << 20
};

/* Value indices of permutations, gathered without the lock. */
typedef struct row_list {
    kiln_live *live;
    uint32_t width, *rows;
    size_t count, capacity;
    kiln_result result;
} row_list;

static bool add_row(void *context, const uint32_t *value_indices) {
    row_list *list = context;
    size_t row_size = list->width * sizeof *list->rows;
    if (list->count == MOST_LISTED) {
        list->result = KILN_ERROR_LIMIT;
        return false;
    }
    uint32_t *rows =
        kiln_allocator_grow(&list->live->desc.allocator, list->rows, list->count, &list->capacity, row_size);
    if (!rows) {
        list->result = KILN_ERROR_MEMORY;
        return false;
    }
    if (row_size)
        memcpy(rows + list->count * list->width, value_indices, row_size);
    list->rows = rows;
    list->count++;
    return true;
}

static void add_all_combinations(row_list *list, const kiln_axis_info *axes) {
    uint32_t indices[KILN_MAX_AXES] = {0};
    while (add_row(list, indices)) {
        uint32_t at = list->width;
        for (; at && ++indices[at - 1] >= axes[at - 1].value_count; at--)
            indices[at - 1] = 0;
        if (!at)
            return;
    }
}

static void list_permutations(kiln_live *live, kiln_shader_set *set) {
    kiln_snapshot *snapshot = set->snapshot;
    row_list list = {.live = live, .width = snapshot->public.axis_count};
    snapshot->references++;
    set->listing = KILN_LISTING_ASKING_SOURCE;
    kiln_live_unlock(live);
    if (live->source.list)
        live->source.list(live->source.user, snapshot->public.handle, add_row, &list);
    else
        add_all_combinations(&list, snapshot->public.axes);
    kiln_live_lock(live);
    set->listing = KILN_LISTING_ADDING_SHADERS;
    kiln_snapshot_release(live, snapshot);
    set->rows = list.rows;
    set->row_count = list.result ? 0 : list.count;
    set->list_result = list.result;
}

static int32_t listed_priority(const kiln_live_map *map) {
    return map->awaited ? KILN_LIVE_PRIORITY_AWAITED : map->priority + KILN_LIVE_PRIORITY_PRELOAD;
}

static void add_listed_shaders(kiln_live *live, kiln_shader_set *set) {
    uint32_t width = set->snapshot->public.axis_count;
    set->least_priority = KILN_MIN(set->least_priority, listed_priority(set->map));
    for (int i = 0; i < KILN_LIVE_ITEMS_PER_TASK && set->rows_done < set->row_count; i++) {
        kiln_live_shader *shader = kiln_shader_get(live, set, set->rows + set->rows_done++ * width);
        if (!shader) {
            set->list_result = KILN_ERROR_MEMORY;
            set->rows_done = set->row_count;
        } else if (kiln_ring_is_linked(&shader->in_set)) {
            kiln_live_shader_release(shader);
        } else {
            kiln_ring_append(&set->listed, &shader->in_set);
            set->listed_pending++;
            if (kiln_shader_is_known(shader))
                kiln_shader_count_listed(shader);
            else
                kiln_shader_load(shader, listed_priority(set->map));
        }
    }
}

static void end_listing(kiln_live *live, kiln_shader_set *set) {
    kiln_live_free(live, set->rows);
    set->rows = NULL;
    set->listing = KILN_LISTING_DONE;
    if (!set->list_result || !set->map)
        return;
    kiln_collector collector;
    kiln_collector_begin(live, &collector);
    if (set->list_result == KILN_ERROR_LIMIT)
        kiln_report(&collector.reporter, KILN_SEVERITY_ERROR, "live.limit", KILN_NOWHERE,
                    "'%s' has more than %d permutations; request it on demand", set->map->name, MOST_LISTED);
    set->failures++;
    set->listed_failures++;
    kiln_standing_error_set(set->map, &set->error, set->list_result, collector.messages);
    kiln_messages_release(live, collector.messages);
}

static void let_listed_shaders_go(kiln_live *live, kiln_shader_set *set) {
    end_listing(live, set);
    for (int i = 0; i < KILN_LIVE_ITEMS_PER_TASK && set->listed.next; i++) {
        kiln_live_shader *shader = KILN_OWNER(set->listed.next, kiln_live_shader, in_set);
        kiln_ring_remove(&shader->in_set);
        kiln_live_shader_release(shader);
    }
    if (set->listed.next)
        kiln_live_queue(live, &set->task, KILN_LIVE_PRIORITY_CLEANUP);
    else
        kiln_set_release(live, set);
}

static void work_on_set(kiln_live *live, kiln_live_task *task) {
    kiln_shader_set *set = KILN_OWNER(task, kiln_shader_set, task);
    if (set->map && set->listing == KILN_LISTING_QUEUED)
        list_permutations(live, set);
    if (!set->map) {
        let_listed_shaders_go(live, set);
        return;
    }
    add_listed_shaders(live, set);
    if (set->rows_done < set->row_count) {
        kiln_live_queue(live, task, listed_priority(set->map));
        return;
    }
    end_listing(live, set);
    kiln_map_review(set->map);
}

kiln_shader_set *kiln_set_create(kiln_live_map *map, kiln_snapshot *snapshot) {
    kiln_shader_set *set = kiln_live_allocate(map->live, sizeof *set);
    if (set)
        *set = (kiln_shader_set){.map = map,
                                 .snapshot = snapshot,
                                 .number = ++map->live->set_count,
                                 .references = 1,
                                 .least_priority = INT32_MAX,
                                 .task = {.run = work_on_set, .kind = KILN_TASK_OPEN}};
    return set;
}

void kiln_set_abandon(kiln_live *live, kiln_shader_set *set) {
    set->map = NULL;
    kiln_standing_error_clear(&set->error);
    while (set->with_messages.next) {
        kiln_live_shader *shader = KILN_OWNER(set->with_messages.next, kiln_live_shader, in_with_messages);
        kiln_ring_remove(&shader->in_with_messages);
        kiln_standing_error_clear(&shader->error);
    }
    if (set->listing == KILN_LISTING_NOT_WANTED)
        kiln_set_release(live, set);
    else if (set->listing != KILN_LISTING_ASKING_SOURCE)
        kiln_live_queue(live, &set->task, KILN_LIVE_PRIORITY_CLEANUP);
}

void kiln_set_load_all(kiln_shader_set *set) {
    if (!set || set->map->mode == KILN_LIVE_ON_DEMAND)
        return;
    int32_t priority = listed_priority(set->map);
    if (set->listing == KILN_LISTING_NOT_WANTED)
        set->listing = KILN_LISTING_QUEUED;
    if (set->listing == KILN_LISTING_QUEUED || set->listing == KILN_LISTING_ADDING_SHADERS)
        kiln_live_queue(set->map->live, &set->task, priority);
    /* Every edit to anything comes here, and must not walk all that is pending. */
    if (!set->listed_pending || priority <= set->least_priority)
        return;
    set->least_priority = priority;
    KILN_EACH(at, &set->listed) {
        kiln_live_shader *shader = KILN_OWNER(at, kiln_live_shader, in_set);
        if (!kiln_shader_is_known(shader))
            kiln_shader_load(shader, priority);
    }
}
