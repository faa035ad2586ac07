blend: masked
two_sided: true
usage: [static, instanced]
parameters:
  color: { type: float3, default: [0.1, 0.35, 0.06] }
  sway: { type: float, default: 0.05 }
functions:
  wind: functions/wind
nodes:
  cell: frac(uv0 * 8) - 0.5
outputs:
  base_color: color * (0.7 + 0.6 * noise(uv0 * 8))
  opacity_mask: length(cell * float2(1.5, 1)) < 0.48
  world_position_offset: wind(sway)
  roughness: 0.6
