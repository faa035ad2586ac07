two_sided: true
usage: [static, skinned, cloth]
parameters:
  outside: { type: float3, default: [0.08, 0.05, 0.35] }
  lining: { type: float3, default: [0.6, 0.45, 0.1] }
outputs:
  base_color: select(front_facing, outside, lining) * (1 + fresnel(2))
  roughness: 0.9
