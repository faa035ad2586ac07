#include <kiln/material.h>

#include "core/cursor.h"
#include "core/report.h"
#include "runtime/material/format.h"

/* One allocation: this, the parameters, the constants, and a copy of the data for the texts to point into. */
typedef struct stored {
    kiln_material material;
    kiln_allocator allocator;
    kiln_material_texture textures[KILN_MATERIAL_MAX_TEXTURES];
    kiln_material_parameter parameters[];
} stored;

static void take_items(kiln_cursor *cursor, stored *s) {
    for (uint32_t i = 0; i < s->material.parameter_count; i++) {
        kiln_material_parameter *parameter = &s->parameters[i];
        parameter->name = kiln_take_text(cursor);
        parameter->offset = kiln_take_below(cursor, s->material.constant_size);
        parameter->width = kiln_take_below(cursor, 5);
        cursor->failed |=
            !parameter->width || parameter->offset % 4 || parameter->offset % 16 + 4 * parameter->width > 16;
    }
    for (uint32_t i = 0; i < s->material.texture_count; i++) {
        kiln_material_texture *texture = &s->textures[i];
        texture->name = kiln_take_text(cursor);
        texture->path = kiln_take_text(cursor);
        texture->fallback = (kiln_material_fallback)kiln_take_below(cursor, KILN_MATERIAL_FLAT_NORMAL + 1);
        for (int axis = 0; axis < 2; axis++)
            texture->wrap[axis] = (kiln_material_wrap)kiln_take_below(cursor, KILN_MATERIAL_CLAMP + 1);
        uint64_t flags = kiln_take_number(cursor);
        texture->is_cube = flags & KILN_TEXTURE_FLAG_CUBE;
        texture->srgb = flags & KILN_TEXTURE_FLAG_SRGB;
        texture->nearest = flags & KILN_TEXTURE_FLAG_NEAREST;
    }
}

static kiln_material take_head(kiln_cursor *cursor) {
    kiln_material material = {0};
    material.domain = (kiln_material_domain)kiln_take_below(cursor, KILN_MATERIAL_POST_PROCESS + 1);
    material.blend = (kiln_material_blend)kiln_take_below(cursor, KILN_MATERIAL_TRANSLUCENT + 1);
    uint64_t flags = kiln_take_number(cursor);
    material.lit = flags & KILN_MATERIAL_FLAG_LIT;
    material.two_sided = flags & KILN_MATERIAL_FLAG_TWO_SIDED;
    material.moves_vertices = flags & KILN_MATERIAL_FLAG_MOVES_VERTICES;
    material.needs_tangents = flags & KILN_MATERIAL_FLAG_NEEDS_TANGENTS;
    kiln_span constants = kiln_take_span(cursor);
    cursor->failed |= constants.size % 16 || constants.size > KILN_MATERIAL_MAX_CONSTANT_BYTES;
    material.constants = constants.data;
    material.constant_size = (uint32_t)constants.size;
    material.parameter_count = kiln_take_below(cursor, constants.size / 4 + 1);
    material.texture_count = kiln_take_below(cursor, KILN_MATERIAL_MAX_TEXTURES + 1);
    return material;
}

static kiln_result damaged(const kiln_reporter *reporter) {
    return KILN_FAIL(reporter, KILN_ERROR_CORRUPT, "material.corrupt", KILN_NOWHERE, "the material's data is damaged");
}

kiln_result kiln_material_read(const kiln_material_desc *their_desc, const kiln_material **out) {
    kiln_material_desc desc;
    kiln_desc_read(&desc, sizeof desc, their_desc);
    const kiln_reporter *reporter = &desc.reporter;
    if (out)
        *out = NULL;
    if (!out || (desc.size && !desc.data))
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "material.argument", KILN_NOWHERE,
                         "reading a material needs its data and somewhere to put it");
    if (!desc.size)
        return KILN_FAIL(reporter, KILN_ERROR_NOT_FOUND, "material.none", KILN_NOWHERE,
                         "there is no material data: this is a plain shader");
    kiln_cursor cursor = kiln_cursor_over((kiln_span){desc.data, desc.size});
    const char *magic = kiln_take(&cursor, 2);
    uint64_t version = kiln_take_number(&cursor);
    if (cursor.failed || memcmp(magic, KILN_MATERIAL_MAGIC, 2) != 0)
        return damaged(reporter);
    if (version != KILN_MATERIAL_VERSION)
        return KILN_FAIL(reporter, KILN_ERROR_VERSION, "material.version", KILN_NOWHERE,
                         "the material's data is of version %llu, and this program reads version %d",
                         (unsigned long long)version, KILN_MATERIAL_VERSION);
    kiln_material head = take_head(&cursor);
    if (cursor.failed)
        return damaged(reporter);

    size_t fixed = sizeof(stored) + head.parameter_count * sizeof(kiln_material_parameter);
    stored *s = kiln_allocator_allocate(&desc.allocator, fixed + head.constant_size + cursor.left);
    if (!s)
        return KILN_FAIL(reporter, KILN_ERROR_MEMORY, "material.memory", KILN_NOWHERE, "out of memory");
    s->material = head;
    s->allocator = desc.allocator;
    s->material.parameters = s->parameters;
    s->material.textures = s->textures;
    s->material.constants = memcpy((char *)s + fixed, head.constants, head.constant_size);
    cursor.at = memcpy((char *)s + fixed + head.constant_size, cursor.at, cursor.left);
    take_items(&cursor, s);
    if (cursor.failed || cursor.left) {
        kiln_material_release(&s->material);
        return damaged(reporter);
    }
    *out = &s->material;
    return KILN_OK;
}

void kiln_material_release(const kiln_material *material) {
    if (!material)
        return;
    kiln_allocator allocator = ((const stored *)material)->allocator;
    kiln_allocator_release(&allocator, (void *)material);
}

const kiln_material_parameter *kiln_material_find_parameter(const kiln_material *material, const char *name) {
    for (uint32_t i = 0; material && name && i < material->parameter_count; i++)
        if (strcmp(material->parameters[i].name, name) == 0)
            return &material->parameters[i];
    return NULL;
}
