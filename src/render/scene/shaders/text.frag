#version 450
// A glyph of 5 by 9 dots, on a dark ground.
layout(location = 0) in vec2 dots;
layout(location = 1) flat in uvec3 glyph;
layout(location = 0) out vec4 result;

void main() {
    ivec2 at = ivec2(floor(dots));
    int bit = clamp(at.y * 5 + at.x, 0, 63);
    bool is_ink = at.x >= 0 && at.y >= 0 && ((bit < 32 ? glyph.x : glyph.y) >> (bit & 31) & 1) != 0;
    result = is_ink ? vec4(unpackUnorm4x8(glyph.z).rgb, 1) : vec4(0, 0, 0, 0.96);
}
