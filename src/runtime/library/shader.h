/* Making the kiln_shader that a caller owns. */
#ifndef KILN_LIBRARY_SHADER_H
#define KILN_LIBRARY_SHADER_H

#include "core/cursor.h"

#include <kiln/shader.h>

/* Copies `model` with its code and entry name, and decodes `reflection`, which may be empty, all into one allocation.
 * Fails with MEMORY or CORRUPT and reports nothing. Null code or specialisations get room, for the caller to fill. */
kiln_result kiln_shader_create(const kiln_allocator *allocator, const kiln_shader *model, kiln_span reflection,
                               const kiln_shader **out);

/* One item of stored reflection. Its names point into the cursor's bytes. */
kiln_reflected kiln_take_reflected(kiln_cursor *cursor);

#endif
