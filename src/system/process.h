/* A child process on pipes, started without a shell. It belongs to the thread that started it. */
#ifndef KILN_SYSTEM_PROCESS_H
#define KILN_SYSTEM_PROCESS_H

#include "system/file.h"

typedef struct kiln_process kiln_process;

/* `arguments` ends with a null. Returns 0 or an error for kiln_os_error_text. */
int kiln_process_start(const char *const *arguments, kiln_process **out);
/* Kills the process if it still runs, and waits for it. */
void kiln_process_destroy(kiln_process *process);

/* Takes over `bytes` and leaves it empty. They go out during kiln_process_poll. */
void kiln_process_send(kiln_process *process, kiln_buffer *bytes);
/* Waits for output, at most that long. False once the process has ended and all it wrote was collected. */
bool kiln_process_poll(kiln_process *process, uint32_t timeout_ms);
/* Its stdout so far. The caller may take from it. */
kiln_buffer *kiln_process_output(kiln_process *process);

/* Appends "signal 11, Segmentation fault" or "exit status 3", and the last line of its stderr. */
void kiln_process_describe_end(const kiln_process *process, kiln_buffer *text);

/* Runs a program to its end, and appends its stdout and its stderr or else why it failed. `environment`, a list that
 * ends with a null, replaces this process's unless it is null. */
bool kiln_process_ask(const char *const *arguments, const char *const *environment, uint32_t timeout_ms,
                      kiln_buffer *answer);

#endif
