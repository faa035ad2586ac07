# The parent of every material in a .glb or .gltf file.
parameters:
  base_color: { type: float4, default: [1, 1, 1, 1] }
  metallic: { type: float, default: 1 }
  roughness: { type: float, default: 1 }
  emissive: { type: float3, default: [0, 0, 0] }
  emissive_strength: { type: float, default: 1 }
  normal_scale: { type: float, default: 1 }
  occlusion_strength: { type: float, default: 1 }
  alpha_cutoff: { type: float, default: 0.5 }
  vertex_colors: { type: switch, default: false }
  coated: { type: switch, default: false }
  clear_coat: { type: float, default: 0 }
  clear_coat_roughness: { type: float, default: 0 }
  clear_coat_normal_scale: { type: float, default: 1 }
functions:
  base_color_map: kiln/gltf_map
  metallic_roughness_map: kiln/gltf_map
  normal_texture_map: kiln/gltf_map
  occlusion_map: kiln/gltf_map
  emissive_map: kiln/gltf_map
  clear_coat_map: kiln/gltf_map
  clear_coat_roughness_map: kiln/gltf_map
  clear_coat_normal_map: kiln/gltf_map
nodes:
  color: base_color * base_color_map().texel * static_switch(vertex_colors, vertex_color, 1)
  packed: metallic_roughness_map().texel
  ambient: occlusion_map()
outputs:
  base_color: color.rgb
  metallic: metallic * packed.b
  roughness: roughness * packed.g
  normal: normal_texture_map(normal_scale).normal
  emissive: emissive * emissive_strength * emissive_map().texel.rgb
  occlusion: lerp(1, ambient.texel.r, occlusion_strength)
  opacity: color.a
  opacity_mask: step(alpha_cutoff, color.a)
  clear_coat: static_switch(coated, clear_coat * clear_coat_map().texel.r, 0)
  clear_coat_roughness: clear_coat_roughness * clear_coat_roughness_map().texel.g
  clear_coat_normal: clear_coat_normal_map(clear_coat_normal_scale).normal
