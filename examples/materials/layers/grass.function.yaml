inputs: { uv: float2 }
parameters:
  tint: { type: float3, default: [0.12, 0.28, 0.05] }
outputs:
  color: tint * (0.6 + 0.8 * fractal_noise(uv * 40))
  roughness: 0.9
