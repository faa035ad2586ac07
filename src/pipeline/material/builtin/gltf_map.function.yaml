# One of a glTF material's textures, with KHR_texture_transform as two rows of a matrix.
inputs:
  scale: { type: float, default: 1 }
parameters:
  present: { type: switch, default: false }
  second_uv: { type: switch, default: false }
  texture: { type: texture2d }
  u: { type: float3, default: [1, 0, 0] }
  v: { type: float3, default: [0, 1, 0] }
nodes:
  source: float3(static_switch(second_uv, uv1, uv0), 1)
  value: sample(texture, float2(dot(u, source), dot(v, source)))
outputs:
  texel: static_switch(present, value, 1)
  normal: static_switch(present, normalize((value.rgb * 2 - 1) * float3(scale, scale, 1)), float3(0, 0, 1))
