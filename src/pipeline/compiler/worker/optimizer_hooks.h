#ifndef KILN_WORKER_OPTIMIZER_HOOKS_H
#define KILN_WORKER_OPTIMIZER_HOOKS_H

#include <stdbool.h>

/* Set for one run of the optimiser on this thread: it then leaves out each step that would go wrong. For C++. */
void kiln_guard_optimizer(bool guard);

#endif
