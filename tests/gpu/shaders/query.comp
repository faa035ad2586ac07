#version 460
#extension GL_EXT_ray_query : require
#include "probe.glsl"
void main() {
    Ray ray = rays[gl_GlobalInvocationID.x];
    rayQueryEXT query;
    rayQueryInitializeEXT(query, world, ray.flags, ~ray.ignore_mask & 255, ray.origin, 0, ray.direction, 100);
    while (rayQueryProceedEXT(query)) {
        if (rayQueryGetIntersectionTypeEXT(query, false) == gl_RayQueryCandidateIntersectionAABBEXT) {
            float t = enter_sphere(rayQueryGetIntersectionObjectRayOriginEXT(query, false),
                                   rayQueryGetIntersectionObjectRayDirectionEXT(query, false));
            if (t > 0)
                rayQueryGenerateIntersectionEXT(query, t);
        } else if (rayQueryGetIntersectionBarycentricsEXT(query, false).x < 0.5) {
            rayQueryConfirmIntersectionEXT(query);
        }
    }
    Hit hit = Hit(-1, 0, 0, 0, vec2(0), 0, 0);
    uint type = rayQueryGetIntersectionTypeEXT(query, true);
    if (type != gl_RayQueryCommittedIntersectionNoneEXT) {
        hit.distance = rayQueryGetIntersectionTEXT(query, true);
        hit.id = rayQueryGetIntersectionInstanceCustomIndexEXT(query, true);
        hit.primitive = rayQueryGetIntersectionPrimitiveIndexEXT(query, true);
        hit.geometry = rayQueryGetIntersectionGeometryIndexEXT(query, true);
    }
    if (type == gl_RayQueryCommittedIntersectionTriangleEXT) {
        hit.weights = rayQueryGetIntersectionBarycentricsEXT(query, true);
        hit.front = uint(rayQueryGetIntersectionFrontFaceEXT(query, true));
    }
    hits[gl_GlobalInvocationID.x] = hit;
}
