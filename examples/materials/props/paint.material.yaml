parameters:
  color: { type: float3, default: [0.55, 0.02, 0.02] }
outputs:
  base_color: lerp(color, color * 0.3, fresnel(2))
  metallic: 0.4
  roughness: 0.45
  clear_coat: 1
  clear_coat_roughness: 0.05
