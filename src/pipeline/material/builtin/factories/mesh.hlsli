// The built-in vertex factories. A factory declares VertexInput and factory_vertex.
#ifndef KILN_MESH_HLSLI
#define KILN_MESH_HLSLI

#include "../bindings.hlsli"

struct VertexInput {
    [[vk::location(0)]] float3 position : POSITION;
    [[vk::location(1)]] float3 normal : NORMAL;
    [[vk::location(2)]] float4 tangent : TANGENT;
    [[vk::location(3)]] float2 uv0 : TEXCOORD0;
    [[vk::location(4)]] float2 uv1 : TEXCOORD1;
    [[vk::location(5)]] float4 color : COLOR0;
#if MESH_SKINNED
    [[vk::location(6)]] uint4 joints : BLENDINDICES;
    [[vk::location(7)]] float4 weights : BLENDWEIGHT;
#endif
#if MESH_INSTANCED
    [[vk::location(8)]] float4 instance_x : INSTANCE0;
    [[vk::location(9)]] float4 instance_y : INSTANCE1;
    [[vk::location(10)]] float4 instance_z : INSTANCE2;
    [[vk::location(11)]] float4 instance_w : INSTANCE3;
#endif
#if MESH_MORPH
    uint id : SV_VertexID;
#endif
};

#if MESH_SKINNED
StructuredBuffer<Columns> joint_matrices : register(t0, space3);
#endif

#if MESH_MORPH
struct MorphDelta {
    float4 position, normal, tangent;
};

StructuredBuffer<MorphDelta> morph_deltas : register(t1, space3);
StructuredBuffer<float> morph_weights : register(t2, space3);
#endif

#include "place.hlsli"

MaterialInputs factory_vertex(VertexInput mesh) {
#if MESH_MORPH
    for (uint i = 0u; i < draw_morph.x; i++) {
        MorphDelta delta = morph_deltas[i * draw_morph.y + mesh.id];
        mesh.position += morph_weights[i] * delta.position.xyz;
        mesh.normal += morph_weights[i] * delta.normal.xyz;
        mesh.tangent.xyz += morph_weights[i] * delta.tangent.xyz;
    }
#endif
    float4x4 to_world = draw_local_to_world;
#if MESH_INSTANCED
    to_world = mul(to_world, transpose(float4x4(mesh.instance_x, mesh.instance_y, mesh.instance_z, mesh.instance_w)));
#endif
    float3 origin = mul(to_world, float4(0.0, 0.0, 0.0, 1.0)).xyz;
#if MESH_SKINNED
    to_world = mul(to_world, mesh.weights.x * from_columns(joint_matrices[mesh.joints.x]) +
                                 mesh.weights.y * from_columns(joint_matrices[mesh.joints.y]) +
                                 mesh.weights.z * from_columns(joint_matrices[mesh.joints.z]) +
                                 mesh.weights.w * from_columns(joint_matrices[mesh.joints.w]));
#endif
    MaterialInputs inputs = place_vertex(to_world, mesh.position, mesh.normal, mesh.tangent);
    inputs.object_position = origin;
    inputs.uv0 = mesh.uv0;
    inputs.uv1 = mesh.uv1;
    inputs.vertex_color = mesh.color;
    return inputs;
}

#endif
