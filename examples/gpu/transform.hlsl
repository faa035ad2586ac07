cbuffer Constants : register(b0, space0) {
    float4x4 transform;
    uint count;
    float3 offset;
};
StructuredBuffer<float4> points : register(t0, space0);
RWStructuredBuffer<float4> moved : register(u0, space0);

[numthreads(64, 1, 1)]
void main(uint3 id : SV_DispatchThreadID) {
    if (id.x < count)
        moved[id.x] = mul(transform, points[id.x]) + float4(offset, 0);
}
