#version 450
// One cell of the overlay's text for each instance.
layout(set = 0, binding = 0) uniform Grid { vec2 cell_size, margin; }; // In clip space.
layout(location = 0) in uvec4 cell; // Column and row; the glyph's dots, in two words; its colour.
layout(location = 0) out vec2 dots;
layout(location = 1) flat out uvec3 glyph;

void main() {
    vec2 corner = vec2(gl_VertexIndex & 1, gl_VertexIndex >> 1);
    vec2 at = (vec2(cell.x & 0xffff, cell.x >> 16) + corner) * cell_size + margin;
    gl_Position = vec4(at.x - 1, 1 - at.y, 0, 1);
    dots = corner * vec2(6, 11) - 1;
    glyph = cell.yzw;
}
