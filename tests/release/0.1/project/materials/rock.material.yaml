usage: [static]
parameters:
  tint: { type: float3, default: [0.5, 0.25, 0.125] }
  albedo: { type: texture2d }
  mossy: { type: switch, default: false }
nodes:
  stone: sample(albedo, uv0).rgb * tint
outputs:
  base_color: static_switch(mossy, stone.grb, stone)
  roughness: 0.8
