# The renderer's own shaders. `kiln render` adds the model to `materials`, unless a library has all that it needs.
shaders:
  - { name: cull, source: cull.comp }
  - { name: cover, source: cover.vert }
  - { name: depth, source: depth.frag }
  - { name: bloom, source: bloom.frag }
shader_maps:
  where:
    - HDR && SUN == 'dynamic' && INDIRECT == 'none' && LIGHTS == 0
    - "!lit || (SKY_LIGHT && SHADOWS)"
    - LIGHT == 'directional'
    - COLOR == 0
materials:
  - tone_map.material.yaml
