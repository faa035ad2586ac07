defaults:
  shifts: { b: 0, t: 16, s: 48, u: 64 }   # the GPU layer's binding model

shaders:
  - { name: triangle/vertex, source: triangle.hlsl, stage: vertex, entry: vertex_main }
  - { name: triangle/pixel, source: triangle.hlsl, stage: pixel, entry: pixel_main }
  - { name: blur/vertex, source: blur.hlsl, stage: vertex, entry: vertex_main }
  - { name: blur/pixel, source: blur.hlsl, stage: pixel, entry: pixel_main }
  - { name: transform, source: transform.hlsl, stage: compute }
  - { name: rays, source: rays.comp, shifts: { b: 0, t: 0, s: 0, u: 0 } }   # GLSL writes its bindings out
