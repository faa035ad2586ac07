include: [shaders/include]
settings: { debug_views: false }    # kiln build --set debug_views=true

# Every shader gets the engine's global switches, whether or not it reads them.
defaults:
  reflect: true
  axes:
    HDR: [0, 1]
    QUALITY: [0, 1, 2]

shaders:
  - name: blur
    source: shaders/blur.comp
    defines: { TILE: 8 }
    axes:
      RADIUS: [1, 2, 4]
      DITHER: flag
    where:
      - "RADIUS < 4 || HDR"

  - name: mesh/vertex
    source: shaders/mesh.hlsl
    stage: vertex
    entry: vertex_main
    shifts: &shifts { t: 16, s: 48 }
    axes: &surface
      ALPHA_TEST: flag
      FOG: flag
      INSTANCED: flag

  - name: mesh/pixel
    source: shaders/mesh.hlsl
    stage: pixel
    entry: pixel_main
    shifts: *shifts
    axes: *surface
    when:
      - { if: debug_views, axes: { SHOW_NORMALS: flag } }
