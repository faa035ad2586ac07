/* The shared libraries that another program would load. */
#ifndef KILN_SYSTEM_LIBRARIES_H
#define KILN_SYSTEM_LIBRARIES_H

#include "system/file.h"

/* Whether the bytes start as a program or a library does, of any system. */
bool kiln_is_machine_code(kiln_span bytes);
/* Appends those that a program or a library starts with: none for a script, a static program or another system's.
 * Nothing of the file is run. Gives null, or why they cannot be told. */
const char *kiln_linked_libraries(const char *path, kiln_arena *arena, kiln_text_list *paths);

#endif
