// One ray and its answer for each thread. The structs are those of probes.h.
struct Ray { vec3 origin; uint flags; vec3 direction; uint ignore_mask; };
struct Hit { float distance; uint id, primitive, geometry; vec2 weights; uint front, tag; };
layout(set = 0, binding = 16) uniform accelerationStructureEXT world;
layout(set = 0, binding = 17) readonly buffer Rays { Ray rays[]; };
layout(set = 0, binding = 64) buffer Hits { Hit hits[]; };

// Where a ray enters the unit sphere, or a negative number.
float enter_sphere(vec3 origin, vec3 direction) {
    float a = dot(direction, direction), b = dot(origin, direction), square = b * b - a * (dot(origin, origin) - 1);
    return square < 0 ? -1 : (-b - sqrt(square)) / a;
}
