// What generated material code needs. It binds nothing, so any renderer's passes can use it.
#ifndef KILN_MATERIAL_HLSLI
#define KILN_MATERIAL_HLSLI

// A factory fills the first group and a pass the second.
struct MaterialInputs {
    float3 world_position;
    float3 world_normal;
    float4 world_tangent; // w is the sign of the bitangent.
    float2 uv0;
    float2 uv1;
    float4 vertex_color;
    float3 local_position;
    float3 object_position;

    float3 camera_position;
    float time;
    float2 screen_uv;
    float front_facing; // 1 or 0.
};

// Only pixel shaders have derivatives.
#if KILN_PIXEL_STAGE
#define KILN_SAMPLE(image, state, at) image.Sample(state, at)
#else
#define KILN_SAMPLE(image, state, at) image.SampleLevel(state, at, 0)
#endif

#endif
