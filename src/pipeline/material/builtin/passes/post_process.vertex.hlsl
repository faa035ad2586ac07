Varyings main(uint id : SV_VertexID) {
    MaterialInputs inputs = (MaterialInputs)0;
    inputs.uv0 = float2(id == 1u ? 2.0 : 0.0, id == 2u ? 2.0 : 0.0);
    return pack_varyings(inputs, float4(inputs.uv0.x * 2.0 - 1.0, 1.0 - inputs.uv0.y * 2.0, 0.0, 1.0));
}
