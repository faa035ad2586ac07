#include "../bindings.hlsli"

float4 main(Varyings varyings) : SV_Target0 {
    MaterialOutputs material = evaluate_material(with_pixel(unpack_varyings(varyings), varyings.position, true));
    return float4(material.emissive, material.opacity);
}
