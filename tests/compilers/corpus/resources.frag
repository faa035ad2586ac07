#version 460
// Every kind of resource. BOUND gives each a binding.
#extension GL_EXT_nonuniform_qualifier : require
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_ray_query : require
#ifdef BOUND
#define AT(number) layout(binding = number)
#else
#define AT(number)
#endif

layout(buffer_reference) buffer Extra { vec4 value; };
layout(push_constant) uniform Draw { Extra extra; int layer; };
layout(constant_id = 3) const int COUNT = 2;
AT(0) uniform Frame { mat4 view; layout(row_major) mat3x4 skin; vec4 tints[3]; };
AT(1) buffer Results { vec4 results[]; };
AT(2) uniform sampler2D combined;
AT(3) uniform sampler2DShadow depth;
AT(4) uniform textureCube sky;
AT(5) uniform sampler wrap;
AT(6) uniform samplerBuffer table;
AT(7) layout(rgba8) uniform image2D image;
AT(8) layout(r32ui) uniform uimageBuffer histogram;
AT(9) layout(input_attachment_index = 0) uniform subpassInput previous;
AT(10) uniform accelerationStructureEXT scene;
AT(11) uniform sampler2D everything[];

layout(location = 0) in vec3 uv;
layout(location = 0) out vec4 color;

void main() {
    rayQueryEXT query;
    rayQueryInitializeEXT(query, scene, 0, 255, uv, 0.01, vec3(0, 0, 1), 100);
    color = texture(combined, uv.xy) * texture(depth, uv) + texture(samplerCube(sky, wrap), uv) + texelFetch(table, 1);
    color += subpassLoad(previous) + texture(everything[nonuniformEXT(layer)], uv.xy) + extra.value + skin[1];
    for (int i = 0; i < COUNT && rayQueryProceedEXT(query); i++)
        results[i] = view * tints[i];
    imageStore(image, ivec2(gl_FragCoord.xy), color);
    imageAtomicAdd(histogram, 0, 1u);
}
