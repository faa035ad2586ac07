#version 450
layout(set = 0, binding = 0) uniform View { vec4 unused; mat4 view; vec4 unused_too; };
layout(location = 0) in mat2 corners;
layout(location = 0) out Varyings { vec2 uv; };
void main() {
    uv = corners[1];
    gl_Position = view * vec4(corners[0], 0, 1);
}
