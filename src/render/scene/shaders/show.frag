#version 450
// Shows what a pass wrote, stretched over the picture.
#extension GL_EXT_samplerless_texture_functions : require
layout(set = 0, binding = 0) uniform Show { float is_grey, near_over_far; };
layout(set = 0, binding = 16) uniform texture2D source;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 result;

void main() {
    // The quarter keeps a strip's first pixel from reading the strip beside it.
    ivec2 size = textureSize(source, 0);
    vec3 color = texelFetch(source, min(ivec2(uv * vec2(size) + 0.25), size - 1), 0).rgb;
    // Depth becomes distance, from black at the near plane to white at the far one.
    float grey = color.r * near_over_far / (1 - color.r * (1 - near_over_far));
    result = vec4(is_grey != 0 ? vec3(pow(grey, 2.2)) : color, 1);
}
