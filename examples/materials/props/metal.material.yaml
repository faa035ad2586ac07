usage: [static, instanced]
parameters:
  color: { type: float3, default: [0.91, 0.92, 0.92] }
  roughness: { type: float2, default: [0.2, 0.35], description: Where the wear map is 0 and where it is 1. }
  wear: { type: texture2d }
  wear_channel: { type: channel_mask, default: r }
outputs:
  base_color: color
  metallic: 1
  roughness: lerp(roughness.x, roughness.y, channel(wear_channel, sample(wear, uv0)))
