// The base pass's lights: glTF's metallic-roughness model, with a clear coat.
// Helpers start with kiln_, since a material's own includes share the file with them.

struct LocalLight {
    float4 position;  // w is 1 / range.
    float4 color;     // Intensity at distance 1; w is its first shadow layer, or negative for none.
    float4 direction; // Of a spot light.
    float4 cone;      // The falloff is saturate(cosine * x + y) squared. z is 1 for a point light.
};

struct ShadowView {
    float4 x, y, z, w; // The columns of world_to_clip.
    float4 bias; // Along the normal in world units, in depth, and the size of a texel in uv.
};

StructuredBuffer<LocalLight> lights : register(t0, space1);
StructuredBuffer<ShadowView> shadow_views : register(t1, space1);
Texture2DArray<float> shadow_maps : register(t2, space1);
TextureCube<float4> sky : register(t3, space1);
Texture2D<float4> lightmap : register(t4, space1);
Texture3D<float4> indirect_volume : register(t5, space1);
Texture2D<float2> screen_light : register(t6, space1);
SamplerState linear_sampler : register(s0, space1);
SamplerComparisonState shadow_sampler : register(s1, space1);

#define KILN_PI 3.14159265

// The point being shaded. As a struct passed around, it would take the optimiser a tenth longer.
static float3 surface_normal, surface_view, surface_diffuse, surface_f0, surface_coat_normal;
static float surface_roughness, surface_coat, surface_coat_roughness;

float kiln_schlick(float cosine) {
    float x = 1.0 - cosine;
    return x * x * x * x * x;
}

// GGX with height-correlated Smith visibility, times the cosine.
float kiln_specular_lobe(float3 normal, float3 view, float3 light, float3 halfway, float roughness) {
    float a2 = roughness * roughness * roughness * roughness;
    float nl = saturate(dot(normal, light));
    float nv = max(dot(normal, view), 0.0001);
    float nh = saturate(dot(normal, halfway));
    float d = nh * nh * (a2 - 1.0) + 1.0;
    float masking = nl * sqrt(nv * nv * (1.0 - a2) + a2) + nv * sqrt(nl * nl * (1.0 - a2) + a2);
    return nl * 0.5 * a2 / (KILN_PI * d * d * masking);
}

float kiln_coat_fresnel() {
    return surface_coat * lerp(0.04, 1.0, kiln_schlick(saturate(dot(surface_coat_normal, surface_view))));
}

float3 kiln_reflected(float3 light) {
    float3 halfway = (surface_view + light) * rsqrt(max(dot(surface_view + light, surface_view + light), 1e-8));
    float edge = kiln_schlick(saturate(dot(surface_view, halfway)));
    float3 color = surface_diffuse * (0.96 * (1.0 - edge) * saturate(dot(surface_normal, light)) / KILN_PI) +
                   (surface_f0 + (1.0 - surface_f0) * edge) * kiln_specular_lobe(surface_normal, surface_view, light, halfway, surface_roughness);
#if MATERIAL_HAS_CLEAR_COAT
    color += (kiln_specular_lobe(surface_coat_normal, surface_view, light, halfway, surface_coat_roughness) - color) * kiln_coat_fresnel();
#endif
    return color;
}

// uv and depth in a layer of the shadow maps.
float3 kiln_shadow_place(uint layer, float3 position) {
    float4 place = shadow_views[layer].x * position.x + shadow_views[layer].y * position.y +
                   shadow_views[layer].z * position.z + shadow_views[layer].w;
    return place.xyz / place.w * float3(0.5, -0.5, 1.0) + float3(0.5, 0.5, 0.0);
}

float kiln_shadow_test(uint layer, float3 place) {
    float4 bias = shadow_views[layer].bias;
    float sum = 0.0;
    for (uint i = 0u; i < 4u; i++) {
        float2 uv = place.xy + (float2(i & 1u, i >> 1u) - 0.5) * bias.z;
        sum += shadow_maps.SampleCmpLevelZero(shadow_sampler, float3(uv, layer), place.z - bias.y);
    }
    return sum * 0.25;
}

float kiln_sun_shadow(float3 position, float3 normal) {
    uint count = uint(sun_direction.w);
    uint layer = 0u;
    float3 place = float3(0.0, 0.0, 0.0);
    for (; layer < count; layer++) {
        place = kiln_shadow_place(layer, position + normal * shadow_views[layer].bias.x);
        if (max(abs(place.x - 0.5), abs(place.y - 0.5)) < 0.5 - shadow_views[layer].bias.z && place.z <= 1.0)
            break;
    }
    float lit = 1.0;
    if (layer < count)
        lit = kiln_shadow_test(layer, place);
    return lit;
}

float kiln_local_shadow(uint layer, float4 light, bool is_point, float3 position, float3 normal) {
    position += normal * shadow_views[layer].bias.x;
    float3 away = position - light.xyz;
    float3 size = abs(away);
    uint axis = size.x >= max(size.y, size.z) ? 0u : (size.y >= size.z ? 1u : 2u);
    if (is_point)
        layer += 2u * axis + (away[axis] < 0.0 ? 1u : 0u);
    float3 place = kiln_shadow_place(layer, position);
    if (is_point)
        place.z = length(away) * light.w;
    return kiln_shadow_test(layer, place);
}

float3 kiln_local_light(uint index, float3 position, float3 normal) {
    LocalLight light = lights[index];
    float3 towards = light.position.xyz - position;
    float squared = max(dot(towards, towards), 0.0001);
    float reach = squared * light.position.w * light.position.w;
    towards *= rsqrt(squared);
    float cone = saturate(dot(-towards, light.direction.xyz) * light.cone.x + light.cone.y);
    float amount = saturate(1.0 - reach * reach) * cone * cone / squared;
    if (SHADOWS != 0) {
        if (light.color.w >= 0.0)
            amount *= kiln_local_shadow(uint(light.color.w), light.position, light.cone.z != 0.0, position, normal);
    }
    return kiln_reflected(towards) * light.color.rgb * amount;
}

float3 kiln_surroundings(float3 direction, float roughness) {
    float3 color = ambient_color.rgb;
    if (SKY_LIGHT != 0)
        color += sky_color.rgb * sky.SampleLevel(linear_sampler, direction, roughness * sky_color.w).rgb;
    return color;
}

// Karis's fit of the specular lobe's integral.
float3 kiln_specular_albedo(float3 f0, float roughness, float cosine) {
    float4 r = roughness * float4(-1.0, -0.0275, -0.572, 0.022) + float4(1.0, 0.0425, 1.04, -0.04);
    float2 ab = float2(-1.04, 1.04) * (min(r.x * r.x, exp2(-9.28 * cosine)) * r.x + r.y) + r.zw;
    return f0 * ab.x + ab.y;
}

float3 kiln_from_tangent_space(float3 n, float4 tangent, float3 v) {
    float3 t = normalize(tangent.xyz - n * dot(n, tangent.xyz));
    return normalize(v.x * t + v.y * tangent.w * cross(n, t) + v.z * n);
}

float3 shade(MaterialInputs inputs, MaterialOutputs material) {
    surface_normal = inputs.world_normal;
    surface_coat_normal = inputs.world_normal;
#if MATERIAL_HAS_NORMAL
    surface_normal = kiln_from_tangent_space(inputs.world_normal, inputs.world_tangent, material.normal);
#endif
#if MATERIAL_HAS_CLEAR_COAT_NORMAL
    surface_coat_normal = kiln_from_tangent_space(inputs.world_normal, inputs.world_tangent, material.clear_coat_normal);
#endif
    surface_view = normalize(inputs.camera_position - inputs.world_position);
    surface_diffuse = saturate(material.base_color) * (1.0 - saturate(material.metallic));
    surface_f0 = lerp(float3(0.04, 0.04, 0.04), saturate(material.base_color), saturate(material.metallic));
    surface_roughness = clamp(material.roughness, 0.045, 1.0);
    surface_coat = saturate(material.clear_coat);
    surface_coat_roughness = clamp(material.clear_coat_roughness, 0.045, 1.0);

    float4 baked = float4(0.0, 0.0, 0.0, 1.0);
    if (INDIRECT == INDIRECT_LIGHTMAP)
        baked = lightmap.Sample(linear_sampler, inputs.uv1 * draw_lightmap.xy + draw_lightmap.zw);
    if (INDIRECT == INDIRECT_VOLUME) {
        float3 place = inputs.world_position * volume_scale.xyz + volume_offset.xyz;
        baked.rgb = indirect_volume.SampleLevel(linear_sampler, place, 0).rgb;
    }
    float3 color = surface_diffuse * (baked.rgb + kiln_surroundings(surface_normal, 1.0)) +
                   kiln_specular_albedo(surface_f0, surface_roughness, saturate(dot(surface_normal, surface_view))) *
                       kiln_surroundings(reflect(-surface_view, surface_normal), surface_roughness);
#if MATERIAL_HAS_CLEAR_COAT
    color += (kiln_surroundings(reflect(-surface_view, surface_coat_normal), surface_coat_roughness) - color) * kiln_coat_fresnel();
#endif
    float2 reaching = float2(1.0, 1.0);
    if (SHADOWS != 0)
        reaching = screen_light.SampleLevel(linear_sampler, inputs.screen_uv, 0);
    color *= saturate(material.occlusion) * reaching.y;

    float sun = 1.0;
    if (SUN == SUN_STATIC)
        sun = baked.a;
    else if (SHADOWS != 0)
        sun = kiln_sun_shadow(inputs.world_position, inputs.world_normal) * reaching.x;
    color += kiln_reflected(sun_direction.xyz) * sun_color.rgb * sun;
    if (LIGHTS > 0) {
        int i = 0; // slangc warns of a `for` that never runs.
        do {
            color += kiln_local_light(draw_lights[i], inputs.world_position, inputs.world_normal);
        } while (++i < LIGHTS);
    }
    return color;
}
