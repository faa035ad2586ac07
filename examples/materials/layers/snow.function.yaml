inputs: { uv: float2 }
outputs:
  color: float3(0.9, 0.92, 0.96) - 0.08 * noise(uv * 200)
  roughness: 0.35
