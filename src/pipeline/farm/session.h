/* A controller in use, with what makes any farm safe to lean on: deadlines, exactly one end for each task, and giving
 * up on a farm that keeps failing. It belongs to one thread. */
#ifndef KILN_FARM_SESSION_H
#define KILN_FARM_SESSION_H

#include "pipeline/farm/registry.h"

#define KILN_FALLBACK_WARNING "work meant for the farm was done on this machine: "

typedef struct kiln_session kiln_session;

typedef struct kiln_session_desc {
    const char *spec;
    const char *cache; /* Holds the workspace, unless KILN_FARM_DIR names a folder. */
    uint32_t jobs;
    uint32_t timeout_ms;
} kiln_session_desc;

const char *kiln_session_parent_folder(const kiln_session_desc *desc);

/* Null if the farm cannot be used. */
kiln_session *kiln_session_start(const kiln_session_desc *desc, kiln_farm_reason *reason);
/* Accepts null. */
void kiln_session_stop(kiln_session *session);

const kiln_farm_controller *kiln_session_controller(const kiln_session *session);
/* A path for a task's file or folder, used for nothing before. The caller frees it. */
char *kiln_session_new_path(kiln_session *session, const char *suffix);
/* How many tasks should be out at once. Zero comes with a reason. */
uint32_t kiln_session_capacity(kiln_session *session, const char *tool, kiln_farm_reason *reason);
/* How many are. */
size_t kiln_session_count(const kiln_session *session);
void *kiln_session_user_at(const kiln_session *session, size_t index);
/* It has given up. Tasks that are still out will end as failed. */
bool kiln_session_is_down(const kiln_session *session);

/* Sets the task's id. `user` names it from then on. If the controller refuses it, it ends as failed. */
void kiln_session_send(kiln_session *session, kiln_farm_task task, uint64_t expected_ns, void *user);
/* It gets no end. */
void kiln_session_cancel(kiln_session *session, const void *user);

typedef struct kiln_session_end {
    void *user;
    bool done;
    kiln_farm_reason reason;
} kiln_session_end;

/* Waits at most that long for a task to end. */
bool kiln_session_next(kiln_session *session, uint32_t timeout_ms, kiln_session_end *end);
/* Says whether the output of a task that was done is of use. */
void kiln_session_note_result(kiln_session *session, bool is_good);

#endif
