/* A decision diagram from a shader's axis values to a number or a rule, in the form that libraries store. Its size
 * follows what makes a difference, not the number of permutations, and so does the time of all but `each`. */
#ifndef KILN_DIAGRAM_DIAGRAM_H
#define KILN_DIAGRAM_DIAGRAM_H

#include "core/table.h"
#include "runtime/library/format.h"

#include <kiln/library.h>

typedef KILN_ARRAY(kiln_arm) kiln_arm_list;

/* Set `axes` and `axis_count`, add branches from the bottom up, then finish it. */
typedef struct kiln_diagram {
    const kiln_axis_info *axes;
    uint32_t axis_count;
    KILN_ARRAY(kiln_branch) branches;
    kiln_arm_list arms;
    kiln_link root;
    kiln_table known_branches;
} kiln_diagram;

/* Sends to `link` the values before `end` that no arm has yet. */
void kiln_arms_add(kiln_arm_list *arms, uint32_t end, kiln_link link);
/* The arms must cover the axis, and are released. Equal branches are one, and a needless one is none. */
kiln_link kiln_diagram_branch(kiln_diagram *diagram, uint32_t axis, kiln_arm_list *arms);
void kiln_diagram_finish(kiln_diagram *diagram, kiln_link root);
void kiln_diagram_free(kiln_diagram *diagram);

/* The arm that has `value`, at `link`. Where the diagram skips `axis`, that is one of all values, to `link` itself. */
kiln_arm kiln_diagram_arm(const kiln_diagram *diagram, kiln_link link, uint32_t axis, uint32_t value);
kiln_link kiln_diagram_find(const kiln_diagram *diagram, const uint32_t *chosen);

/* In these three, `selected` has an item for each leaf number, or is null for all leaves. */

/* A double, because a space that is to be refused can pass 2^64. */
double kiln_diagram_count(const kiln_diagram *diagram, const bool *selected);
/* Sets seen[axis][value] for every value that a selected permutation has. */
void kiln_diagram_mark_values(const kiln_diagram *diagram, const bool *selected, bool *const *seen);
/* Visits the selected permutations, the last axis turning fastest, until `visit` returns false. */
typedef bool (*kiln_diagram_visitor)(void *user, const uint32_t *chosen, uint32_t leaf);
void kiln_diagram_each(const kiln_diagram *diagram, const bool *selected, kiln_diagram_visitor visit, void *user);

/* A copy with other leaves. They are asked for, and branches laid out, in an order that depends on the result alone. */
kiln_diagram kiln_diagram_remap(const kiln_diagram *diagram, uint32_t (*new_leaf)(void *user, uint32_t leaf),
                                void *user);

#endif
