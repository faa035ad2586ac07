/* A folder that one process has to itself. Names are used again, so what a killed process left is cleared by the
 * next, and tools that keep a file for every folder that they ever ran in see few. */
#ifndef KILN_SYSTEM_WORKSPACE_H
#define KILN_SYSTEM_WORKSPACE_H

#include "system/file.h"

/* All zero is none. */
typedef struct kiln_workspace {
    char *path; /* Absolute, and empty at first. */
    kiln_folder_lock lock;
} kiln_workspace;

/* Takes the first free one of `parent`/kiln-farm/0, 1 and so on. Returns 0 or an error for kiln_os_error_text. */
int kiln_workspace_claim(const char *parent, kiln_workspace *workspace);
void kiln_workspace_release(kiln_workspace *workspace);
/* Removes what is in a folder of a workspace. Links are not followed. */
void kiln_workspace_empty(const char *folder);

#endif
