#version 450
// Writes one indirect draw for each object, with no instances if its box is outside the frustum.
layout(local_size_x = 64) in;
struct Object {
    vec4 center, extent;
    uvec4 draw; // The number of indices, the first, and the instance.
};
layout(set = 0, binding = 0) uniform Frustum { vec4 planes[4]; uint count; };
layout(set = 0, binding = 16) readonly buffer Objects { Object objects[]; };
layout(set = 0, binding = 64) writeonly buffer Draws { uint words[]; };

void main() {
    uint i = gl_GlobalInvocationID.x;
    if (i >= count)
        return;
    Object it = objects[i];
    bool seen = true;
    for (int side = 0; side < 4; side++)
        seen = seen && dot(planes[side], vec4(it.center.xyz, 1)) + dot(abs(planes[side].xyz), it.extent.xyz) >= 0;
    words[i * 5] = it.draw.x;
    words[i * 5 + 1] = uint(seen);
    words[i * 5 + 2] = it.draw.y;
    words[i * 5 + 3] = 0;
    words[i * 5 + 4] = it.draw.z;
}
