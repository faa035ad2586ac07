#include "pipeline/diagram/diagram.h"

#define NO_LINK UINT32_MAX

static bool is_branch(kiln_link link) {
    return kiln_link_kind_of(link) == KILN_LINK_BRANCH;
}

static uint32_t axis_of(const kiln_diagram *diagram, kiln_link link) {
    return is_branch(link) ? diagram->words.items[kiln_link_index(link)] : diagram->axis_count;
}

static kiln_link follow(const kiln_diagram *diagram, kiln_link link, uint32_t axis, uint32_t value) {
    return axis_of(diagram, link) == axis ? diagram->words.items[kiln_link_index(link) + 1 + value] : link;
}

kiln_link kiln_diagram_branch(kiln_diagram *diagram, const uint32_t *words) {
    size_t size = 1 + (size_t)diagram->axes[words[0]].value_count, same = 2;
    while (same < size && words[same] == words[1])
        same++;
    if (same == size)
        return words[1];
    bool is_new;
    kiln_table_entry *entry =
        kiln_table_insert(&diagram->branches, (kiln_span){(const char *)words, size * 4}, &is_new);
    if (is_new) {
        entry->number = diagram->words.count;
        for (size_t i = 0; i < size; i++)
            KILN_PUSH(diagram->words, words[i]);
    }
    return kiln_link_to(KILN_LINK_BRANCH, entry->number);
}

void kiln_diagram_finish(kiln_diagram *diagram, kiln_link root) {
    diagram->root = root;
    kiln_table_free(&diagram->branches);
}

void kiln_diagram_free(kiln_diagram *diagram) {
    kiln_table_free(&diagram->branches);
    free(diagram->words.items);
    *diagram = (kiln_diagram){0};
}

kiln_link kiln_diagram_find(const kiln_diagram *diagram, const uint32_t *chosen) {
    kiln_link link = diagram->root;
    for (uint32_t axis = 0; axis < diagram->axis_count; axis++)
        link = follow(diagram, link, axis, chosen[axis]);
    return link;
}

typedef struct census {
    const kiln_diagram *diagram;
    const bool *selected;
    double *below; /* At each branch's first word: its selected permutations, from its own axis on. */
} census;

static double count_from(const census *c, kiln_link link, uint32_t axis) {
    uint32_t index = kiln_link_index(link);
    double count = is_branch(link) ? c->below[index]
                                   : kiln_link_kind_of(link) == KILN_LINK_LEAF && (!c->selected || c->selected[index]);
    for (uint32_t end = axis_of(c->diagram, link); axis < end && count > 0; axis++)
        count *= c->diagram->axes[axis].value_count;
    return count;
}

static bool is_live(const census *c, kiln_link link) {
    return count_from(c, link, c->diagram->axis_count) > 0;
}

static census take_census(const kiln_diagram *diagram, const bool *selected) {
    census c = {diagram, selected, KILN_NEW(double, diagram->words.count)};
    for (size_t at = 0; at < diagram->words.count;) {
        uint32_t axis = diagram->words.items[at], value_count = diagram->axes[axis].value_count;
        for (uint32_t value = 0; value < value_count; value++)
            c.below[at] += count_from(&c, diagram->words.items[at + 1 + value], axis + 1);
        at += 1 + (size_t)value_count;
    }
    return c;
}

double kiln_diagram_count(const kiln_diagram *diagram, const bool *selected) {
    census c = take_census(diagram, selected);
    double count = count_from(&c, diagram->root, 0);
    free(c.below);
    return count;
}

static void mark(const census *c, kiln_link link, uint32_t axis, bool *const *seen, bool *visited) {
    const kiln_diagram *diagram = c->diagram;
    for (; axis < axis_of(diagram, link); axis++)
        memset(seen[axis], true, diagram->axes[axis].value_count);
    if (!is_branch(link) || visited[kiln_link_index(link)])
        return;
    visited[kiln_link_index(link)] = true;
    for (uint32_t value = 0; value < diagram->axes[axis].value_count; value++) {
        kiln_link next = follow(diagram, link, axis, value);
        if (is_live(c, next)) {
            seen[axis][value] = true;
            mark(c, next, axis + 1, seen, visited);
        }
    }
}

void kiln_diagram_mark_values(const kiln_diagram *diagram, const bool *selected, bool *const *seen) {
    census c = take_census(diagram, selected);
    bool *visited = KILN_NEW(bool, diagram->words.count);
    if (is_live(&c, diagram->root))
        mark(&c, diagram->root, 0, seen, visited);
    free(visited);
    free(c.below);
}

static bool each(const census *c, kiln_link link, uint32_t axis, uint32_t *chosen, kiln_diagram_visitor visit,
                 void *user) {
    if (!is_live(c, link))
        return true;
    if (axis == c->diagram->axis_count)
        return visit(user, chosen, kiln_link_index(link));
    for (chosen[axis] = 0; chosen[axis] < c->diagram->axes[axis].value_count; chosen[axis]++)
        if (!each(c, follow(c->diagram, link, axis, chosen[axis]), axis + 1, chosen, visit, user))
            return false;
    return true;
}

void kiln_diagram_each(const kiln_diagram *diagram, const bool *selected, kiln_diagram_visitor visit, void *user) {
    census c = take_census(diagram, selected);
    uint32_t chosen[KILN_MAX_AXES] = {0};
    each(&c, diagram->root, 0, chosen, visit, user);
    free(c.below);
}

typedef struct remapping {
    const kiln_diagram *from;
    kiln_diagram to;
    kiln_link *done;
    uint32_t (*new_leaf)(void *user, uint32_t leaf);
    void *user;
} remapping;

static kiln_link remap(remapping *r, kiln_link link) {
    uint32_t index = kiln_link_index(link);
    if (kiln_link_kind_of(link) == KILN_LINK_LEAF)
        return kiln_link_to(KILN_LINK_LEAF, r->new_leaf(r->user, index));
    if (!is_branch(link))
        return link;
    if (r->done[index] == NO_LINK) {
        uint32_t axis = axis_of(r->from, link), value_count = r->from->axes[axis].value_count;
        uint32_t *words = KILN_NEW(uint32_t, 1 + (size_t)value_count);
        words[0] = axis;
        for (uint32_t value = 0; value < value_count; value++)
            words[1 + value] = remap(r, follow(r->from, link, axis, value));
        r->done[index] = kiln_diagram_branch(&r->to, words);
        free(words);
    }
    return r->done[index];
}

kiln_diagram kiln_diagram_remap(const kiln_diagram *diagram, uint32_t (*new_leaf)(void *user, uint32_t leaf),
                                void *user) {
    remapping r = {diagram,
                   {.axes = diagram->axes, .axis_count = diagram->axis_count},
                   KILN_NEW(kiln_link, diagram->words.count),
                   new_leaf,
                   user};
    for (size_t i = 0; i < diagram->words.count; i++)
        r.done[i] = NO_LINK;
    kiln_diagram_finish(&r.to, remap(&r, diagram->root));
    free(r.done);
    return r.to;
}
