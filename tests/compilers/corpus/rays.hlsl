struct Payload { float4 color; };
struct Attributes { float2 at; };

RaytracingAccelerationStructure scene : register(t0);
RWTexture2D<float4> image : register(u1);

[shader("raygeneration")] void rgen() {
    RayDesc ray = {float3(0, 0, 0), 0.01, float3(0, 0, 1), 100};
    Payload payload = {float4(0, 0, 0, 0)};
    TraceRay(scene, 0, 255, 0, 1, 0, ray, payload);
    CallShader(0, payload);
    image[DispatchRaysIndex().xy] = payload.color;
}

[shader("intersection")] void rsect() {
    Attributes attributes = {float2(0.5, 0.5)};
    ReportHit(1, 0, attributes);
}

[shader("anyhit")] void rahit(inout Payload payload, Attributes attributes) {
    if (attributes.at.x > 0.5)
        IgnoreHit();
}

[shader("closesthit")] void rchit(inout Payload payload, Attributes attributes) { payload.color = attributes.at.xyxy; }
[shader("miss")] void rmiss(inout Payload payload) { payload.color = 1; }
[shader("callable")] void rcall(inout Payload payload) { payload.color *= 2; }
