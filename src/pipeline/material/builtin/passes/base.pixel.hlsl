// Axes are tested with `if`, never `#if`, so that a project can make any of them a constant or a uniform.
#include "../bindings.hlsli"

cbuffer BasePass : register(b0, space1) {
    float4 sun_direction; // Towards the sun; w is the number of cascades.
    float4 sun_color;
    float4 sky_color;     // Scales `sky`; w is its last mip.
    float4 ambient_color; // From all sides, always; w is the exposure without HDR.
    float4 volume_scale;  // From the world to `indirect_volume`.
    float4 volume_offset;
};

#if MATERIAL_LIT
#include "lighting.hlsli"
#endif

float3 to_display(float3 color) {
    color *= ambient_color.w;
    color = saturate(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14));
    return lerp(12.92 * color, 1.055 * pow(color, 1.0 / 2.4) - 0.055, step(0.0031308, color));
}

float4 main(Varyings varyings, bool is_front : SV_IsFrontFace) : SV_Target0 {
    MaterialInputs inputs = with_pixel(unpack_varyings(varyings), varyings.position, is_front);
    MaterialOutputs material = evaluate_material(inputs);
#if MATERIAL_MASKED
    clip(material.opacity_mask - 0.5);
#endif
#if MATERIAL_LIT
    float3 color = shade(inputs, material) + material.emissive;
#else
    float3 color = material.base_color + material.emissive;
#endif
    if (HDR == 0)
        color = to_display(color);
    return float4(color, saturate(material.opacity));
}
