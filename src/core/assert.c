/* In a file of its own, so that a game does not link it. */
#include "core/base.h"

#include <stdio.h>
#include <stdlib.h>

void kiln_assertion_failed(const char *condition, const char *function) {
    fprintf(stderr, "kiln: internal error: in %s, this does not hold: %s\n", function, condition);
    abort();
}
