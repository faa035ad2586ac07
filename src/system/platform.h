/* Only for system/: what its files share, and what each system's folder (posix/) provides where libuv has nothing. That
 * folder also defines the functions of the other headers that the portable files leave out. */
#ifndef KILN_SYSTEM_PLATFORM_H
#define KILN_SYSTEM_PLATFORM_H

#include "core/table.h"
#include "system/process.h"

#include <uv.h>

enum {
    KILN_MODE_ANY_FILE = 0666,
    KILN_MODE_ANY_FOLDER = 0777
};

static inline int kiln_request_end(uv_fs_t *request, int result) {
    uv_fs_req_cleanup(request);
    return result;
}

static inline kiln_handle kiln_handle_open(const char *path, int flags, int mode) {
    uv_fs_t request;
    return kiln_request_end(&request, uv_fs_open(NULL, &request, path, flags, mode, NULL));
}

bool kiln_is_link_or_special(const char *path);
/* Its permissions; 0 if it is missing. */
int kiln_file_mode(const char *path);
/* A held temporary file in the folder of `target`, which is made if need be. */
kiln_handle kiln_temporary_file_for(kiln_arena *arena, const char *target, const char **path);

/* All below is for each system to provide. */

/* UV_EAGAIN if another holds it. The lock lasts until the file is closed. */
int kiln_handle_try_lock(kiln_handle file);
/* Gives the error that closing would, and keeps the file and its lock. */
int kiln_handle_check_written(kiln_handle file);
/* Makes room for some more open files after this one. */
void kiln_allow_handles_after(kiln_handle file);
/* Whether it is a folder of this user's, and no link. */
bool kiln_is_own_folder(const char *path);
const char *kiln_system_temporary_folder(void);

/* uv_spawn, for a child that dies with this thread. */
int kiln_spawn_child(uv_loop_t *loop, uv_process_t *child, const uv_process_options_t *options);

/* A child with all that it starts, which end when they are stopped or this process ends. */
typedef struct kiln_process_tree kiln_process_tree;

/* uv_spawn, for a child without stdin. */
int kiln_spawn_tree(uv_loop_t *loop, uv_process_t *child, uv_process_options_t options, bool stops_on_interrupt,
                    kiln_process_tree **out);
void kiln_process_tree_stop(kiln_process_tree *tree);
/* For the child's exit callback. Unless the tree was stopped, what the child started is left to run. */
void kiln_process_tree_note_exit(kiln_process_tree *tree);
bool kiln_process_tree_has_ended(const kiln_process_tree *tree);
void kiln_process_tree_free(kiln_process_tree *tree);

kiln_process_end kiln_process_end_of(int status, int signal_number);
/* From now on, this thread's write to a child that has died is only an error. */
void kiln_survive_broken_pipes(void);

/* A blocking connection to a child, whose end is `theirs`. Each transfer is whole or fails. */
typedef uv_os_sock_t kiln_socket;
#define KILN_NO_SOCKET ((kiln_socket)(-1))

int kiln_channel_open(uint32_t silence_seconds, kiln_socket *ours, kiln_handle *theirs);
bool kiln_channel_send(kiln_socket channel, const char *bytes, size_t size);
bool kiln_channel_receive(kiln_socket channel, char *bytes, size_t size);
void kiln_channel_shut_down(kiln_socket channel);
/* Accepts KILN_NO_SOCKET. */
void kiln_channel_close(kiln_socket channel);

/* Which files have been written to and not closed yet, which libuv's events do not tell. Where the system cannot tell
 * either, there are none, and a watcher goes by pauses alone. Set `matters` and `user`; the rest starts as zero. */
typedef struct kiln_writers {
    bool (*matters)(void *user, const char *path, bool is_new);
    void *user;
    bool is_open;
    kiln_handle events; /* Valid once `is_open`. */
    kiln_table folders; /* The system's number for a watch -> the folder's path. */
    KILN_ARRAY(struct kiln_open_file) open;
} kiln_writers;

/* Replaces the folders whose files are followed. */
void kiln_writers_follow(kiln_writers *writers, const char *const *folders, size_t count);
/* The time of the last write to a file that is still open, or 0. Forgets those last written before `since_ns`. */
uint64_t kiln_writers_latest(kiln_writers *writers, uint64_t since_ns);
void kiln_writers_free(kiln_writers *writers);

#endif
