#version 450
layout(binding = 0) buffer Data { int data; };
void main() { data = KIND + 100; }
