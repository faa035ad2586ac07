#version 450
// One step down or up the bloom's mips: a tent filter of what is brighter than the threshold.
layout(set = 0, binding = 0) uniform Step { float threshold; };
layout(set = 0, binding = 16) uniform texture2D source;
layout(set = 0, binding = 48) uniform sampler smooth_sampler;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    vec2 texel = 1.0 / vec2(textureSize(sampler2D(source, smooth_sampler), 0));
    vec3 sum = vec3(0);
    for (int i = 0; i < 4; i++) {
        vec3 color = textureLod(sampler2D(source, smooth_sampler), uv + (vec2(i & 1, i >> 1) * 2 - 1) * texel, 0).rgb;
        sum += clamp(color - threshold, 0, 32);
    }
    result = vec4(sum / 4, 1);
}
