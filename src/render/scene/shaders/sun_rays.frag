#version 460
// Whether the sun reaches each pixel.
#include "rays.glsl"
layout(location = 0) out vec4 result;

void main() {
    Surface surface;
    result = vec4(1);
    float most = reach * 100; // Well across the model.
    if (find_surface(ivec2(gl_FragCoord.xy), surface))
        result.r = float(cast_ray(surface, to_sun, most, gl_RayFlagsTerminateOnFirstHitEXT) == most);
}
