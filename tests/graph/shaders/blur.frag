#version 450
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 16) uniform utexture2D source;
layout(location = 0) out uint result;
uint at(int x) { return texelFetch(source, ivec2(clamp(x, 0, textureSize(source, 0).x - 1), 0), 0).x; }
void main() { result = at(int(gl_FragCoord.x) - 2) * 100 + at(int(gl_FragCoord.x) + 2); }
