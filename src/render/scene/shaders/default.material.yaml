description: Stands in for a material that is not ready.
usage: [static, instanced, skinned, morph, skinned_morph]
outputs:
  base_color: float3(0.35, 0.35, 0.35)
  roughness: 0.8
