/* The resources that each entry point uses. */
#ifndef KILN_SPIRV_RESOURCES_H
#define KILN_SPIRV_RESOURCES_H

#include "core/memory.h"
#include "pipeline/spirv/module.h"

#include <kiln/shader.h>

typedef struct kiln_resource {
    uint32_t id, entry_point; /* Its variable, and the number of an entry point that uses it. */
    kiln_reflected_kind kind;
    uint32_t set, binding;
    uint32_t type;  /* Of an element. Equal image types of one module have one id. */
    uint32_t count; /* As in kiln_reflected. */
    bool is_read_only;
} kiln_resource;

typedef KILN_ARRAY(kiln_resource) kiln_resource_list;

/* Lists a resource once for each entry point whose functions mention it, by entry point, binding and set. Release with
 * free(list.items). */
kiln_resource_list kiln_spirv_used_resources(kiln_span module);

#endif
