/* The words that materials and passes share: what a graph can read, and what it gives. */
#ifndef KILN_MATERIAL_TERMS_H
#define KILN_MATERIAL_TERMS_H

#include "core/base.h"

/* The members of MaterialInputs. Those before KILN_VARYING_COUNT come from the vertex. */
typedef enum kiln_material_input {
    KILN_IN_WORLD_POSITION,
    KILN_IN_WORLD_NORMAL,
    KILN_IN_WORLD_TANGENT,
    KILN_IN_UV0,
    KILN_IN_UV1,
    KILN_IN_VERTEX_COLOR,
    KILN_IN_LOCAL_POSITION,
    KILN_IN_OBJECT_POSITION,
    KILN_IN_CAMERA_POSITION,
    KILN_IN_TIME,
    KILN_IN_SCREEN_UV,
    KILN_IN_FRONT_FACING,
    KILN_IN_COUNT,
    KILN_VARYING_COUNT = KILN_IN_CAMERA_POSITION,
} kiln_material_input;

/* Constants are laid out in this order. Depth and shadow shaders need only the first two, so those get the same
 * offsets in materials that differ in the rest, and share their code. */
typedef enum kiln_material_output {
    KILN_OUT_WORLD_POSITION_OFFSET,
    KILN_OUT_OPACITY_MASK,
    KILN_OUT_BASE_COLOR,
    KILN_OUT_EMISSIVE,
    KILN_OUT_OPACITY,
    KILN_OUT_METALLIC, /* From here on, only for lit materials. */
    KILN_OUT_ROUGHNESS,
    KILN_OUT_NORMAL,
    KILN_OUT_OCCLUSION,
    KILN_OUT_CLEAR_COAT,
    KILN_OUT_CLEAR_COAT_ROUGHNESS,
    KILN_OUT_CLEAR_COAT_NORMAL,
    KILN_OUT_COUNT,
} kiln_material_output;

typedef struct kiln_material_term {
    const char *name;
    uint32_t width;
    float initial[4];  /* Of an output that a material leaves out. */
    bool post_process; /* That domain has it too. */
    bool pixel_only;
} kiln_material_term;

extern const kiln_material_term kiln_material_inputs[KILN_IN_COUNT], kiln_material_outputs[KILN_OUT_COUNT];
extern const char *const kiln_domain_names[2], *const kiln_blend_names[3], *const kiln_shading_names[2];

/* `count` if there is none of that name. */
uint32_t kiln_material_term_find(const kiln_material_term *terms, uint32_t count, const char *name);

#endif
