#version 450
// As scale.comp, but it gives what the workgroup's memory held, and leaves something there for the next.
layout(local_size_x = 2) in;
layout(set = 0, binding = 16) readonly buffer Source { uint source[]; };
layout(set = 0, binding = 64) buffer Result { uint result[]; };
shared uint left[64];
void main() {
    uint found = atomicExchange(left[source[0] + gl_LocalInvocationID.x], 77u);
    if (gl_LocalInvocationID.x == 0)
        result[gl_WorkGroupID.x] = found;
}
