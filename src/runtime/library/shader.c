#include "runtime/library/shader.h"

#include "runtime/library/format.h"

/* Followed by the reflected items, the specialisations, the code, the entry name and the stored reflection, which holds
 * the names. */
typedef struct owned_shader {
    kiln_shader shader;
    kiln_allocator allocator;
} owned_shader;

const char *kiln_environment_name(kiln_environment environment) {
    static const char *const names[KILN_ENVIRONMENT_COUNT] = {"default",   "vulkan1.0", "vulkan1.1", "vulkan1.2",
                                                              "vulkan1.3", "opengl4.5", "vulkan1.4"};
    return (unsigned)environment < KILN_COUNT(names) ? names[environment] : "unknown";
}

const char *kiln_reflected_kind_name(kiln_reflected_kind kind) {
    static const char *const names[KILN_REFLECTED_KIND_COUNT] = {"uniform_buffer",
                                                                 "storage_buffer",
                                                                 "texture",
                                                                 "sampler",
                                                                 "combined_sampler",
                                                                 "storage_image",
                                                                 "uniform_texel_buffer",
                                                                 "storage_texel_buffer",
                                                                 "subpass_input",
                                                                 "acceleration_structure",
                                                                 "push_constants",
                                                                 "member",
                                                                 "input",
                                                                 "output",
                                                                 "specialization"};
    return (unsigned)kind < KILN_COUNT(names) ? names[kind] : "unknown";
}

kiln_reflected kiln_take_reflected(kiln_cursor *cursor) {
    kiln_reflected item;
    item.kind = (kiln_reflected_kind)kiln_take_below(cursor, KILN_REFLECTED_KIND_COUNT);
    item.name = kiln_take_text(cursor);
    item.type = kiln_take_text(cursor);
    item.set = (uint32_t)kiln_take_number(cursor);
    item.binding = (uint32_t)kiln_take_number(cursor);
    item.count = (uint32_t)kiln_take_number(cursor);
    item.offset = (uint32_t)kiln_take_number(cursor);
    item.size = (uint32_t)kiln_take_number(cursor);
    return item;
}

/* Returns the number of items; stores them if there is somewhere to. */
static uint32_t decode_reflection(kiln_cursor *cursor, uint32_t group_size[3], kiln_reflected *items) {
    if (!cursor->left)
        return 0;
    for (int i = 0; i < 3; i++)
        group_size[i] = (uint32_t)kiln_take_number(cursor);
    uint32_t count = 0;
    for (; cursor->left; count++) {
        kiln_reflected item = kiln_take_reflected(cursor);
        if (items)
            items[count] = item;
    }
    return count;
}

kiln_result kiln_shader_create(const kiln_allocator *allocator, const kiln_shader *model, kiln_span reflection,
                               const kiln_shader **out) {
    *out = NULL;
    kiln_shader shader = *model;
    kiln_cursor cursor = kiln_cursor_over(reflection);
    shader.reflected_count = decode_reflection(&cursor, shader.group_size, NULL);
    if (cursor.failed)
        return KILN_ERROR_CORRUPT;
    size_t entry_size = strlen(model->entry) + 1;
    uint64_t size = sizeof(owned_shader) + (uint64_t)shader.reflected_count * sizeof(kiln_reflected) +
                    (uint64_t)model->specialization_count * sizeof(kiln_specialization) + model->code_size + 1 +
                    entry_size + reflection.size;
    owned_shader *owned = (size_t)size == size ? kiln_allocator_allocate(allocator, (size_t)size) : NULL;
    if (!owned)
        return KILN_ERROR_MEMORY;

    kiln_reflected *items = (kiln_reflected *)(owned + 1);
    kiln_specialization *specializations = (kiln_specialization *)(items + shader.reflected_count);
    if (model->specializations)
        memcpy(specializations, model->specializations, model->specialization_count * sizeof *specializations);
    shader.specializations = specializations;
    char *code = (char *)(specializations + model->specialization_count), *entry = code + model->code_size + 1;
    if (model->code)
        memcpy(code, model->code, model->code_size);
    code[model->code_size] = '\0';
    shader.code = code;
    shader.entry = memcpy(entry, model->entry, entry_size);
    shader.has_reflection = reflection.size != 0;
    if (shader.has_reflection) {
        reflection.data = memcpy(entry + entry_size, reflection.data, reflection.size);
        cursor = kiln_cursor_over(reflection);
        decode_reflection(&cursor, shader.group_size, items);
        shader.reflected = items;
    }
    *owned = (owned_shader){shader, *allocator};
    *out = &owned->shader;
    return KILN_OK;
}

void kiln_shader_release(const kiln_shader *shader) {
    if (!shader)
        return;
    owned_shader *owned = (owned_shader *)shader;
    kiln_allocator allocator = owned->allocator;
    kiln_allocator_release(&allocator, owned);
}

const char *kiln_code_format_name(kiln_code_format format) {
    static const char *const names[KILN_CODE_FORMAT_COUNT] = {"spirv",   "dxil", "dxbc", "msl",
                                                              "glsl_es", "hlsl", "other"};
    return (unsigned)format < KILN_CODE_FORMAT_COUNT ? names[format] : "unknown";
}
