/* The resources that each entry point uses, and which of them may share a binding. */
#ifndef KILN_SPIRV_RESOURCES_H
#define KILN_SPIRV_RESOURCES_H

#include "core/memory.h"
#include "pipeline/spirv/module.h"

#include <kiln/options.h>

typedef struct kiln_resource {
    uint32_t id, entry_point; /* Its variable, and the number of an entry point that uses it. */
    kiln_reflected_kind kind;
    uint32_t set, binding;
    uint32_t type; /* Equal types of one module have one id. */
    bool is_array, is_read_only;
} kiln_resource;

typedef KILN_ARRAY(kiln_resource) kiln_resource_list;

/* Lists a resource once for each entry point whose functions mention it, by entry point, set and binding. Release with
 * free(list.items). */
kiln_resource_list kiln_spirv_used_resources(kiln_span module);

/* Kinds that give the same can be served by one descriptor: a combined image sampler serves a texture and a sampler. */
kiln_reflected_kind kiln_descriptor_kind(kiln_reflected_kind kind);
/* OpenGL numbers each kind of resource apart, and Vulkan all together. Kinds that give the same are numbered together.
 */
uint32_t kiln_numbering_of(kiln_reflected_kind kind, kiln_environment environment);
/* Such as "uniform buffer 'Camera'". */
const char *kiln_resource_phrase(kiln_arena *arena, kiln_reflected_kind kind, const char *name);
/* How a message about two resources on one binding ends. */
const char *kiln_binding_cure(kiln_language language);

#endif
