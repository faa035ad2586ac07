/* A material's data in a library. Numbers are LEB128, and a text is its length, its bytes and a NUL.
 *
 *     "KM" version domain blend flags
 *     constants, as a text
 *     parameter count, texture count
 *     each parameter: name offset width
 *     each texture:   name path fallback wrap wrap flags */
#ifndef KILN_RUNTIME_MATERIAL_FORMAT_H
#define KILN_RUNTIME_MATERIAL_FORMAT_H

#define KILN_MATERIAL_MAGIC "KM"

enum {
    KILN_MATERIAL_VERSION = 1,

    KILN_MATERIAL_FLAG_LIT = 1 << 0,
    KILN_MATERIAL_FLAG_TWO_SIDED = 1 << 1,
    KILN_MATERIAL_FLAG_MOVES_VERTICES = 1 << 2,
    KILN_MATERIAL_FLAG_NEEDS_TANGENTS = 1 << 3,

    KILN_TEXTURE_FLAG_CUBE = 1 << 0,
    KILN_TEXTURE_FLAG_SRGB = 1 << 1,
    KILN_TEXTURE_FLAG_NEAREST = 1 << 2,
};

#endif
