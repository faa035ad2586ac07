#include "pipeline/build/bindings.h"

#include "pipeline/material/materials.h"
#include "pipeline/spirv/module.h"

#include <spirv/unified1/spirv.h>

enum {
    DECORATION_SIZE = 16
};

typedef struct resource {
    uint32_t id, set, binding;
} resource;

typedef KILN_ARRAY(resource) resource_list;

static resource *resource_with(resource_list *list, uint32_t id) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].id == id)
            return &list->items[i];
    KILN_PUSH(*list, (resource){.id = id});
    return &list->items[list->count - 1];
}

static bool find_collision(kiln_span module, resource *found) {
    resource_list list = {0};
    kiln_cursor cursor = kiln_spirv_instructions(module);
    for (kiln_spirv_instruction next; kiln_spirv_next(&cursor, &next) && next.opcode != SpvOpVariable;) {
        if (next.opcode != SpvOpDecorate || next.bytes.size != DECORATION_SIZE)
            continue;
        uint32_t id = kiln_load_u32(next.bytes.data + 4), kind = kiln_load_u32(next.bytes.data + 8),
                 number = kiln_load_u32(next.bytes.data + 12);
        if (kind == SpvDecorationDescriptorSet)
            resource_with(&list, id)->set = number;
        else if (kind == SpvDecorationBinding)
            resource_with(&list, id)->binding = number;
    }
    bool collides = false;
    for (size_t i = 0; i < list.count && !collides; i++) {
        *found = list.items[i];
        for (size_t j = 0; j < i; j++)
            collides |= list.items[j].set == found->set && list.items[j].binding == found->binding;
    }
    free(list.items);
    return collides;
}

kiln_result kiln_check_bindings(kiln_span code, kiln_environment environment, const char *family, kiln_location where,
                                const kiln_reporter *reporter) {
    resource at;
    /* OpenGL numbers each kind of resource by itself. */
    if (environment == KILN_ENVIRONMENT_OPENGL_4_5 || !kiln_spirv_has_header(code) || !find_collision(code, &at))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_COMPILE, "material.binding", where,
                     "a shader of '%s' has two resources at binding %u of space %u; each that its pass, factory or "
                     "custom HLSL declares needs a register of its own after `shifts`, and space 2 is the material's",
                     family, (unsigned)at.binding, (unsigned)at.set);
}

kiln_result kiln_run_check_bindings(kiln_run *run) {
    for (size_t i = 0; i < run->plan.jobs.count; i++) {
        const kiln_recipe *recipe = run->plan.jobs.items[i].recipe;
        if (!recipe->map || !kiln_check_bindings(kiln_blob_span(kiln_job_product(run->jobs[i])->code),
                                                 recipe->settings.options.environment, recipe->map->family,
                                                 recipe->map->where, &run->reporter))
            continue;
        kiln_report(&run->reporter, KILN_SEVERITY_NOTE, "material.binding", recipe->settings.source_where,
                    "in this pass");
        return KILN_ERROR_COMPILE;
    }
    return KILN_OK;
}
