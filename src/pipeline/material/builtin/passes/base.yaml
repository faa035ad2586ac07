# Forward, physically based shading.
axes:
  HDR: [1, 0]
  SKY_LIGHT: [0, 1]
  SHADOWS: [0, 1]
  SUN: [dynamic, static]
  INDIRECT: [none, lightmap, volume]
  LIGHTS: [0, 1, 2, 3, 4]
where:
  - "lit || (!SKY_LIGHT && !SHADOWS && INDIRECT == 'none' && LIGHTS == 0)"
  - "SUN == 'dynamic' || INDIRECT == 'lightmap'" # A static sun's shadows are in the lightmap.
  - "INDIRECT != 'lightmap' || factory == 'static' || factory == 'instanced'"
stages:
  vertex:
    source: mesh.vertex.hlsl
    uses: { world_position_offset: true }
  pixel:
    source: base.pixel.hlsl
    uses:
      base_color: true
      metallic: true
      roughness: true
      normal: true
      emissive: true
      occlusion: true
      opacity: true
      opacity_mask: true
      clear_coat: true
      clear_coat_roughness: true
      clear_coat_normal: true
      world_position: lit
      world_normal: lit
      world_tangent: has_normal || has_clear_coat_normal
      uv1: INDIRECT == 'lightmap'
