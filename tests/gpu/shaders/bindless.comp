#version 450
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_samplerless_texture_functions : require
layout(local_size_x = 2) in;
layout(set = 0, binding = 16) uniform texture2D pictures[];
layout(set = 0, binding = 64) buffer Result { float result[]; };
void main() {
    uint i = gl_LocalInvocationIndex;
    result[i] = texelFetch(pictures[nonuniformEXT(3 + i * 90)], ivec2(0), 0).r;
}
