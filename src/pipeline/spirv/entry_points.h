/* Making a module with several entry points into one with a single one. */
#ifndef KILN_SPIRV_ENTRY_POINTS_H
#define KILN_SPIRV_ENTRY_POINTS_H

#include "core/buffer.h"

#include <kiln/base.h>

/* For a ray stage. Drops the other entry points, with the functions and variables that only they use. A module that has
 * no others stays as it is. False if it has no such entry point. */
bool kiln_spirv_keep_entry(kiln_buffer *module, const char *name, kiln_stage stage);

#endif
