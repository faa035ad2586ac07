#include "pipeline/compiler/worker/reflect.h"

#include "core/memory.h"
#include "pipeline/spirv/reflection.h"

#include <spirv_cross_c.h>

typedef struct reflector {
    spvc_compiler module;
    kiln_arena arena;
    kiln_buffer *out;
} reflector;

static const struct {
    spvc_resource_type type;
    kiln_reflected_kind kind;
} resource_kinds[] = {
    {SPVC_RESOURCE_TYPE_UNIFORM_BUFFER, KILN_REFLECTED_UNIFORM_BUFFER},
    {SPVC_RESOURCE_TYPE_STORAGE_BUFFER, KILN_REFLECTED_STORAGE_BUFFER},
    {SPVC_RESOURCE_TYPE_SEPARATE_IMAGE, KILN_REFLECTED_TEXTURE},
    {SPVC_RESOURCE_TYPE_SEPARATE_SAMPLERS, KILN_REFLECTED_SAMPLER},
    {SPVC_RESOURCE_TYPE_SAMPLED_IMAGE, KILN_REFLECTED_COMBINED_SAMPLER},
    {SPVC_RESOURCE_TYPE_STORAGE_IMAGE, KILN_REFLECTED_STORAGE_IMAGE},
    {SPVC_RESOURCE_TYPE_SUBPASS_INPUT, KILN_REFLECTED_SUBPASS_INPUT},
    {SPVC_RESOURCE_TYPE_ACCELERATION_STRUCTURE, KILN_REFLECTED_ACCELERATION_STRUCTURE},
    {SPVC_RESOURCE_TYPE_PUSH_CONSTANT, KILN_REFLECTED_PUSH_CONSTANTS},
    {SPVC_RESOURCE_TYPE_STAGE_INPUT, KILN_REFLECTED_INPUT},
    {SPVC_RESOURCE_TYPE_STAGE_OUTPUT, KILN_REFLECTED_OUTPUT},
};

static const char *image_name(reflector *r, spvc_type type) {
    static const char *const shapes[] = {"1d", "2d", "3d", "cube", "rect", "buffer", "subpass"};
    unsigned shape = spvc_type_get_image_dimension(type);
    return kiln_arena_format(&r->arena, "texture%s%s%s", shape < KILN_COUNT(shapes) ? shapes[shape] : "",
                             spvc_type_get_image_multisampled(type) ? "ms" : "",
                             spvc_type_get_image_arrayed(type) ? "array" : "");
}

static const char *type_name(reflector *r, spvc_type type) {
    static const char *const scalars[] = {
        [SPVC_BASETYPE_BOOLEAN] = "bool",    [SPVC_BASETYPE_INT8] = "int8_t",
        [SPVC_BASETYPE_UINT8] = "uint8_t",   [SPVC_BASETYPE_INT16] = "int16_t",
        [SPVC_BASETYPE_UINT16] = "uint16_t", [SPVC_BASETYPE_INT32] = "int",
        [SPVC_BASETYPE_UINT32] = "uint",     [SPVC_BASETYPE_INT64] = "int64_t",
        [SPVC_BASETYPE_UINT64] = "uint64_t", [SPVC_BASETYPE_FP16] = "half",
        [SPVC_BASETYPE_FP32] = "float",      [SPVC_BASETYPE_FP64] = "double",
        [SPVC_BASETYPE_SAMPLER] = "sampler", [SPVC_BASETYPE_ACCELERATION_STRUCTURE] = "acceleration_structure",
    };
    spvc_basetype base = spvc_type_get_basetype(type);
    if (base == SPVC_BASETYPE_STRUCT)
        return spvc_compiler_get_name(r->module, spvc_type_get_base_type_id(type));
    if (base == SPVC_BASETYPE_IMAGE || base == SPVC_BASETYPE_SAMPLED_IMAGE)
        return image_name(r, type);
    const char *scalar = (size_t)base < KILN_COUNT(scalars) && scalars[base] ? scalars[base] : "unknown";
    unsigned rows = spvc_type_get_vector_size(type), columns = spvc_type_get_columns(type);
    if (columns > 1)
        return kiln_arena_format(&r->arena, "%s%ux%u", scalar, columns, rows);
    return rows > 1 ? kiln_arena_format(&r->arena, "%s%u", scalar, rows) : scalar;
}

static uint32_t element_count(const reflector *r, spvc_type type) {
    uint32_t count = 1;
    for (unsigned i = 0; i < spvc_type_get_num_array_dimensions(type); i++) {
        uint32_t size = spvc_type_get_array_dimension(type, i);
        if (!spvc_type_array_dimension_is_literal(type, i)) {
            /* Sized by specialisation: its default, or unknown where that is an expression. */
            spvc_constant constant = spvc_compiler_get_constant_handle(r->module, size);
            size = constant ? spvc_constant_get_scalar_u32(constant, 0, 0) : 0;
        }
        count *= size;
    }
    return count;
}

static void add_members(reflector *r, uint32_t variable, spvc_type_id block_id) {
    spvc_type block = spvc_compiler_get_type_handle(r->module, block_id);
    for (unsigned i = 0; i < spvc_type_get_num_member_types(block); i++) {
        spvc_type type = spvc_compiler_get_type_handle(r->module, spvc_type_get_member_type(block, i));
        size_t size = 0;
        spvc_compiler_get_declared_struct_member_size(r->module, block, i, &size);
        kiln_put_declared(
            r->out, variable,
            &(kiln_reflected){
                .kind = KILN_REFLECTED_MEMBER,
                .name = spvc_compiler_get_member_name(r->module, block_id, i),
                .type = type_name(r, type),
                .count = element_count(r, type),
                .offset = spvc_compiler_get_member_decoration(r->module, block_id, i, SpvDecorationOffset),
                .size = (uint32_t)size,
            });
    }
}

static void add_resource(reflector *r, const spvc_reflected_resource *resource, kiln_reflected_kind kind) {
    spvc_type type = spvc_compiler_get_type_handle(r->module, resource->type_id);
    spvc_type base = spvc_compiler_get_type_handle(r->module, resource->base_type_id);
    bool is_interface = kind == KILN_REFLECTED_INPUT || kind == KILN_REFLECTED_OUTPUT;
    bool is_block = !is_interface && spvc_type_get_basetype(base) == SPVC_BASETYPE_STRUCT;
    bool is_image = kind == KILN_REFLECTED_TEXTURE || kind == KILN_REFLECTED_COMBINED_SAMPLER ||
                    kind == KILN_REFLECTED_STORAGE_IMAGE;
    if (is_image && spvc_type_get_image_dimension(base) == SpvDimBuffer)
        kind = kind == KILN_REFLECTED_STORAGE_IMAGE ? KILN_REFLECTED_STORAGE_TEXEL_BUFFER
                                                    : KILN_REFLECTED_UNIFORM_TEXEL_BUFFER;
    size_t size = 0;
    if (is_block)
        spvc_compiler_get_declared_struct_size(r->module, base, &size);
    const char *name = spvc_compiler_get_name(r->module, resource->id);
    kiln_put_declared(r->out, resource->id,
                      &(kiln_reflected){
                          .kind = kind,
                          .name = *name ? name : resource->name,
                          .type = type_name(r, base),
                          .set = spvc_compiler_get_decoration(r->module, resource->id, SpvDecorationDescriptorSet),
                          .binding = spvc_compiler_get_decoration(
                              r->module, resource->id, is_interface ? SpvDecorationLocation : SpvDecorationBinding),
                          .count = element_count(r, type),
                          .size = (uint32_t)size,
                      });
    if (is_block)
        add_members(r, resource->id, resource->base_type_id);
}

static bool add_specializations(reflector *r) {
    const spvc_specialization_constant *constants;
    size_t count;
    if (spvc_compiler_get_specialization_constants(r->module, &constants, &count) != SPVC_SUCCESS)
        return false;
    for (size_t i = 0; i < count; i++) {
        spvc_type_id type = spvc_constant_get_type(spvc_compiler_get_constant_handle(r->module, constants[i].id));
        kiln_put_declared(r->out, constants[i].id,
                          &(kiln_reflected){
                              .kind = KILN_REFLECTED_SPECIALIZATION,
                              .name = spvc_compiler_get_name(r->module, constants[i].id),
                              .type = type_name(r, spvc_compiler_get_type_handle(r->module, type)),
                              .binding = constants[i].constant_id,
                              .count = 1,
                          });
    }
    return true;
}

static bool add_all(reflector *r) {
    spvc_resources resources;
    if (spvc_compiler_create_shader_resources(r->module, &resources) != SPVC_SUCCESS)
        return false;
    for (unsigned i = 0; i < 3; i++) {
        unsigned size = spvc_compiler_get_execution_mode_argument_by_index(r->module, SpvExecutionModeLocalSize, i);
        kiln_put_number(r->out, size);
    }
    for (size_t i = 0; i < KILN_COUNT(resource_kinds); i++) {
        const spvc_reflected_resource *list;
        size_t count;
        if (spvc_resources_get_resource_list_for_type(resources, resource_kinds[i].type, &list, &count) != SPVC_SUCCESS)
            return false;
        for (size_t j = 0; j < count; j++)
            add_resource(r, &list[j], resource_kinds[i].kind);
    }
    return add_specializations(r);
}

bool kiln_reflect(kiln_span module, const char *source_name, const kiln_reporter *reporter, kiln_buffer *declared) {
    spvc_context context;
    if (spvc_context_create(&context) != SPVC_SUCCESS)
        abort(); /* Only when memory has run out. */
    reflector r = {.out = declared};
    spvc_parsed_ir parsed;
    bool ok = spvc_context_parse_spirv(context, (const void *)module.data, module.size / 4, &parsed) == SPVC_SUCCESS &&
              spvc_context_create_compiler(context, SPVC_BACKEND_NONE, parsed, SPVC_CAPTURE_MODE_TAKE_OWNERSHIP,
                                           &r.module) == SPVC_SUCCESS &&
              add_all(&r);
    if (!ok)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.reflection", KILN_IN_FILE(source_name),
                    "cannot reflect this shader (%s); set `reflect: false` for it",
                    spvc_context_get_last_error_string(context));
    kiln_arena_free(&r.arena);
    spvc_context_destroy(context);
    return ok;
}
