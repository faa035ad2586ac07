#version 460
// The mean of one tile of occlusion, less the pixels that lie off this one's plane.
#include "screen.glsl"
layout(set = 0, binding = 17) uniform texture2D occlusion;
layout(location = 0) out vec4 result;

void main() {
    Surface surface;
    result = vec4(1);
    if (!find_surface(ivec2(gl_FragCoord.xy), surface))
        return;
    float sum = 0, total = 0;
    for (int i = 0; i < 25; i++) {
        // To be centred, it takes half of each of two pixels that are a tile apart.
        ivec2 away = ivec2(i % 5, i / 5) - 2;
        vec2 share = 1 - vec2(abs(away) / 2) / 2;
        ivec2 pixel = clamp(ivec2(gl_FragCoord.xy) + away, ivec2(0), textureSize(depths, 0) - 1);
        float depth = depth_at(pixel);
        float off = abs(dot(position_of(pixel, depth) - surface.position, surface.normal)) / surface.pixel_size;
        float weight = depth < 1 ? clamp(2 - off, 0, 1) * share.x * share.y : 0;
        sum += weight * texelFetch(occlusion, pixel, 0).x;
        total += weight;
    }
    result.g = total > 0 ? sum / total : 1;
}
