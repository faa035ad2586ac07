struct Varyings {
    float4 position : SV_Position;
    float3 color : COLOR;
};

Varyings vertex_main(float2 position : POSITION, float3 color : COLOR) {
    Varyings result = {float4(position, 0, 1), color};
    return result;
}

float4 pixel_main(Varyings input) : SV_Target {
    return float4(input.color, 1);
}
