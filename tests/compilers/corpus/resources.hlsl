// Every kind of resource that shader model 5 has. BOUND gives each a register, and no two the same number.
#ifdef BOUND
#define AT(slot) : register(slot)
#else
#define AT(slot)
#endif

struct Light { float3 direction; float power; float4x4 shadow; };

cbuffer Frame AT(b0) { float4x4 view; row_major float3x4 skin; float4 tints[3]; uint count; };
Texture1D<float4> ramp AT(t1);
Texture2D<float4> albedo AT(t2);
Texture2D<float> depth AT(t3);
Texture2DArray<float4> layers AT(t4);
Texture2DMS<float4> samples AT(t5);
Texture3D<float4> fog AT(t6);
TextureCube<float4> sky AT(t7);
Buffer<float4> table AT(t8);
StructuredBuffer<Light> lights AT(t9);
ByteAddressBuffer bytes AT(t10);
SamplerState wrap AT(s11);
SamplerComparisonState compare AT(s12);
Texture2D<float4> decals[2] AT(t13);
RWTexture2D<float4> image AT(u15);
RWBuffer<uint> histogram AT(u16);
RWStructuredBuffer<float4> results AT(u17);
RWByteAddressBuffer counters AT(u18);

float4 main(float4 position : SV_Position, float3 uv : TEXCOORD0) : SV_Target {
    float4 color = ramp.Sample(wrap, uv.x) + albedo.Sample(wrap, uv.xy) + layers.Sample(wrap, uv);
    color += samples.Load(int2(position.xy), 1) + fog.Sample(wrap, uv) + sky.Sample(wrap, uv) + table[3];
    color += decals[0].Sample(wrap, uv.xy) * decals[1].Sample(wrap, uv.yz) + asfloat(bytes.Load(8));
    for (uint i = 0; i < count; i++)
        color += mul(lights[i].shadow, tints[i % 3]) * lights[i].power * depth.SampleCmpLevelZero(compare, uv.xy, uv.z);
    image[int2(position.xy)] = color;
    histogram[1] = count;
    results[0] = mul(view, color);
    counters.Store(4, count);
    return float4(mul(skin, color), 1);
}
