// What Slang adds to HLSL's resources. BOUND gives each a binding.
#ifdef BOUND
#define AT(number, set) [[vk::binding(number, set)]]
#else
#define AT(number, set)
#endif

interface IShade { float4 shade(float2 uv); }

struct Material : IShade {
    Texture2D albedo;
    SamplerState wrap;
    float4 tint;
    float4 shade(float2 uv) { return albedo.Sample(wrap, uv) * tint; }
}

struct Draw { float4x4 model; float4 *extra; };

AT(0, 0) ConstantBuffer<float4x4> view;
AT(1, 0) Sampler2D combined;
AT(2, 0) [[vk::input_attachment_index(0)]] SubpassInput previous;
AT(3, 0) AppendStructuredBuffer<uint> visible;
AT(0, 1) ParameterBlock<Material> material;
AT(0, 2) Texture2D everything[];
[[vk::push_constant]] ConstantBuffer<Draw> draw;
[[vk::constant_id(3)]] const int index = 1;

float4 twice<S : IShade>(S shader, float2 uv) { return shader.shade(uv) + shader.shade(uv.yx); }

[shader("fragment")]
float4 main(float2 uv : TEXCOORD0) : SV_Target {
    visible.Append(index);
    float4 color = twice<Material>(material, uv) + combined.Sample(uv) + previous.SubpassLoad() + everything[index].Load(0);
    return mul(view, mul(draw.model, color)) + draw.extra[1];
}
