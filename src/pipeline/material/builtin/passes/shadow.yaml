# One cascade of the sun, a spot light, or one face of a point light.
shared: true
axes:
  LIGHT: [directional, spot, point]
static_axes: [LIGHT]
where: ["!translucent"]
stages:
  vertex:
    source: shadow.vertex.hlsl
    uses: { world_position_offset: true }
  pixel:
    source: shadow.pixel.hlsl
    where: [masked || LIGHT == 'point']
    uses: { opacity_mask: true, world_position: LIGHT == 'point' }
