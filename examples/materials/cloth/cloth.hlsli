#include "kiln/bindings.hlsli"
#include "kiln/factories/place.hlsli"

struct VertexInput {
    [[vk::location(3)]] float2 uv : TEXCOORD0;
    uint id : SV_VertexID;
};

struct Particle {
    float4 position, normal, tangent;
};

StructuredBuffer<Particle> particles : register(t0, space3);

MaterialInputs factory_vertex(VertexInput mesh) {
    Particle particle = particles[mesh.id];
    MaterialInputs inputs = place_vertex(draw_local_to_world, particle.position.xyz, particle.normal.xyz, particle.tangent);
    inputs.object_position = mul(draw_local_to_world, float4(0.0, 0.0, 0.0, 1.0)).xyz;
    inputs.uv0 = mesh.uv;
    inputs.uv1 = mesh.uv;
    inputs.vertex_color = float4(1.0, 1.0, 1.0, 1.0);
    return inputs;
}
