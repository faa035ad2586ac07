/* Names exist only before optimisation, and what survives is known only after. So reflection is first "declared":
 * three numbers for the group size, then items, each after the id of its variable or constant. The optimiser keeps
 * those ids, so the final module tells which items stay. */
#ifndef KILN_SPIRV_REFLECTION_H
#define KILN_SPIRV_REFLECTION_H

#include "core/buffer.h"

#include <kiln/shader.h>

void kiln_put_declared(kiln_buffer *declared, uint32_t id, const kiln_reflected *item);
/* Shows each item to `edit`, which may change it. */
void kiln_declared_edit(kiln_buffer *declared, void (*edit)(void *user, uint32_t id, kiln_reflected *item), void *user);
/* Empty if there is no such item. */
const char *kiln_declared_name(kiln_span declared, uint32_t id);
/* Appends reflection as libraries store it. */
void kiln_reflection_keep_used(kiln_span declared, kiln_span module, kiln_buffer *out);

#endif
