/* Paths that cannot leave a folder: each name is opened in the one before it, and a link or ".." on the way is an
 * error. Each function gives 0 or an error for kiln_os_error_text. */
#ifndef KILN_SYSTEM_BENEATH_H
#define KILN_SYSTEM_BENEATH_H

#include "system/file.h"

/* A link at the end is SPECIAL. */
int kiln_beneath_look(const char *folder, const char *path, kiln_file_kind *kind);
/* Both make the folders on the way. A move replaces a file or a link, and not what the link leads to. */
int kiln_beneath_create_folder(const char *folder, const char *path);
int kiln_beneath_move(const char *folder, const char *from, const char *to);

#endif
