#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 16) uniform texture2D picture;
layout(set = 0, binding = 64) buffer Result { float result; };
void main() { result = texelFetch(picture, ivec2(0), 0).r; }
