// Value noise from 0 to 1. The hash uses integers alone, so that every GPU draws the same pattern.
#ifndef KILN_NOISE_HLSLI
#define KILN_NOISE_HLSLI

float4 kiln_noise_corners(uint4 h) {
    h = (h ^ (h >> 16u)) * 0x7feb352du;
    h = (h ^ (h >> 15u)) * 0x2c1b3c6du;
    return float4(h >> 8u) / 16777215.0;
}

float kiln_noise(float3 p) {
    float3 cell = floor(p);
    float3 f = p - cell;
    f = f * f * (3.0 - 2.0 * f);
    uint3 i = asuint(int3(cell));
    uint4 xy = (i.x + uint4(0u, 1u, 0u, 1u)) * 73856093u + (i.y + uint4(0u, 0u, 1u, 1u)) * 19349663u;
    float4 plane = lerp(kiln_noise_corners(xy + i.z * 83492791u), kiln_noise_corners(xy + (i.z + 1u) * 83492791u), f.z);
    float2 edge = lerp(plane.xy, plane.zw, f.y);
    return lerp(edge.x, edge.y, f.x);
}

float kiln_fractal_noise(float3 p, float octaves) {
    float sum = 0.0;
    float total = 0.0;
    float weight = 1.0;
    for (int i = 0; i < int(clamp(octaves, 1.0, 16.0)); i++) {
        sum += weight * kiln_noise(p / weight);
        total += weight;
        weight *= 0.5;
    }
    return sum / total;
}

#endif
