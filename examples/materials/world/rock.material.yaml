usage: [static, instanced]
parameters:
  tint: { type: float3, default: [0.42, 0.4, 0.38] }
  albedo: { type: texture2d, srgb: true }
  bumps: { type: texture2d, fallback: normal }
  mossy: { type: switch, default: false }
nodes:
  grain: fractal_noise(world_position * 5)
  stone: sample(albedo, uv0 * 4).rgb * tint * (0.5 + grain)
  moss: lerp(stone, float3(0.08, 0.25, 0.04), smoothstep(0.7, 1, world_normal.y + grain * 0.6))
outputs:
  base_color: static_switch(mossy, moss, stone)
  normal: normal_map(bumps, uv0 * 4)
  roughness: 0.8
