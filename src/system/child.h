/* Running a compiler from a worker. The child ends when the worker does. Only for a process with one thread. */
#ifndef KILN_SYSTEM_CHILD_H
#define KILN_SYSTEM_CHILD_H

#include "core/memory.h"

#include <stdio.h>

typedef struct kiln_child_desc {
    const char *const *arguments;   /* Ends with a null. No shell reads them. A bare name is looked for on the PATH. */
    const char *const *environment; /* Ends with a null. */
    const char *folder;
    const char *output, *errors; /* Files for stdout and stderr. */
    /* If set, this runs in a copy of the worker in place of the program, and gives the exit status. */
    int (*run)(void *user, const char *const *arguments);
    void *user;
} kiln_child_desc;

typedef struct kiln_child_end {
    int status;
    const char *signal; /* Its name, if one ended the child. */
} kiln_child_end;

enum {
    KILN_CHILD_CANNOT_START = 127
};

kiln_child_end kiln_child_run(const kiln_child_desc *desc);

/* A child that stays, on pipes. All zero is none. */
typedef struct kiln_child {
    int id;
    FILE *input, *output;
} kiln_child;

/* Takes only the arguments and the environment. What the child prints on stderr is dropped. */
bool kiln_child_start(const kiln_child_desc *desc, kiln_child *child);
/* Closes its pipes, and waits for it to end. */
kiln_child_end kiln_child_finish(kiln_child *child);

#endif
