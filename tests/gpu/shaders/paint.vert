#version 450
layout(set = 0, binding = 0) uniform Paint { vec4 color; float depth; };
layout(location = 0) in vec2 position;
layout(location = 1) in vec2 shift;
void main() { gl_Position = vec4(position + shift, depth, 1); }
