#version 450
layout(set = 0, binding = 16) uniform textureCube cube;
layout(set = 0, binding = 17) uniform texture2DArray layers;
layout(set = 0, binding = 18) uniform texture3D volume;
layout(set = 0, binding = 48) uniform sampler nearest;
layout(set = 0, binding = 64) buffer Result { float result[]; };
void main() {
    result[0] = textureLod(samplerCube(cube, nearest), vec3(0, -1, 0), 0).r;
    result[1] = textureLod(sampler2DArray(layers, nearest), vec3(0.5, 0.5, 1), 0).r;
    result[2] = textureLod(sampler3D(volume, nearest), vec3(0.5, 0.5, 0.9), 0).r;
}
