#version 450
layout(set = 1, binding = 16) uniform texture2D picture;
layout(set = 1, binding = 48) uniform sampler nearest;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 target;
void main() { target = texture(sampler2D(picture, nearest), uv); }
