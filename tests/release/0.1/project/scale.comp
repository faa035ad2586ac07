#version 450
#include "limit.glsl"
layout(local_size_x = GROUP) in;
layout(binding = 64) buffer Values { float values[]; };

void main() {
    float value = values[gl_GlobalInvocationID.x] * FACTOR;
#ifdef CLAMP
    value = min(value, LIMIT);
#endif
    values[gl_GlobalInvocationID.x] = value;
}
