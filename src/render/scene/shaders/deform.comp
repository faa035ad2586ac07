#version 450
// A mesh's positions after morphing and skinning, as the built-in factories have them, for its structure.
layout(local_size_x = 64) in;
struct Vertex {
    float position[3], normal[3], tangent[4], uv0[2], uv1[2], color[4], weights[4];
    uint joints[4];
};
struct Delta {
    vec4 position, normal, tangent;
};
layout(set = 0, binding = 0) uniform Mesh { uint vertex_count, target_count, joint_count; };
layout(set = 0, binding = 16) readonly buffer Vertices { Vertex vertices[]; };
layout(set = 0, binding = 17) readonly buffer Joints { mat4 joints[]; };
layout(set = 0, binding = 18) readonly buffer Deltas { Delta deltas[]; };
layout(set = 0, binding = 19) readonly buffer Weights { float weights[]; };
layout(set = 0, binding = 64) writeonly buffer Positions { vec4 positions[]; };

void main() {
    uint id = gl_GlobalInvocationID.x;
    if (id >= vertex_count)
        return;
    vec4 position = vec4(vertices[id].position[0], vertices[id].position[1], vertices[id].position[2], 1);
    for (uint i = 0; i < target_count; i++)
        position.xyz += weights[i] * deltas[i * vertex_count + id].position.xyz;
    vec4 skinned = vec4(0);
    for (int i = 0; joint_count > 0 && i < 4; i++)
        skinned += vertices[id].weights[i] * (joints[vertices[id].joints[i]] * position);
    positions[id] = joint_count > 0 ? skinned : position;
}
