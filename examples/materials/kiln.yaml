# A small game's materials. `kiln report -o report.html` shows what they cost.
materials: ["**/*.material.yaml"]

settings:
  point_shadows: false # Try `--set point_shadows=true`.

shader_maps:
  factories:
    cloth: cloth/cloth.yaml
  where:
    - HDR # The game always maps tones in a post-process.
    - point_shadows || LIGHT != 'point'
    - INDIRECT != 'volume' && SUN == 'dynamic'
  # One shader serves every value of these, chosen when a pipeline is made or in each draw.
  specialize: [LIGHTS]
  uniform: [SHADOWS, wet]
