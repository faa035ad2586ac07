#version 460
#extension GL_EXT_ray_tracing : require
#include "probe.glsl"
layout(shaderRecordEXT) buffer Record { uint tag; };
layout(location = 0) rayPayloadInEXT Hit hit;
layout(location = 0) callableDataEXT uint number;
void main() {
    number = tag & 0xFFFF;
    executeCallableEXT(tag >> 16 << 24, 0);
    hit.tag = number;
}
