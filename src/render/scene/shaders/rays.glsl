// Casting rays from the surface under a pixel.
#extension GL_EXT_ray_query : require
#include "screen.glsl"
layout(set = 0, binding = 17) uniform accelerationStructureEXT world;

// The distance to a hit, or `most`.
float cast_ray(Surface from, vec3 direction, float most, uint flags) {
    // The step towards the camera clears the surface even at a silhouette, where the normal is a guess.
    float lift = max(least_lift, from.pixel_size * 0.25);
    vec3 start = camera + (from.position + (from.normal - normalize(from.position)) * lift);
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, gl_RayFlagsOpaqueEXT | flags, 255, start, 0, direction, most);
    while (rayQueryProceedEXT(query)) {
    }
    if (rayQueryGetIntersectionTypeEXT(query, true) == gl_RayQueryCommittedIntersectionNoneEXT)
        return most;
    return rayQueryGetIntersectionTEXT(query, true);
}
