// The base and depth passes share this, so that both put a vertex in the same place.
#include "../bindings.hlsli"

Varyings main(VertexInput mesh) {
    MaterialInputs inputs = with_view(factory_vertex(mesh));
    inputs.world_position += evaluate_material(inputs).world_position_offset;
    return pack_varyings(inputs, mul(view_world_to_clip, float4(inputs.world_position, 1.0)));
}
