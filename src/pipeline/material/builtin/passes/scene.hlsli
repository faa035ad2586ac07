// What scene_color() and scene_depth() read in a post-process material.
Texture2D<float4> scene_color_texture : register(t0, space1);
Texture2D<float> scene_depth_texture : register(t1, space1);
SamplerState scene_color_sampler : register(s0, space1);
SamplerState scene_depth_sampler : register(s1, space1);

float4 scene_color(float2 uv) {
    return scene_color_texture.SampleLevel(scene_color_sampler, uv, 0);
}

float scene_depth(float2 uv) {
    return scene_depth_texture.SampleLevel(scene_depth_sampler, uv, 0);
}
