#version 460
#extension GL_EXT_ray_tracing : require
#include "probe.glsl"
layout(shaderRecordEXT) buffer Record { uint tag; };
layout(location = 0) rayPayloadInEXT Hit hit;
hitAttributeEXT vec2 weights;
void main() {
    hit = Hit(gl_HitTEXT, gl_InstanceCustomIndexEXT, gl_PrimitiveID, gl_GeometryIndexEXT, weights,
              uint(gl_HitKindEXT == gl_HitKindFrontFacingTriangleEXT), tag);
}
