#include "shadow.hlsli"

Varyings main(VertexInput mesh) {
    MaterialInputs inputs = with_view(factory_vertex(mesh));
    inputs.world_position += evaluate_material(inputs).world_position_offset;
    float4 position = mul(shadow_world_to_clip, float4(inputs.world_position, 1.0));
#if LIGHT == LIGHT_DIRECTIONAL
    position.z = max(position.z, 0.0); // What lies between the sun and the cascade casts shadows too.
#endif
    return pack_varyings(inputs, position);
}
