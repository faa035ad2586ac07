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
/* An error if `path` exists and is not a regular file. */
int kiln_file_check_replaceable(const char *path);
/* Replaces `bytes` with a regular file's, of at most 2 GiB. `state`, which may be null, is taken before the first byte
 * is read. */
int kiln_file_read(const char *path, kiln_buffer *bytes, kiln_file_state *state);

bool kiln_file_holds(const char *path, kiln_span bytes);
/* The first that is a regular file, and with `must_run` one that this user may run. Null if none is. */
const char *kiln_file_first_of(const kiln_text_list *paths, bool must_run);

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

/* These cannot leave `folder`: each name is opened in the one before it, and a link or ".." on the way is an error. A
 * link at the end is SPECIAL. */
int kiln_confined_kind(const char *folder, const char *path, kiln_file_kind *kind);
/* Both make the folders on the way. A move replaces a file or a link, and not what the link leads to. */
int kiln_confined_create_folder(const char *folder, const char *path);
int kiln_confined_move(const char *folder, const char *from, const char *to);

/* An open file or, if it is negative, an error. */
typedef int kiln_handle;
#define KILN_NO_HANDLE (-1)

/* Makes a new file, for writing. */
kiln_handle kiln_handle_create(const char *path);
int kiln_handle_write(kiln_handle file, kiln_span bytes);
/* Says how large it will be, which saves the file system work. */
void kiln_handle_reserve(kiln_handle file, uint64_t size);
/* Accepts a negative one. */
int kiln_handle_close(kiln_handle file);

/* Waits until no other process or thread holds the folder. The lock ends with its process. Where the file system has
 * no locks this returns at once. */
typedef struct kiln_folder_lock {
    kiln_handle handle;
} kiln_folder_lock;

kiln_folder_lock kiln_folder_acquire(const char *path);
void kiln_folder_release(kiln_folder_lock lock);

/* A file too large to hold in memory. Any number of threads may read one, and thousands may be open. */
typedef struct kiln_input_file {
    kiln_handle handle;
    kiln_file_state state; /* When it was opened. */
} kiln_input_file;

typedef struct kiln_read_part {
    char *out;
    uint32_t size;
} kiln_read_part;

enum {
    KILN_MOST_READ_PARTS = 128
};

/* Only a regular file. Closing is safe after a failure too. */
int kiln_input_open(const char *path, kiln_input_file *file);
void kiln_input_close(kiln_input_file *file);
/* All `size` bytes, or an error. */
int kiln_input_read(const kiln_input_file *file, uint64_t offset, void *out, size_t size);
/* The same for bytes that follow each other in the file and go to different places. */
int kiln_input_read_parts(const kiln_input_file *file, uint64_t offset, const kiln_read_part *parts, size_t count);
/* Whether something wrote to it since it was opened. */
bool kiln_input_changed(const kiln_input_file *file);

#endif
