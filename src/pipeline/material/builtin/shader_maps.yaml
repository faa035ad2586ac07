# What a project's `shader_maps` starts from.
factories:
  static: kiln/factories/static.yaml
  instanced: kiln/factories/instanced.yaml
  skinned: kiln/factories/skinned.yaml
  morph: kiln/factories/morph.yaml
  skinned_morph: kiln/factories/skinned_morph.yaml
passes:
  base: kiln/passes/base.yaml
  depth: kiln/passes/depth.yaml
  shadow: kiln/passes/shadow.yaml
  post_process: kiln/passes/post_process.yaml
