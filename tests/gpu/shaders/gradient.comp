#version 450
layout(set = 0, binding = 64, rgba8) uniform writeonly image2D picture;
void main() { imageStore(picture, ivec2(gl_WorkGroupID.xy), vec4(vec2(gl_WorkGroupID.xy) / 255, 0, 1)); }
