inputs: { uv: float2 }
parameters:
  tint: { type: float3, default: [0.62, 0.5, 0.3] }
outputs:
  color: tint * (0.9 + 0.1 * sin(uv.x * 90 + 6 * noise(uv * 8)))
  roughness: 0.7
