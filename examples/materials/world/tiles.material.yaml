parameters:
  light: { type: float3, default: 0.55 }
  dark: { type: float3, default: 0.2 }
  count: { type: float, default: 12 }
functions:
  checker: functions/checker
outputs:
  base_color: lerp(dark, light, checker(uv0 * count))
  roughness: remap(noise(uv0 * count * 3), float2(0, 1), float2(0.4, 0.6))
