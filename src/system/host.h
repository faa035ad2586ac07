/* This process and its surroundings. */
#ifndef KILN_SYSTEM_HOST_H
#define KILN_SYSTEM_HOST_H

#include "system/digest.h"
#include "system/file.h"

#include <stdio.h>

/* Null when unset or empty. */
const char *kiln_getenv(const char *name);
/* This process's variables, less those that start with `dropped`, and with `added`, a NAME=VALUE or null. The list ends
 * with a null. */
const char *const *kiln_environment_changed(kiln_arena *arena, const char *dropped, const char *added);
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
/* Closes all but stdin, stdout and stderr. For a program's start: not every library in its parent marks its sockets to
 * be closed. */
void kiln_close_inherited_files(void);

/* From now on Ctrl-C or a request to terminate only sets the flag. A second one ends the process. */
void kiln_catch_interrupts(void);
bool kiln_was_interrupted(void);

/* Bytes of this process that are in memory; 0 if the system will not say. */
uint64_t kiln_resident_size(void);
/* As kiln_alloc, for large tables that are read in no order. Large pages spare most faults and TLB misses. */
void *kiln_alloc_large(size_t count, size_t size);

/* Whether a URL's host is surely this machine: "localhost", "127.0.0.1" and the rest of its net, or "[::1]". No name
 * is looked up, since the answer could be another by the time that it is used. */
bool kiln_is_loopback(const char *host);

/* A token or password: the variable `name`, or else the one line in the file that `name`_FILE names; null if neither is
 * set. They never come from a command line, where any user could read them.
 * A failure fills `why`, which never holds the secret. */
kiln_result kiln_secret_read(const char *name, kiln_arena *arena, const char **secret, kiln_buffer *why);
/* The one line in a file. `setting` is what named it, for `why`. */
kiln_result kiln_secret_read_file(const char *path, const char *setting, kiln_arena *arena, const char **secret,
                                  kiln_buffer *why);
/* Reads the file `name` in `folder`, or makes it, of random bytes that only this user can read. Returns 0 or an error
 * for kiln_os_error_text. */
int kiln_private_key_get(const char *folder, const char *name, kiln_digest *out);

#endif
