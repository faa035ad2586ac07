description: Adds bloom and maps tones. It writes linear values, for an sRGB target.
domain: post_process
parameters:
  exposure: { type: float, default: 1 }
  bloom: { type: texture2d, wrap: clamp, fallback: black }
  bloom_strength: { type: float, default: 0.05 }
  vignette: { type: switch, default: false }
nodes:
  x: (scene_color(uv0).rgb + sample(bloom, uv0).rgb * bloom_strength) * exposure
  mapped: saturate(x * (2.51 * x + 0.03) / (x * (2.43 * x + 0.59) + 0.14))
outputs:
  emissive: mapped * static_switch(vignette, 1 - dot(uv0 - 0.5, uv0 - 0.5), 1)
