/* Files and folders. A function that returns int gives 0 or an error for kiln_os_error_text. */
#ifndef KILN_SYSTEM_FILE_H
#define KILN_SYSTEM_FILE_H

#include "core/buffer.h"
#include "core/memory.h"

/* What kiln_file_write calls a file until it is whole. */
#define KILN_TEMPORARY_PREFIX ".kiln-tmp-"

typedef enum kiln_file_kind {
    KILN_FILE_MISSING,
    KILN_FILE_REGULAR,
    KILN_FILE_FOLDER,
    KILN_FILE_SPECIAL,
} kiln_file_kind;

typedef struct kiln_file_state {
    kiln_file_kind kind;
    uint64_t size, inode;
    int64_t modified_ns;
    int64_t changed_ns; /* Unlike `modified_ns`, programs cannot set it back. */
} kiln_file_state;

typedef KILN_ARRAY(const char *) kiln_text_list;

const char *kiln_os_error_text(int error);
bool kiln_os_error_is_missing(int error);

kiln_file_state kiln_file_stat(const char *path);
bool kiln_file_state_equal(const kiln_file_state *a, const kiln_file_state *b);
/* Appends bytes that are equal for all paths to one file: through links, hard links and other spellings, and also
 * before the file is made. */
void kiln_file_identify(const char *path, kiln_buffer *identity);
bool kiln_file_is_same(const char *a, const char *b);
/* An error if `path` exists outside the real folder `folder`. A null folder allows all. */
int kiln_file_check_within(const char *folder, const char *path);
/* Replaces `bytes` with a regular file's, of at most 2 GiB. `state`, which may be null, is taken before the first byte
 * is read. */
int kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state);

bool kiln_file_holds(const char *path, kiln_span bytes);

typedef enum kiln_durability {
    KILN_SURVIVE_KILL,
    KILN_SURVIVE_POWER_LOSS,
} kiln_durability;

/* Replaces the file whole or not at all, making its folder if need be. A device or pipe is written in place. */
int kiln_file_write(const char *path, kiln_span bytes, kiln_durability durability);
/* The same, but leaves a file that already holds `bytes` untouched. */
int kiln_file_update(const char *path, kiln_span bytes);
/* Replaces `to` whole with a copy that has the permissions of `from`. */
int kiln_file_copy(const char *from, const char *to);
int kiln_file_rename(const char *from, const char *to);
int kiln_file_remove(const char *path);
bool kiln_file_is_executable(const char *path);
int kiln_file_make_executable(const char *path);
int kiln_file_set_time(const char *path, int64_t modified_ns);

int kiln_folder_create(const char *path);
/* Only an empty one. */
int kiln_folder_remove(const char *path);
/* With all that is in it. Links are removed, not followed. */
void kiln_folder_remove_all(const char *path);
/* Appends the names in it, which live in `arena`. */
int kiln_folder_list(const char *path, kiln_arena *arena, kiln_text_list *names);

/* Waits until no other process or thread holds the folder. The lock ends with its process. Where the file system has
 * no locks this returns at once. */
typedef struct kiln_folder_lock {
    int descriptor;
} kiln_folder_lock;

kiln_folder_lock kiln_folder_acquire(const char *path);
void kiln_folder_release(kiln_folder_lock lock);

#endif
