blend: translucent
shading: unlit
usage: [static, skinned]
parameters:
  color: { type: float3, default: [0.2, 1.4, 2.5] }
outputs:
  emissive: color
  opacity: saturate(fresnel(2) + 0.25 * step(0.5, frac(world_position.y * 20 - time)))
