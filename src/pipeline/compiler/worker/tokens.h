/* From preprocessed text to the key by which equal jobs are merged. */
#ifndef KILN_WORKER_TOKENS_H
#define KILN_WORKER_TOKENS_H

#include "core/memory.h"
#include "system/digest.h"

/* A digest of preprocessed text that ignores layout and #line, and nothing else. All compilers but shaderc keep
 * escapes: they write strings and characters as the source has them. */
kiln_digest kiln_digest_tokens(kiln_span text, bool keeps_escapes, uint64_t *token_bytes);

/* pragmas.c: shaderc's preprocessed text has the words of each pragma run together, so equal text does not prove equal
 * pragmas. This adds them to `key` as the sources part them. False if that cannot be known, since the sources part the
 * same letters in two ways. Each source is followed by a NUL. */
bool kiln_key_add_pragmas(kiln_key *key, kiln_span preprocessed, const kiln_span *sources, size_t source_count);

/* marks.c: preprocessed text hides things that decide a compile: Slang's has no pragmas and no lines, and dxc's has
 * pragmas whose macros are not expanded. So what is preprocessed for a key is a marked copy of each file. A word
 * follows each directive that the compiler acts on, and each branch of an #if defines a macro. What is compiled is
 * always the file itself. */

typedef struct kiln_marked_file {
    kiln_span text;
    kiln_span branches;     /* The names of those macros. Each expands to nothing if its branch was taken. */
    kiln_digest code_lines; /* See source/lines.h. */
} kiln_marked_file;

kiln_marked_file kiln_mark_file(kiln_span text, kiln_arena *arena);

#endif
