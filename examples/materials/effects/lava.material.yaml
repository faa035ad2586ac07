parameters:
  glow: { type: float3, default: [6, 1.2, 0.1] }
nodes:
  cracks:
    type: float
    inputs: { p: world_position * 3, t: time }
    hlsl: |
      float sum = 0.0;
      for (int i = 1; i <= 3; i++)
          sum += abs(sin(p.x * i + t * 0.3) + sin(p.y * i * 1.3 + 1.0) + sin(p.z * i * 1.7)) / i;
      return 1.0 - smoothstep(0.6, 1.3, sum);
outputs:
  base_color: 0.03
  roughness: 0.85
  emissive: glow * cracks
