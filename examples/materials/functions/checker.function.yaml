inputs:
  uv: float2
output: frac((floor(uv.x) + floor(uv.y)) / 2) * 2
