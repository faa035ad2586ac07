usage: [skinned, morph, skinned_morph]
parameters:
  tone: { type: float3, default: [0.62, 0.38, 0.28] }
  albedo: { type: texture2d, srgb: true }
outputs:
  base_color: sample(albedo, uv0).rgb * tone
  roughness: 0.55
