/* slangc looks for includes and imports in its own folder, so Kiln has to know which that is. */
#ifndef KILN_COMPILER_SLANG_FOLDER_H
#define KILN_COMPILER_SLANG_FOLDER_H

#include "pipeline/compiler/identify.h"

/* An absolute path in the compiler's arena, or empty if a wrapper does not show it. `external` needs its identity. */
const char *kiln_find_slang_folder(kiln_external *external, kiln_store *store);

#endif
