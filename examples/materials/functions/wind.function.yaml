description: Sways what is high above its object's origin.
inputs:
  strength: float
  speed: { type: float, default: 1.5 }
nodes:
  phase: time * speed + dot(object_position, float3(0.7, 0, 1.3))
output: float3(sin(phase), 0, 0.5 * cos(phase * 0.7)) * strength * max(local_position.y, 0)
