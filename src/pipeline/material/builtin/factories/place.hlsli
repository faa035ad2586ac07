// Takes a vertex into the world. Normals stay right under uneven scales and mirrors.
#ifndef KILN_PLACE_HLSLI
#define KILN_PLACE_HLSLI

#include "kiln/material.hlsli"

MaterialInputs place_vertex(float4x4 to_world, float3 position, float3 normal, float4 tangent) {
    float3 x = to_world[0].xyz;
    float3 y = to_world[1].xyz;
    float3 z = to_world[2].xyz;
    float mirror = dot(x, cross(y, z)) < 0.0 ? -1.0 : 1.0;
    MaterialInputs inputs = (MaterialInputs)0;
    inputs.local_position = position;
    inputs.world_position = mul(to_world, float4(position, 1.0)).xyz;
    inputs.world_normal = mirror * normalize(mul(float3x3(cross(y, z), cross(z, x), cross(x, y)), normal));
    inputs.world_tangent = float4(normalize(mul(float3x3(x, y, z), tangent.xyz)), mirror * tangent.w);
    return inputs;
}

#endif
