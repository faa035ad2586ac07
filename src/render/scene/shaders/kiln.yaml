# The renderer's own shaders. `kiln render` and `kiln view` add the model to `materials`.
shaders:
  - { name: cull, source: cull.comp }
  - { name: cover, source: cover.vert }
  - { name: depth, source: depth.frag }
  - { name: bloom, source: bloom.frag }
  - { name: show, source: show.frag }
  - { name: text_cell, source: text.vert }
  - { name: text, source: text.frag }
  - { name: deform, source: deform.comp }
  - { name: sun_rays, source: sun_rays.frag }
  - { name: occlusion_screen, source: occlusion_screen.frag }
  - { name: occlusion_rays, source: occlusion_rays.frag }
  - { name: occlusion_blur, source: occlusion_blur.frag }
shader_maps:
  where:
    - HDR && SUN == 'dynamic' && INDIRECT == 'none' && LIGHTS == 0
    - "!lit || (SKY_LIGHT && SHADOWS)"
    - LIGHT == 'directional'
    - COLOR == 0
materials:
  - default.material.yaml
  - tone_map.material.yaml
