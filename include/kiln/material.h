/* A material's render state, constants and textures, as a library holds them. Link kiln::library.
 *
 *     const kiln_material *rock;
 *     kiln_material_read(KILN_DESC(kiln_material_desc, .data = entry->data, .size = entry->data_size), &rock);
 *
 * They make shader argument 2: `constants` is b0, and texture N is tN with its sampler in sN. Its shaders are fetched
 * by the same name, with the axes factory, pass and stage. docs/material-passes.md has the rest. */
#ifndef KILN_MATERIAL_H
#define KILN_MATERIAL_H

#include <kiln/base.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    KILN_MATERIAL_MAX_TEXTURES = 16,
    KILN_MATERIAL_MAX_CONSTANT_BYTES = 16384
};

typedef enum kiln_material_domain {
    KILN_MATERIAL_SURFACE = 0,
    KILN_MATERIAL_POST_PROCESS = 1,
} kiln_material_domain;

typedef enum kiln_material_blend {
    KILN_MATERIAL_OPAQUE = 0,
    KILN_MATERIAL_MASKED = 1,
    KILN_MATERIAL_TRANSLUCENT = 2, /* Alpha is not premultiplied. */
} kiln_material_blend;

/* One to four floats in `constants`. A switch that was made a uniform is one float, 0 or 1. */
typedef struct kiln_material_parameter {
    const char *name;
    uint32_t offset; /* In bytes. */
    uint32_t width;
} kiln_material_parameter;

typedef enum kiln_material_wrap {
    KILN_MATERIAL_REPEAT = 0,
    KILN_MATERIAL_MIRROR = 1,
    KILN_MATERIAL_CLAMP = 2,
} kiln_material_wrap;

typedef enum kiln_material_fallback {
    KILN_MATERIAL_WHITE = 0,
    KILN_MATERIAL_BLACK = 1,
    KILN_MATERIAL_FLAT_NORMAL = 2, /* (0.5, 0.5, 1, 1). */
} kiln_material_fallback;

typedef struct kiln_material_texture {
    const char *name;
    /* As the material gave it; a build never opens it. Image N inside a glTF file is "FILE#N". Empty for none. */
    const char *path;
    kiln_material_fallback fallback; /* What to bind without an image. */
    kiln_material_wrap wrap[2];
    bool is_cube, srgb, nearest;
} kiln_material_texture;

/* Only Kiln makes these, so later versions may add fields at the end. It lists only what its shaders can read. */
typedef struct kiln_material {
    kiln_material_domain domain;
    kiln_material_blend blend;
    bool lit, two_sided;
    bool moves_vertices;    /* Its bounds may not hold. */
    bool needs_tangents;    /* Meshes must have them. */
    const void *constants;  /* Little-endian. */
    uint32_t constant_size; /* A multiple of 16; may be zero. */
    uint32_t parameter_count, texture_count;
    const kiln_material_parameter *parameters;
    const kiln_material_texture *textures;
} kiln_material;

typedef struct kiln_material_desc {
    uint32_t struct_size;
    const void *data; /* A library entry's. It need not be trusted, and is not needed after the call. */
    size_t size;
    kiln_reporter reporter;
    kiln_allocator allocator;
} kiln_material_desc;

/* Fails with NOT_FOUND (no data: a plain shader), CORRUPT, VERSION, ARGUMENT or MEMORY, and leaves `*out` null. All
 * three functions are safe from any thread. */
kiln_result kiln_material_read(const kiln_material_desc *desc, const kiln_material **out);
/* Accepts null. */
void kiln_material_release(const kiln_material *material);
/* Null if its shaders read no such parameter. */
const kiln_material_parameter *kiln_material_find_parameter(const kiln_material *material, const char *name);

#ifdef __cplusplus
}
#endif

#endif
