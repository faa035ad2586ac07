/* What Kiln has found out about a program, kept in the cache for as long as the program's files are unchanged. Starting
 * and hashing a compiler would otherwise be most of a build that has nothing to do. */
#ifndef KILN_COMPILER_MEMO_H
#define KILN_COMPILER_MEMO_H

#include "content/store/inputs.h"
#include "content/store/store.h"

/* Begins a key with the program's path and the variables that decide which libraries it loads. */
kiln_key kiln_memo_key(const char *purpose, const char *path);
/* Fills the empty `facts` and `files`, or gives false and leaves them empty. */
bool kiln_memo_recall(kiln_store *store, const kiln_digest *key, kiln_buffer *facts, kiln_inputs *files);
void kiln_memo_save(kiln_store *store, const kiln_digest *key, kiln_span facts, const kiln_inputs *files);

#endif
