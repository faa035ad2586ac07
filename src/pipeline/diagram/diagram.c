#include "pipeline/diagram/diagram.h"

#include <assert.h>

#define NO_LINK UINT32_MAX

static bool is_branch(kiln_link link) {
    return kiln_link_kind_of(link) == KILN_LINK_BRANCH;
}

static uint32_t axis_of(const kiln_diagram *diagram, kiln_link link) {
    return is_branch(link) ? diagram->branches.items[kiln_link_index(link)].axis : diagram->axis_count;
}

static const kiln_arm *arms_of(const kiln_diagram *diagram, const kiln_branch *branch) {
    return &diagram->arms.items[branch->first_arm];
}

void kiln_arms_add(kiln_arm_list *arms, uint32_t end, kiln_link link) {
    kiln_arm *last = arms->count ? &arms->items[arms->count - 1] : NULL;
    if (end == (last ? last->end : 0))
        return;
    if (last && last->link == link)
        last->end = end;
    else
        KILN_PUSH(*arms, (kiln_arm){end, link});
}

static kiln_link intern_branch(kiln_diagram *diagram, uint32_t axis, kiln_arm_list *arms) {
    /* Only for the key, which needs the axis too. */
    size_t count = arms->count;
    KILN_PUSH(*arms, (kiln_arm){.end = axis});
    uint32_t number = kiln_table_intern(&diagram->known_branches,
                                        (kiln_span){(const char *)arms->items, arms->count * sizeof(kiln_arm)});
    if (number == diagram->branches.count) {
        KILN_PUSH(diagram->branches, (kiln_branch){axis, (uint32_t)diagram->arms.count, (uint32_t)count});
        for (size_t i = 0; i < count; i++)
            KILN_PUSH(diagram->arms, arms->items[i]);
    }
    return kiln_link_to(KILN_LINK_BRANCH, number);
}

kiln_link kiln_diagram_branch(kiln_diagram *diagram, uint32_t axis, kiln_arm_list *arms) {
    assert(arms->count && arms->items[arms->count - 1].end == diagram->axes[axis].value_count);
    kiln_link link = arms->count == 1 ? arms->items[0].link : intern_branch(diagram, axis, arms);
    free(arms->items);
    *arms = (kiln_arm_list){0};
    return link;
}

void kiln_diagram_finish(kiln_diagram *diagram, kiln_link root) {
    diagram->root = root;
    kiln_table_free(&diagram->known_branches);
}

void kiln_diagram_free(kiln_diagram *diagram) {
    kiln_table_free(&diagram->known_branches);
    free(diagram->branches.items);
    free(diagram->arms.items);
    *diagram = (kiln_diagram){0};
}

kiln_arm kiln_diagram_arm(const kiln_diagram *diagram, kiln_link link, uint32_t axis, uint32_t value) {
    if (axis_of(diagram, link) != axis)
        return (kiln_arm){diagram->axes[axis].value_count, link};
    return *kiln_find_arm(&diagram->branches.items[kiln_link_index(link)], diagram->arms.items, value);
}

kiln_link kiln_diagram_find(const kiln_diagram *diagram, const uint32_t *chosen) {
    kiln_link link = diagram->root;
    for (uint32_t axis = 0; axis < diagram->axis_count; axis++)
        link = kiln_diagram_arm(diagram, link, axis, chosen[axis]).link;
    return link;
}

typedef struct counter {
    const kiln_diagram *diagram;
    const bool *selected;
    double *below; /* For each branch, its selected permutations, from its own axis on. */
} counter;

static double count_from(const counter *c, kiln_link link, uint32_t axis) {
    uint32_t index = kiln_link_index(link);
    double count = is_branch(link) ? c->below[index]
                                   : kiln_link_kind_of(link) == KILN_LINK_LEAF && (!c->selected || c->selected[index]);
    for (uint32_t end = axis_of(c->diagram, link); axis < end && count > 0; axis++)
        count *= c->diagram->axes[axis].value_count;
    return count;
}

static bool is_live(const counter *c, kiln_link link) {
    return count_from(c, link, c->diagram->axis_count) > 0;
}

static counter count_branches(const kiln_diagram *diagram, const bool *selected) {
    counter c = {diagram, selected, KILN_NEW(double, diagram->branches.count)};
    for (size_t at = 0; at < diagram->branches.count; at++) {
        const kiln_branch *branch = &diagram->branches.items[at];
        const kiln_arm *arms = arms_of(diagram, branch);
        for (uint32_t i = 0, first = 0; i < branch->arm_count; first = arms[i++].end)
            c.below[at] += (arms[i].end - first) * count_from(&c, arms[i].link, branch->axis + 1);
    }
    return c;
}

double kiln_diagram_count(const kiln_diagram *diagram, const bool *selected) {
    counter c = count_branches(diagram, selected);
    double count = count_from(&c, diagram->root, 0);
    free(c.below);
    return count;
}

typedef struct leaf_marker {
    counter counter;
    bool *visited;    /* For each branch. */
    uint32_t **reach; /* For each axis and value, the furthest end of the live arms that begin there. */
} leaf_marker;

static void mark(leaf_marker *m, kiln_link link, uint32_t axis) {
    const kiln_diagram *diagram = m->counter.diagram;
    for (; axis < axis_of(diagram, link); axis++)
        m->reach[axis][0] = diagram->axes[axis].value_count;
    if (!is_branch(link) || m->visited[kiln_link_index(link)])
        return;
    m->visited[kiln_link_index(link)] = true;
    const kiln_branch *branch = &diagram->branches.items[kiln_link_index(link)];
    const kiln_arm *arms = arms_of(diagram, branch);
    for (uint32_t i = 0, first = 0; i < branch->arm_count; first = arms[i++].end) {
        if (is_live(&m->counter, arms[i].link)) {
            m->reach[axis][first] = KILN_MAX(m->reach[axis][first], arms[i].end);
            mark(m, arms[i].link, axis + 1);
        }
    }
}

void kiln_diagram_mark_values(const kiln_diagram *diagram, const bool *selected, bool *const *seen) {
    leaf_marker m = {count_branches(diagram, selected), KILN_NEW(bool, diagram->branches.count),
                     KILN_NEW(uint32_t *, diagram->axis_count)};
    for (uint32_t axis = 0; axis < diagram->axis_count; axis++)
        m.reach[axis] = KILN_NEW(uint32_t, diagram->axes[axis].value_count);
    if (is_live(&m.counter, diagram->root))
        mark(&m, diagram->root, 0);
    for (uint32_t axis = 0; axis < diagram->axis_count; axis++) {
        for (uint32_t value = 0, end = 0; value < diagram->axes[axis].value_count; value++) {
            end = KILN_MAX(end, m.reach[axis][value]);
            seen[axis][value] |= value < end;
        }
        free(m.reach[axis]);
    }
    free(m.reach);
    free(m.visited);
    free(m.counter.below);
}

/* `link` is live. */
static bool each(const counter *c, kiln_link link, uint32_t axis, uint32_t *chosen, kiln_diagram_visitor visit,
                 void *user) {
    if (axis == c->diagram->axis_count)
        return visit(user, chosen, kiln_link_index(link));
    for (uint32_t first = 0; first < c->diagram->axes[axis].value_count;) {
        kiln_arm arm = kiln_diagram_arm(c->diagram, link, axis, first);
        for (chosen[axis] = is_live(c, arm.link) ? first : arm.end; chosen[axis] < arm.end; chosen[axis]++)
            if (!each(c, arm.link, axis + 1, chosen, visit, user))
                return false;
        first = arm.end;
    }
    return true;
}

void kiln_diagram_each(const kiln_diagram *diagram, const bool *selected, kiln_diagram_visitor visit, void *user) {
    counter c = count_branches(diagram, selected);
    uint32_t chosen[KILN_MAX_AXES] = {0};
    if (is_live(&c, diagram->root))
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
        const kiln_branch *branch = &r->from->branches.items[index];
        const kiln_arm *arms = arms_of(r->from, branch);
        kiln_arm_list remapped = {0};
        for (uint32_t i = 0; i < branch->arm_count; i++)
            kiln_arms_add(&remapped, arms[i].end, remap(r, arms[i].link));
        r->done[index] = kiln_diagram_branch(&r->to, branch->axis, &remapped);
    }
    return r->done[index];
}

kiln_diagram kiln_diagram_remap(const kiln_diagram *diagram, uint32_t (*new_leaf)(void *user, uint32_t leaf),
                                void *user) {
    remapping r = {diagram,
                   {.axes = diagram->axes, .axis_count = diagram->axis_count},
                   KILN_NEW(kiln_link, diagram->branches.count),
                   new_leaf,
                   user};
    for (size_t i = 0; i < diagram->branches.count; i++)
        r.done[i] = NO_LINK;
    kiln_diagram_finish(&r.to, remap(&r, diagram->root));
    free(r.done);
    return r.to;
}
