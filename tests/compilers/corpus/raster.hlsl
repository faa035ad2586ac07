// The stages of shader model 5.
struct Vertex { float4 position : SV_Position; float2 uv : TEXCOORD0; };
struct Factors { float edges[3] : SV_TessFactor; float inside : SV_InsideTessFactor; };

cbuffer Camera : register(b0) { float4x4 to_clip; };
RWStructuredBuffer<uint> totals : register(u1);
groupshared uint partial[64];

Vertex vs(float3 position : POSITION, uint id : SV_VertexID) {
    Vertex v;
    v.position = mul(to_clip, float4(position, 1));
    v.uv = id;
    return v;
}

Factors factors(InputPatch<Vertex, 3> patch) {
    Factors f;
    f.edges[0] = f.edges[1] = f.edges[2] = f.inside = patch[0].uv.x + 2;
    return f;
}

[domain("tri")] [partitioning("integer")] [outputtopology("triangle_cw")] [outputcontrolpoints(3)]
[patchconstantfunc("factors")]
Vertex hs(InputPatch<Vertex, 3> patch, uint id : SV_OutputControlPointID) { return patch[id]; }

[domain("tri")]
Vertex ds(Factors f, float3 at : SV_DomainLocation, const OutputPatch<Vertex, 3> patch) {
    Vertex v;
    v.position = patch[0].position * at.x + patch[1].position * at.y + patch[2].position * at.z;
    v.uv = at.xy;
    return v;
}

[maxvertexcount(3)]
void gs(triangle Vertex corners[3], inout TriangleStream<Vertex> stream) {
    for (int i = 0; i < 3; i++)
        stream.Append(corners[2 - i]);
}

float4 ps(Vertex v, bool front : SV_IsFrontFace) : SV_Target {
    clip(v.uv.x - 0.5);
    return front ? float4(ddx(v.uv), 0, 1) : v.position;
}

[numthreads(64, 1, 1)]
void cs(uint id : SV_GroupIndex) {
    partial[id] = totals[id];
    GroupMemoryBarrierWithGroupSync();
    InterlockedAdd(totals[64], partial[63 - id]);
}
