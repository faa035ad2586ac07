description: Adds bloom, and rolls highlights off to white while darker colours stay as they are.
domain: post_process
parameters:
  bloom: { type: texture2d, wrap: clamp, fallback: black }
nodes:
  color: scene_color(uv0).rgb + sample(bloom, uv0).rgb * 0.05
  peak: max(max(color.r, color.g), max(color.b, 0.7))
  rolled: 1 - 0.09 / (peak - 0.4)
outputs:
  emissive: lerp(rolled, color * rolled / peak, 1 / (0.15 * (peak - rolled) + 1))
