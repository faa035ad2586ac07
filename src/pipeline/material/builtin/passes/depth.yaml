# Depth before the base pass. With COLOR it also goes to a colour target.
shared: true
axes:
  COLOR: [0, 1]
static_axes: [COLOR]
where: ["!translucent"]
stages:
  vertex:
    source: mesh.vertex.hlsl
    uses: { world_position_offset: true }
  pixel:
    source: depth.pixel.hlsl
    where: [masked || COLOR]
    uses: { opacity_mask: true }
