#version 450
#include "color.inc"

layout(local_size_x = TILE, local_size_y = TILE) in;
layout(binding = 0) uniform sampler2D source;
layout(binding = 1, rgba16f) uniform writeonly image2D result;

float weight_at(ivec2 offset) {
    return exp(-2.0 * dot(offset, offset) / (RADIUS * RADIUS));
}

void main() {
    ivec2 pixel = ivec2(gl_GlobalInvocationID.xy), last = textureSize(source, 0) - 1;
    vec4 sum = vec4(0.0);
    for (int y = -RADIUS; y <= RADIUS; y++)
        for (int x = -RADIUS; x <= RADIUS; x++)
            sum += weight_at(ivec2(x, y)) * vec4(texelFetch(source, clamp(pixel + ivec2(x, y), ivec2(0), last), 0).rgb, 1.0);
    vec3 color = sum.rgb / sum.a;
#if HDR
    color = TONE_MAP(color);
#ifdef DITHER
    color += ((pixel.x ^ pixel.y) & 1) / 255.0;
#endif
#endif
    imageStore(result, pixel, vec4(color, 1.0));
}
