/* Temporary files and folders. Whoever uses one holds a lock, which ends with its process. One that nobody holds was
 * left by a killed process, and the next that comes across it removes it. A function that returns int gives 0 or an
 * error for kiln_os_error_text. */
#ifndef KILN_SYSTEM_TEMPORARY_H
#define KILN_SYSTEM_TEMPORARY_H

#include "system/file.h"

/* It is held through the file `path`.lock, since network file systems lock only what is open for writing. All zero is
 * none. */
typedef struct kiln_temporary_folder {
    char *path; /* Real, and empty at first. */
    kiln_handle lock;
} kiln_temporary_folder;

/* Takes the first free one of `parent`/kiln-farm/0, 1 and so on. Names are used again, so that tools which keep a file
 * for every folder that they ever ran in see few. */
int kiln_temporary_folder_in(const char *parent, kiln_temporary_folder *folder);
/* Makes one in TMPDIR that only this user can enter, under a new name, which no stray process can know. */
int kiln_temporary_folder_private(kiln_temporary_folder *folder);
/* With all that is in it. */
void kiln_temporary_folder_remove(kiln_temporary_folder *folder);

/* These make a new file in such a folder, with the folders above it, and leave one that is there already. The file may
 * be run. It is written in place, which is quicker than kiln_file_write. */
int kiln_temporary_write(const char *path, kiln_span bytes);
int kiln_temporary_link(const char *path, const char *target);

#endif
