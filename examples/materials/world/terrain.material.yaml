description: A stack of layers. An instance picks each layer's function, and a layer with no weight map costs nothing.
parameters:
  ground: { type: function, default: layers/grass }
  path: { type: function, default: layers/sand }
  path_weight: { type: layer_weight }
  cover: { type: function, default: layers/snow }
  cover_weight: { type: layer_weight }
  wet: { type: switch }
nodes:
  lower: lerp(ground(uv0), path(uv0), layer_weight(path_weight, uv0))
  stack: lerp(lower, cover(uv0), layer_weight(cover_weight, uv0) * saturate(world_normal.y))
outputs:
  base_color: stack.color * static_switch(wet, 0.6, 1)
  roughness: static_switch(wet, 0.15, stack.roughness)
