/* A .gltf or .glb file: its JSON, and what its materials are called and drawn on. */
#ifndef KILN_ASSET_GLTF_H
#define KILN_ASSET_GLTF_H

#include "core/buffer.h"
#include "core/memory.h"
#include "core/report.h"

#include <jansson.h>

typedef struct kiln_gltf {
    const char *path;
    const kiln_reporter *reporter;
    json_t *json;
    kiln_buffer decoded;
    kiln_span text;   /* A .gltf's JSON, in `decoded`. Empty for a .glb, which has no lines. */
    kiln_span binary; /* A .glb's own buffer, inside the caller's bytes. May be empty. */
} kiln_gltf;

/* Warns of each unknown extension, and refuses one that is required. Close it even after a failure. */
kiln_result kiln_gltf_open(kiln_span bytes, const char *path, const kiln_reporter *reporter, kiln_gltf *gltf);
void kiln_gltf_close(kiln_gltf *gltf);

/* Null unless `index` is that of an object in the top-level array. */
json_t *kiln_gltf_item(const kiln_gltf *gltf, const char *array, const json_t *index);
/* The line and column of a place such as "meshes[1].primitives[0]"; or else just the file. */
kiln_location kiln_gltf_locate(const kiln_gltf *gltf, const char *place);
/* The file that a relative URI names. */
const char *kiln_gltf_uri_path(const kiln_gltf *gltf, const char *uri, kiln_arena *arena);
/* The URI of a buffer or an image that is a file of its own, or null. */
const char *kiln_gltf_file_uri(const json_t *item);
/* The image's file, as `path` is given; or "PATH#N" for one inside. */
const char *kiln_gltf_image_path(const kiln_gltf *gltf, size_t image, kiln_arena *arena);

/* The specification's numbers. */
enum {
    KILN_GLTF_BYTE = 5120,
    KILN_GLTF_UNSIGNED_BYTE = 5121,
    KILN_GLTF_SHORT = 5122,
    KILN_GLTF_UNSIGNED_SHORT = 5123,
    KILN_GLTF_UNSIGNED_INT = 5125,
    KILN_GLTF_FLOAT = 5126,
    KILN_GLTF_LARGEST_STRIDE = 252,

    KILN_GLTF_TRIANGLES = 4, /* The modes before it are points and lines. */
    KILN_GLTF_TRIANGLE_STRIP = 5,
    KILN_GLTF_TRIANGLE_FAN = 6,

    KILN_GLTF_NEAREST = 9728,
    KILN_GLTF_CLAMP_TO_EDGE = 33071,
    KILN_GLTF_MIRRORED_REPEAT = 33648,
};

/* Recordings hold these numbers. */
enum {
    KILN_GLTF_FACTORY_STATIC,
    KILN_GLTF_FACTORY_INSTANCED,
    KILN_GLTF_FACTORY_SKINNED,
    KILN_GLTF_FACTORY_MORPH,
    KILN_GLTF_FACTORY_SKINNED_MORPH,
    KILN_GLTF_FACTORY_COUNT
};
extern const char *const kiln_gltf_factory_names[KILN_GLTF_FACTORY_COUNT];

/* The built-in vertex factory that draws a primitive of a node's mesh. Instances of a skinned or morphed mesh are
 * drawn one by one. */
uint32_t kiln_gltf_factory(const json_t *node, const json_t *primitive);

typedef struct kiln_gltf_material {
    const char *name;   /* "PATH/NAME", with its index for a name that is missing or not its alone. */
    uint32_t factories; /* A bit for each that draws it. */
    bool has_vertex_colors;
} kiln_gltf_material;

/* One for each material, then "PATH/default" if some primitive has none. Null after an error. */
const kiln_gltf_material *kiln_gltf_materials(const kiln_gltf *gltf, kiln_arena *arena, size_t *count);

#endif
