#version 450
layout(set = 0, binding = 0) uniform First { uint first; };
layout(set = 1, binding = 0) uniform Second { uint second; };
layout(set = 5, binding = 64) buffer Result { uint result[]; };
void main() { result[0] = first * 1000 + second; }
