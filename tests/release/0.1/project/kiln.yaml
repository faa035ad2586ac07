include: [include]
settings: { wide: true }
shaders:
  - name: scale
    source: scale.comp
    reflect: true
    defines: { GROUP: 64 }
    axes: { FACTOR: [1, 2, 4], CLAMP: flag }
    where: ["FACTOR < 4 || (wide && CLAMP)"]
    when:
      - { if: "FACTOR == 1", optimize: size }
materials: ["materials/*.material.yaml"]
shader_maps:
  where: ["HDR && !SKY_LIGHT && !SHADOWS && INDIRECT == 'none' && LIGHTS < 2"]
chunks:
  count: 2
  rules:
    - { match: materials/glass, chunk: dlc }
