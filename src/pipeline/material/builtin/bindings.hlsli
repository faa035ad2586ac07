// The constants of the view (space 0) and the draw (space 3) for the built-in passes and factories.
#ifndef KILN_BINDINGS_HLSLI
#define KILN_BINDINGS_HLSLI

#include "kiln/material.hlsli"

cbuffer View : register(b0, space0) {
    column_major float4x4 view_world_to_clip;
    float4 view_position_time; // The camera, and seconds.
    float4 view_viewport;      // x, y, 1 / width, 1 / height, in pixels.
};

cbuffer Draw : register(b0, space3) {
    column_major float4x4 draw_local_to_world;
    float4 draw_lightmap; // Scale and offset for uv1.
    uint4 draw_lights;    // Places in the base pass's `lights`.
    uint4 draw_morph;     // The number of targets, and of vertices in each.
    int4 draw_axes[2];    // The values of the pass's axes, in its order. Read only for those under `uniform`.
};

#define KILN_UNIFORM_AXIS(place) draw_axes[(place) / 4][(place) % 4]

// Matrices in structured buffers and vertices are columns, on which every compiler and flag agrees.
struct Columns {
    float4 x, y, z, w;
};

float4x4 from_columns(Columns c) {
    return transpose(float4x4(c.x, c.y, c.z, c.w));
}

MaterialInputs with_view(MaterialInputs inputs) {
    inputs.camera_position = view_position_time.xyz;
    inputs.time = view_position_time.w;
    return inputs;
}

MaterialInputs with_pixel(MaterialInputs inputs, float4 position, bool is_front) {
    inputs.screen_uv = (position.xy - view_viewport.xy) * view_viewport.zw;
    inputs.front_facing = is_front ? 1.0 : 0.0;
    inputs.world_normal *= is_front ? 1.0 : -1.0;
    inputs.world_tangent *= is_front ? 1.0 : -1.0;
    inputs.camera_position = view_position_time.xyz;
    inputs.time = view_position_time.w;
    return inputs;
}

#endif
