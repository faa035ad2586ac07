/* The only operating-system calls in code that ships in a game. */
#ifndef KILN_RUNTIME_MAPPED_FILE_H
#define KILN_RUNTIME_MAPPED_FILE_H

#include "core/cursor.h"

/* Returns 0 or an errno value. */
int kiln_map_file(const char *path, kiln_span *bytes);
void kiln_unmap_file(kiln_span bytes);

#endif
