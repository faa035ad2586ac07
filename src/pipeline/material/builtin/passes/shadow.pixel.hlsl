#include "shadow.hlsli"

#if LIGHT == LIGHT_POINT
float main(Varyings varyings, bool is_front : SV_IsFrontFace) : SV_Depth {
#else
void main(Varyings varyings, bool is_front : SV_IsFrontFace) {
#endif
    MaterialInputs inputs = unpack_varyings(varyings);
#if MATERIAL_MASKED
    clip(evaluate_material(with_pixel(inputs, varyings.position, is_front)).opacity_mask - 0.5);
#endif
#if LIGHT == LIGHT_POINT
    return saturate(distance(inputs.world_position, shadow_light.xyz) * shadow_light.w);
#endif
}
