#version 450
// Depth as a colour, because only colours travel between devices in strips.
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 16) uniform texture2D depth;
layout(location = 0) out float result;

void main() {
    result = texelFetch(depth, ivec2(gl_FragCoord.xy), 0).x;
}
