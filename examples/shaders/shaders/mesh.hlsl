#include "color.inc"

cbuffer View : register(b0) {
    float4x4 world_to_clip;
    float3 sun;
    float fog_density;
};
Texture2D albedo : register(t0);
StructuredBuffer<float4> instance_offsets : register(t1);
SamplerState linear_wrap : register(s0);

struct Varyings {
    float4 position : SV_Position;
    float3 normal : NORMAL;
    float2 uv : TEXCOORD0;
};

Varyings vertex_main(float3 position : POSITION, float3 normal : NORMAL, float2 uv : TEXCOORD0, uint instance : SV_InstanceID) {
#ifdef INSTANCED
    position += instance_offsets[instance].xyz;
#endif
    Varyings result;
    result.position = mul(world_to_clip, float4(position, 1));
    result.normal = normal;
    result.uv = uv;
    return result;
}

float4 pixel_main(Varyings input) : SV_Target {
    float4 color = albedo.Sample(linear_wrap, input.uv);
#ifdef ALPHA_TEST
    clip(color.a - 0.5);
#endif
#if QUALITY > 0
    input.normal = normalize(input.normal);
#endif
    color.rgb *= saturate(dot(input.normal, sun));
#ifdef FOG
    color.rgb = lerp(float3(0.6, 0.7, 0.8), color.rgb, exp(-fog_density / input.position.w));
#endif
#if !HDR
    color.rgb = TONE_MAP(color.rgb);
#endif
#ifdef SHOW_NORMALS
    color.rgb = input.normal * 0.5 + 0.5;
#endif
    return color;
}
