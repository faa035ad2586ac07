blend: translucent
parameters:
  tint: { type: float3, default: [0.5, 0.8, 0.75] }
outputs:
  base_color: tint
  roughness: 0.05
  opacity: lerp(0.25, 0.9, fresnel(3))
