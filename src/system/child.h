/* Running a compiler from a worker. The child works in a folder of its own, writes to files, and ends when the worker
 * does. Only for a process with one thread. */
#ifndef KILN_SYSTEM_CHILD_H
#define KILN_SYSTEM_CHILD_H

#include "core/memory.h"

typedef struct kiln_child_desc {
    const char *const *arguments; /* Ends with a null. No shell reads them. */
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

kiln_child_end kiln_child_run(const kiln_child_desc *desc);

/* Makes an empty folder that only this user can enter, and gives its real path, or null. The first call also removes
 * those that killed workers left behind. */
char *kiln_scratch_folder_create(kiln_arena *arena);

#endif
