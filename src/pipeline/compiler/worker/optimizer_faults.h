/* Where SPIRV-Tools' optimiser would change what a shader computes. Each function is asked just before the step that it
 * is about, with the code as it then stands. Instructions are given as their words. */
#ifndef KILN_WORKER_OPTIMIZER_FAULTS_H
#define KILN_WORKER_OPTIMIZER_FAULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_id_sink {
    void *user;
    void (*add)(void *user, uint32_t id);
} kiln_id_sink;

typedef struct kiln_definitions {
    void *user;
    const uint32_t *(*find)(void *user, uint32_t id); /* Null for an unknown id. */
} kiln_definitions;

/* What the unroller believes of a loop's counter. */
typedef struct kiln_loop_count {
    size_t iterations;
    int64_t first, step;
} kiln_loop_count;

/* ssa_fault.c: the variables of a function for which the SSA rewriter would lose a store. */
void kiln_find_misplaced_variables(const uint32_t *words, size_t word_count, kiln_id_sink found);

/* Whether the folder would give a wrong value for this, or crash. */
bool kiln_folds_wrongly(const uint32_t *instruction, kiln_definitions definitions);

/* The unroller drops a loop's last test, with all that is computed on the way to it. This finds the phis of the loops
 * where that matters, as in `while (i++ < 4)`. */
void kiln_find_counters_of_impure_tests(const uint32_t *function, size_t word_count, kiln_id_sink found);

/* The unroller counts as if integers never wrapped, so it takes `i += uint(-1)` for a huge step up. */
bool kiln_counter_wraps(const uint32_t *phi, kiln_loop_count count, kiln_definitions definitions);

#ifdef __cplusplus
}
#endif

#endif
