#version 460
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Word { uint value; };
layout(set = 0, binding = 0) uniform Constants { Word word; };
void main() { word.value = 1; }
