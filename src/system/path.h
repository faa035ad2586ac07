/* Paths, with forward slashes. Results live in the arena. */
#ifndef KILN_SYSTEM_PATH_H
#define KILN_SYSTEM_PATH_H

#include "core/memory.h"

bool kiln_path_is_absolute(const char *path);
/* Also by the rules of Windows, which a compiler may follow: from a backslash or a drive. */
bool kiln_is_absolute_anywhere(const char *path);
/* For paths written in files, which must mean the same on every system. */
char *kiln_path_with_slashes(kiln_arena *arena, const char *path);
/* `path` alone if it is absolute or `folder` is ".". */
char *kiln_path_join(kiln_arena *arena, const char *folder, const char *path);
/* "." for a bare name. */
char *kiln_path_folder(kiln_arena *arena, const char *path);
const char *kiln_path_name(const char *path);
/* Drops "." and doubled slashes, and cancels ".." against the name before it, without asking the disk. */
char *kiln_path_normal(kiln_arena *arena, const char *path);
/* Absolute, with links resolved; null if it does not exist. */
char *kiln_path_real(kiln_arena *arena, const char *path);
/* The real path that it will have once its file and folders are made. */
const char *kiln_path_future(kiln_arena *arena, const char *path);
/* Joined to the working folder. */
char *kiln_path_absolute(kiln_arena *arena, const char *path);
/* The way from `folder` to `path`, both absolute and normal. */
char *kiln_path_relative(kiln_arena *arena, const char *folder, const char *path);
/* The short name of the file that `path` reaches from the real folder `root`: its normal form, unless ".." steps out
 * of a link and so leads elsewhere. */
char *kiln_path_from_root(kiln_arena *arena, const char *root, const char *path);

/* Whether `path`, once links are resolved, is the real folder `folder` or lies below it. False if it does not exist. */
bool kiln_path_is_within(const char *folder, const char *path);

/* With a leading "~/" replaced by the user's home, as a shell does unless the word is quoted or follows a '='. */
const char *kiln_path_expand_home(kiln_arena *arena, const char *path);
/* The same for this process's KILN_ variables. For a program's start, before it has threads. */
void kiln_expand_home_in_variables(void);

/* Appends the absolute path that `name` would have in each folder of a variable like PATH; with a null, the folders. */
void kiln_path_list_places(kiln_arena *arena, const char *variable, const char *name, kiln_text_list *places);

char *kiln_in_lower_case(kiln_arena *arena, const char *text);
/* For the message that `path`, from `folder`, is missing: "; did you mean 'x'? ..." if only its case is wrong, or else
 * "". It lists folders, so it is not for where the file is merely looked for. */
const char *kiln_other_case_hint(kiln_arena *arena, const char *folder, const char *path);

#endif
