#version 460
// The same from depth alone: the horizons of slices through the view ray, integrated as in Jimenez and others,
// "Practical Real-Time Strategies for Accurate Indirect Occlusion" (2016).
#include "screen.glsl"
layout(location = 0) out float result;

const int SLICES = 2, STEPS = 6;

// The cosine-weighted sky between the view ray and a horizon, in a slice whose normal leans that way by `tilt`.
float arc(float horizon, float tilt) {
    return (cos(tilt) + 2 * horizon * sin(tilt) - cos(2 * horizon - tilt)) / 4;
}

// Walks outwards along half a slice. Each rise of the horizon hides some sky, which counts as a ray's hit there would.
float hidden_along(Surface surface, vec3 view, vec2 way, float jitter, float tilt) {
    ivec2 size = textureSize(depths, 0);
    float pixels = min(reach / surface.pixel_size, float(size.y));
    float highest = -sin(tilt), sky = arc(tilt + PI / 2, tilt), hidden = 0;
    for (int i = 0; i < STEPS; i++) {
        float part = (float(i) + jitter) / STEPS;
        ivec2 pixel = ivec2(floor(gl_FragCoord.xy + way * (1 + part * sqrt(part) * pixels)));
        float depth = depth_at(pixel);
        vec3 offset = position_of(pixel, depth) - surface.position;
        float distance = length(offset), cosine = min(dot(offset, view) / distance, 1);
        // Whole pixels stray from the slice, so a slanted plane would seem to shade itself.
        bool counts = depth < 1 && all(lessThan(uvec2(pixel), uvec2(size))) && distance < reach &&
                      dot(offset, surface.normal) > 0.05 * distance + least_lift;
        if (counts && cosine > highest) {
            float left = arc(acos(cosine), tilt);
            hidden += (sky - left) * falloff(distance);
            sky = left;
            highest = cosine;
        }
    }
    return hidden;
}

void main() {
    Surface surface;
    result = 1;
    if (!find_surface(ivec2(gl_FragCoord.xy), surface) || surface.is_sliver)
        return;
    uint number = tile_number(ivec2(gl_FragCoord.xy));
    vec3 view = -normalize(surface.position);
    float hidden = 0, whole = 0;
    for (int slice = 0; slice < SLICES; slice++) {
        float turn = (float(slice) + (float(number) + 0.5) / 16) * PI / SLICES;
        float jitter = fract(float(number * SLICES + slice) * 0.61803399);
        vec2 way = vec2(cos(turn), sin(turn));
        vec3 along = way.x * normalize(right) - way.y * normalize(up);
        along = normalize(along - dot(along, view) * view);
        vec2 normal = vec2(dot(surface.normal, along), max(dot(surface.normal, view), 1e-4));
        float tilt = atan(normal.x, normal.y);
        hidden += length(normal) * (hidden_along(surface, view, way, jitter, tilt) +
                                    hidden_along(surface, view, -way, jitter, -tilt));
        whole += length(normal) * (cos(tilt) + tilt * sin(tilt));
    }
    result = 1 - hidden / whole;
}
