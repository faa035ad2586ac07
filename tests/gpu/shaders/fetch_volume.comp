#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 16) uniform texture3D picture;
layout(set = 0, binding = 64) buffer Result { float result; };
void main() { result = texelFetch(picture, ivec3(0), 0).r; }
