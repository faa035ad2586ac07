#version 450
layout(constant_id = 7) const uint factor = 2;
layout(set = 0, binding = 0) uniform Constants { uint addend; };
layout(set = 0, binding = 16) readonly buffer Source { uint source[]; };
layout(set = 0, binding = 64) buffer Result { uint result[]; };
void main() { result[gl_WorkGroupID.x] = source[gl_WorkGroupID.x] * factor + addend; }
