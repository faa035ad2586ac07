#version 450
layout(set = 0, binding = 0) uniform Constants { uint addend; };
layout(set = 0, binding = 16) readonly buffer Source { uint source; };
layout(set = 0, binding = 64, r32ui) uniform writeonly uimage2D result;
void main() { imageStore(result, ivec2(0), uvec4(source + addend)); }
