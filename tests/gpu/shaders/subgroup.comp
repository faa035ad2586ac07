#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 128) in;
layout(set = 0, binding = 64) buffer Result { uint result[]; };
void main() {
    uint sum = subgroupAdd(gl_LocalInvocationIndex);
    if (subgroupElect())
        atomicAdd(result[0], sum);
}
