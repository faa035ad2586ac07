#include "../bindings.hlsli"

#if COLOR
float4 main(Varyings varyings, bool is_front : SV_IsFrontFace) : SV_Target0 {
#else
void main(Varyings varyings, bool is_front : SV_IsFrontFace) {
#endif
#if MATERIAL_MASKED
    clip(evaluate_material(with_pixel(unpack_varyings(varyings), varyings.position, is_front)).opacity_mask - 0.5);
#endif
#if COLOR
    return float4(varyings.position.zzz, 1.0);
#endif
}
