/* The steps by which identify.c finds a compiler and learns what it is. */
#ifndef KILN_COMPILER_IDENTIFY_PARTS_H
#define KILN_COMPILER_IDENTIFY_PARTS_H

#include "content/store/inputs.h"
#include "content/store/store.h"
#include "pipeline/compiler/identify.h"

/* locate.c: finding an external compiler's program or library. */

/* Gives its path, or null after reporting every place that was tried. Those go into `tried` too. */
const char *kiln_external_locate(const kiln_external_request *request, kiln_inputs *tried, kiln_arena *arena,
                                 const kiln_reporter *reporter);
/* By the file's name. */
bool kiln_is_library(const char *path);
/* Whether a file of this name holds that compiler. */
bool kiln_is_library_of(kiln_compiler_id compiler, const char *name);

/* version.c: what a compiler says of its own version. */

/* Runs the program, and appends all that it answers. False if that is not how this compiler answers. */
bool kiln_ask_version(const kiln_external *external, kiln_buffer *answer);
/* The option that it is asked with. */
const char *kiln_version_option(kiln_compiler_id compiler);
/* The version in such an answer, as fully as it is given. Empty if there is none. */
const char *kiln_version_in(const char *answer, kiln_arena *arena);
/* The version among the resources of a Windows library. Empty if there is none. */
const char *kiln_version_of_dll(kiln_span file, kiln_arena *arena);

/* script.c: what a script that stands for a compiler may read or start, as far as its text shows. */

/* Appends the code that it names beside itself or by an absolute path, what that names in turn, and the headers under
 * a folder that follows -I. With `searches_path`, also the programs of the PATH that it names. The folders that were
 * listed go into `inputs`. The script itself comes first. */
void kiln_list_files_of_script(const char *path, bool searches_path, kiln_inputs *inputs, kiln_arena *arena,
                               kiln_text_list *files);

/* slang_folder.c: slangc looks for includes and imports in its own folder, so Kiln has to know which that is. */

/* An absolute path in the compiler's arena, or empty if a wrapper does not show it. `external` needs its identity. */
const char *kiln_find_slang_folder(kiln_external *external, kiln_store *store);

/* memo.c: what Kiln has found out about a program, kept in the cache for as long as the program's files are unchanged.
 * Starting and hashing a compiler would otherwise be most of a build that has nothing to do. */

/* Begins a key with the program's path and the variables that decide which libraries it loads. */
kiln_key kiln_memo_key(const char *purpose, const char *path);
/* Fills the empty `facts` and `files`, or gives false and leaves them empty. */
bool kiln_memo_recall(kiln_store *store, const kiln_digest *key, kiln_buffer *facts, kiln_inputs *files);
void kiln_memo_save(kiln_store *store, const kiln_digest *key, kiln_span facts, const kiln_inputs *files);

#endif
