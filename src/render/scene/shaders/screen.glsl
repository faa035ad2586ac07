// The surface under each pixel, from the depth pre-pass. Positions are along the world's axes, from the camera.
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 0) uniform Screen {
    vec3 camera; float near;
    vec3 forward; float far;
    vec3 right; float reach;  // To the picture's edge, one unit forward; how far occluders count.
    vec3 up; float least_lift; // Likewise; of a ray's start off its surface.
    vec3 to_sun;
};
layout(set = 0, binding = 16) uniform texture2D depths;

const float PI = 3.14159265;

float depth_at(ivec2 pixel) {
    return texelFetch(depths, clamp(pixel, ivec2(0), textureSize(depths, 0) - 1), 0).x;
}

vec3 position_of(ivec2 pixel, float depth) {
    vec2 clip = (vec2(pixel) + 0.5) / vec2(textureSize(depths, 0)) * 2 - 1;
    return (forward + clip.x * right - clip.y * up) * (near / (1 - depth * (1 - near / far)));
}

// Depth is linear across a plane, so a side whose two pixels predict this one is on the same triangle. In something
// thin neither does, and the nearer wins.
float mismatch(ivec2 pixel, ivec2 way, float depth) {
    float next = depth_at(pixel + way);
    if (next == 1 || any(greaterThanEqual(uvec2(pixel + way), uvec2(textureSize(depths, 0)))))
        return 9;
    return abs(2 * next - depth_at(pixel + 2 * way) - depth) + abs(next - depth) / 16;
}

// Zero if there is nothing on either side.
vec3 tangent_along(ivec2 pixel, ivec2 way, float depth) {
    float before = mismatch(pixel, -way, depth), after = mismatch(pixel, way, depth);
    int side = before < after ? -1 : 1;
    vec3 step = position_of(pixel + side * way, depth_at(pixel + side * way)) - position_of(pixel, depth);
    return min(before, after) < 9 ? step * float(side) : vec3(0);
}

struct Surface {
    vec3 position, normal;
    float pixel_size;
    bool is_sliver; // It is too thin to have a normal, so it faces the camera.
};

// False for the background.
bool find_surface(ivec2 pixel, out Surface surface) {
    float depth = depth_at(pixel);
    surface.position = position_of(pixel, depth);
    surface.pixel_size = dot(surface.position, forward) * length(up) * 2 / float(textureSize(depths, 0).y);
    // Scaled, so that the product neither overflows nor vanishes in a model of any size.
    vec3 normal = cross(tangent_along(pixel, ivec2(0, 1), depth) / surface.pixel_size,
                        tangent_along(pixel, ivec2(1, 0), depth) / surface.pixel_size);
    surface.is_sliver = normal == vec3(0);
    surface.normal = surface.is_sliver ? -forward : normalize(normal);
    return depth < 1;
}

// Each pixel of a 4 by 4 tile gets its own number, and occlusion_blur.frag averages one tile.
uint tile_number(ivec2 pixel) {
    const uint bayer[16] = {0, 8, 2, 10, 12, 4, 14, 6, 3, 11, 1, 9, 15, 7, 13, 5};
    return bayer[(pixel.y & 3) * 4 + (pixel.x & 3)];
}

// How much an occluder at this distance counts.
float falloff(float distance) {
    float part = distance / reach;
    return max(1 - part * part, 0);
}
