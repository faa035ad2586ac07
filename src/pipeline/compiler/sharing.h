/* Which resources may share a binding, in one shader or across a pair. */
#ifndef KILN_COMPILER_SHARING_H
#define KILN_COMPILER_SHARING_H

#include "pipeline/compiler/annotations.h"
#include "pipeline/compiler/options.h"
#include "pipeline/spirv/resources.h"

/* OpenGL numbers each kind of resource apart, and Vulkan all together. Kinds that give the same are numbered together.
 */
uint32_t kiln_numbering_of(kiln_reflected_kind kind, const kiln_options *options);
/* An array so large that it stands for a whole heap of descriptors. */
bool kiln_is_heap(const kiln_resource *resource);
/* For two that are numbered together. `by_register` tells that a register alone placed one of them. */
bool kiln_may_share(const kiln_resource *a, const kiln_resource *b, bool by_register);

/* Such as "uniform buffer 'Camera'". */
const char *kiln_resource_phrase(kiln_arena *arena, kiln_reflected_kind kind, const char *name);
/* How a message about two resources on one binding ends. */
const char *kiln_binding_cure(kiln_language language);

#endif
