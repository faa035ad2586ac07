/* Walking a space axis by axis. A rule prunes as soon as the values so far decide it, and two beginnings that leave
 * the same things to decide share one ending, so the time follows the rules and not the number of permutations. */
#ifndef KILN_PROJECT_WALK_H
#define KILN_PROJECT_WALK_H

#include "pipeline/diagram/diagram.h"
#include "pipeline/project/space.h"

enum {
    KILN_MAX_PERMUTATIONS = 1 << 24
};

/* Counts the permutations that the rules leave. Refuses, with LIMIT, a space that is too large. */
kiln_result kiln_space_count(const kiln_space *space, const kiln_reporter *reporter, uint64_t *count);

/* Gives the number for a permutation. False, after reporting why, stops the walk. */
typedef bool (*kiln_leaf_finder)(void *user, const uint32_t *chosen, uint32_t *leaf);

/* Of the permutations that agree in each `when` and in the axes marked in `kept`, `find` may see only one. The space
 * must have been counted. Release the diagram even after a failure. */
kiln_result kiln_space_walk(const kiln_space *space, const bool *kept, kiln_leaf_finder find, void *user,
                            const kiln_reporter *reporter, kiln_diagram *diagram);

#endif
