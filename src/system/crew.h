/* Commands that run side by side, with their words as they are. Each ends, with all that it started, when this process
 * does, however that happens. A crew belongs to one thread. */
#ifndef KILN_SYSTEM_CREW_H
#define KILN_SYSTEM_CREW_H

#include "core/memory.h"

typedef struct kiln_crew kiln_crew;

typedef struct kiln_crew_command {
    uint64_t id;
    const char *const *arguments; /* Ends with a null. */
    const char *folder;           /* Null for the working folder. */
    const char *variable;         /* NAME=VALUE, set for it alone; may be null. */
    bool stops_on_interrupt;      /* Ask it to end as Ctrl-C would. */
} kiln_crew_command;

/* The texts last until the next call. */
typedef struct kiln_crew_end {
    uint64_t id;
    bool succeeded;
    const char *how;    /* "exit status 3" or "signal 9, Killed". */
    const char *output; /* The end of its stdout and stderr. */
} kiln_crew_end;

/* Null when the system has no more to give. */
kiln_crew *kiln_crew_create(void);
/* Stops all commands and waits for them. Accepts null. */
void kiln_crew_destroy(kiln_crew *crew);

/* Returns 0 or an error for kiln_os_error_text. */
int kiln_crew_start(kiln_crew *crew, const kiln_crew_command *command);
/* Asks it to end, and kills it two seconds later. Its end is reported like any other. */
void kiln_crew_stop(kiln_crew *crew, uint64_t id);
/* Waits at most that long for a command to end. */
bool kiln_crew_wait(kiln_crew *crew, uint32_t timeout_ms, kiln_crew_end *end);

/* The absolute path of a program, by PATH unless `name` has a folder, which is then taken from `folder`. Or null. */
const char *kiln_program_locate(kiln_arena *arena, const char *folder, const char *name);

#endif
