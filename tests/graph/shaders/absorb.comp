#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 16) uniform utexture2D source;
layout(set = 0, binding = 64) buffer Result { uint result; };
void main() { result = result * 31 + texelFetch(source, ivec2(0), 0).x; }
