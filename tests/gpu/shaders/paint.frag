#version 450
layout(set = 0, binding = 0) uniform Paint { vec4 color; float depth; };
layout(location = 0) out vec4 target;
void main() { target = color; }
