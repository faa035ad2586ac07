/* This process and its surroundings. */
#ifndef KILN_SYSTEM_HOST_H
#define KILN_SYSTEM_HOST_H

#include "system/file.h"

#include <stdio.h>

/* Null when unset or empty. */
const char *kiln_getenv(const char *name);
/* Null when the system will not say. */
char *kiln_program_path(kiln_arena *arena);
/* Where this user's caches belong; null without a home. */
char *kiln_user_cache_folder(kiln_arena *arena);
/* Appends the shared libraries that this process has loaded. */
void kiln_loaded_libraries(kiln_arena *arena, kiln_text_list *paths);
/* The width of the terminal on stderr; 0 when that is a pipe, a file or a dumb terminal. */
uint32_t kiln_terminal_width(void);
/* Makes a write past the file size limit an error, like a full disk, instead of a signal. */
void kiln_ignore_file_size_signal(void);

/* Makes this process a worker: it ends with its parent, however that ends, and leaves no core dump. Returns the only
 * stream that still reaches the parent's pipe, because compilers print on stdout. */
FILE *kiln_become_worker(void);

#endif
