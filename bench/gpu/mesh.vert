#version 450
layout(set = 3, binding = 0) uniform Draw { mat4 transform; };
layout(location = 0) in vec3 position;
void main() { gl_Position = transform * vec4(position, 1); }
