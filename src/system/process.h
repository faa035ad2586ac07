/* Child processes. No shell reads their arguments. A child belongs to the thread that started it, and dies with that
 * thread or this process, however they end. A function that returns int gives 0 or an error for kiln_os_error_text. */
#ifndef KILN_SYSTEM_PROCESS_H
#define KILN_SYSTEM_PROCESS_H

#include "system/file.h"

#include <stdio.h>

typedef enum kiln_process_streams {
    KILN_STREAMS_POLLED,   /* For kiln_process_send and kiln_process_poll. The end of stderr is kept. */
    KILN_STREAMS_MESSAGES, /* Stdin and stdout carry messages. */
    KILN_STREAMS_FILES,    /* There is no stdin, and stdout and stderr go to files. */
    KILN_STREAMS_LOG,      /* There is no stdin, and the end of stdout and stderr is kept. */
} kiln_process_streams;

typedef struct kiln_process_desc {
    const char *const *arguments;   /* Ends with a null. A bare name is looked for on the PATH. */
    const char *const *environment; /* Ends with a null. Default: this process's. */
    const char *folder;             /* Default: the working folder. */
    kiln_process_streams streams;
    const char *output_file, *error_file; /* For FILES. */
    bool shares_stderr;                   /* For MESSAGES. Otherwise what it prints there is dropped. */
    uint32_t silence_seconds;             /* For MESSAGES: receiving fails after so long. Default: never. */
    bool stops_on_interrupt;              /* In a pool: ask it to end as Ctrl-C would. */
} kiln_process_desc;

typedef struct kiln_process_end {
    bool succeeded;
    int status;
    const char *signal; /* Its name, if one ended the child. */
    char text[80];      /* "exit status 3" or "signal 9, Killed". */
} kiln_process_end;

typedef struct kiln_process kiln_process;

int kiln_process_start(const kiln_process_desc *desc, kiln_process **out);
/* With MESSAGES it may come from any thread, and wakes those that send and receive. */
void kiln_process_kill(kiln_process *process);
/* Closes its stdin, waits for it to end, and frees it. */
kiln_process_end kiln_process_finish(kiln_process *process);
/* Kills it and finishes it. Accepts null. */
void kiln_process_destroy(kiln_process *process);

/* Takes over `bytes` and leaves it empty. They go out during kiln_process_poll. */
void kiln_process_send(kiln_process *process, kiln_buffer *bytes);
/* Waits for output, at most that long. False once the process has ended and all it wrote was collected. */
bool kiln_process_poll(kiln_process *process, uint32_t timeout_ms);
/* Its stdout so far. The caller may take from it. */
kiln_buffer *kiln_process_output(kiln_process *process);
/* Appends how it ended, and the last line of its stderr. */
void kiln_process_describe_end(const kiln_process *process, kiln_buffer *text);

/* A message is its size, in 32 little-endian bits, and its bytes. These block, and fail once the other side has gone.
 * One thread may send while another receives. Receiving replaces `message`, and refuses more than `most` bytes. */
bool kiln_process_send_message(kiln_process *process, kiln_span message);
bool kiln_process_receive_message(kiln_process *process, size_t most, kiln_buffer *message);
/* The child's side. `channel` is what kiln_become_worker gave. */
bool kiln_parent_send_message(FILE *channel, kiln_span message);
bool kiln_parent_receive_message(size_t most, kiln_buffer *message);

/* Runs a program to its end, and appends its stdout and its stderr or else why it failed. `environment` may be null. */
bool kiln_process_ask(const char *const *arguments, const char *const *environment, uint32_t timeout_ms,
                      kiln_buffer *answer);

/* Waits for a copy of this process, which calls `run` in place of the program and exits with what that gives. Only
 * for FILES, and in a process with one thread. */
int kiln_process_fork(const kiln_process_desc *desc, int (*run)(void *user, const char *const *arguments), void *user,
                      kiln_process_end *end);

/* Children with LOG streams that run side by side. All that they start dies with them. */
typedef struct kiln_process_pool kiln_process_pool;

typedef struct kiln_pool_exit {
    uint64_t id;
    kiln_process_end end;
    const char *log; /* It lasts until the next wait. */
} kiln_pool_exit;

/* Null when the system has no more to give. */
kiln_process_pool *kiln_process_pool_create(void);
/* Stops all its children and waits for them. Accepts null. */
void kiln_process_pool_destroy(kiln_process_pool *pool);
int kiln_process_pool_start(kiln_process_pool *pool, uint64_t id, kiln_process_desc desc);
/* Asks it to end, and kills it two seconds later. Its exit is reported like any other. */
void kiln_process_pool_stop(kiln_process_pool *pool, uint64_t id);
/* Waits at most that long for a child to end. */
bool kiln_process_pool_wait(kiln_process_pool *pool, uint32_t timeout_ms, kiln_pool_exit *out);
/* Starts a child as kiln_process_start does, and finishes it. `*kept` starts as null and is the caller's to destroy; it
 * saves making an event loop for every run. */
int kiln_process_run(kiln_process_pool **kept, const kiln_process_desc *desc, kiln_process_end *end);

/* The absolute path of a program, by PATH unless `name` has a folder, which is then taken from `folder`. Or null. */
const char *kiln_program_locate(kiln_arena *arena, const char *folder, const char *name);
/* Whether the bytes start as a program or a library does, of any system. */
bool kiln_is_machine_code(kiln_span bytes);
/* Appends the shared libraries that a program or a library starts with: none for a script, a static program or another
 * system's. Nothing of the file is run. Gives null, or why they cannot be told. */
const char *kiln_linked_libraries(const char *path, kiln_arena *arena, kiln_text_list *paths);

#endif
