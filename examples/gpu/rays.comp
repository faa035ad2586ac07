#version 460
// Ray N starts at x = 2N and goes along z. A miss gives -1.
#extension GL_EXT_ray_query : require
layout(set = 0, binding = 16) uniform accelerationStructureEXT world;
layout(set = 0, binding = 64) writeonly buffer Distances { float distances[]; };

void main() {
    uint n = gl_GlobalInvocationID.x;
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, gl_RayFlagsOpaqueEXT, 255, vec3(2 * n, 0, 0), 0, vec3(0, 0, 1), 100);
    while (rayQueryProceedEXT(query)) {
    }
    bool hits = rayQueryGetIntersectionTypeEXT(query, true) != gl_RayQueryCommittedIntersectionNoneEXT;
    distances[n] = hits ? rayQueryGetIntersectionTEXT(query, true) : -1;
}
