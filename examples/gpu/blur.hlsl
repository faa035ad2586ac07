Texture2D<float4> source : register(t0);

float4 vertex_main(uint corner : SV_VertexID) : SV_Position {
    return float4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, 0, 1);
}

float4 pixel_main(float4 position : SV_Position) : SV_Target {
    int width, height;
    source.GetDimensions(width, height);
    float4 sum = 0;
    for (int step = -1; step <= 1; step++)
        sum += source.Load(int3(clamp(int(position.x) + step, 0, width - 1), position.y, 0));
    return sum / 3;
}
