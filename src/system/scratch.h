/* Folders that a compiler runs in. */
#ifndef KILN_SYSTEM_SCRATCH_H
#define KILN_SYSTEM_SCRATCH_H

#include "system/file.h"

/* Makes an empty folder that only this user can enter, and gives its real path, or null. The first call also removes
 * those that killed workers left behind. */
char *kiln_scratch_folder_create(kiln_arena *arena);
/* These make a new file in such a folder, with the folders above it, and leave one that is there already. They give 0
 * or an error for kiln_os_error_text. The file may be run. */
int kiln_scratch_write(const char *path, kiln_span bytes);
int kiln_scratch_link(const char *path, const char *target);

#endif
