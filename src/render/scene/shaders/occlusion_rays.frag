#version 460
// The open part of the hemisphere, by the cosine. A tile's 64 rays make one Fibonacci spiral.
#include "rays.glsl"
layout(location = 0) out float result;

const uint RAYS = 4;

void main() {
    Surface surface;
    result = 1;
    if (!find_surface(ivec2(gl_FragCoord.xy), surface) || surface.is_sliver)
        return;
    // Any axis would leave a seam where a normal meets it; this one is not that of a wall or a floor.
    vec3 z = surface.normal, x = normalize(cross(z, vec3(0.53, 0.31, 0.79))), y = cross(z, x);
    for (uint i = 0; i < RAYS; i++) {
        // Nineteen steps along the spiral are a quarter turn, so that one pixel looks all round too.
        float number = float(i * 16 + (tile_number(ivec2(gl_FragCoord.xy)) + i * 3) % 16);
        float area = (number + 0.5) / (RAYS * 16), turn = number * 2.39996323;
        vec3 direction = (x * cos(turn) + y * sin(turn)) * sqrt(area) + z * sqrt(1 - area);
        result -= falloff(cast_ray(surface, direction, reach, 0)) / RAYS;
    }
}
