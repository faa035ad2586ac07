struct Payload { uint first; };
struct Vertex { float4 position : SV_Position; };

groupshared Payload payload;

[numthreads(1, 1, 1)]
void as(uint group : SV_GroupID) {
    payload.first = group;
    DispatchMesh(2, 1, 1, payload);
}

[numthreads(3, 1, 1)] [outputtopology("triangle")]
void ms(uint id : SV_GroupIndex, out vertices Vertex corners[3], out indices uint3 triangles[1]) {
    SetMeshOutputCounts(3, 1);
    corners[id].position = float4(id, id * id, 0, 1);
    triangles[0] = uint3(0, 1, 2);
}
