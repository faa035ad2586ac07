parent: world/terrain
set: { ground: layers/sand, ground.tint: [0.7, 0.45, 0.25] }
