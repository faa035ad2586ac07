// The view stays the camera's, so that a material moves its vertices here as it does on screen.
#include "../bindings.hlsli"

cbuffer ShadowPass : register(b0, space1) {
    column_major float4x4 shadow_world_to_clip;
    float4 shadow_light; // A point light's position, and 1 / range.
};
