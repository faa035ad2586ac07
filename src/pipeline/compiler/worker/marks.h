/* Preprocessed text hides things that decide a compile: Slang's has no pragmas and no lines, and dxc's has pragmas
 * whose macros are not expanded. So what is preprocessed for a key is a marked copy of each file. A word follows each
 * directive that the compiler acts on, and each branch of an #if defines a macro. What is compiled is always the file
 * itself. */
#ifndef KILN_WORKER_MARKS_H
#define KILN_WORKER_MARKS_H

#include "core/memory.h"
#include "system/digest.h"

typedef struct kiln_marked_file {
    kiln_span text;
    kiln_span branches;     /* The names of those macros. Each expands to nothing if its branch was taken. */
    kiln_digest code_lines; /* See source/lines.h. */
} kiln_marked_file;

kiln_marked_file kiln_mark_file(kiln_span text, kiln_arena *arena);

#endif
