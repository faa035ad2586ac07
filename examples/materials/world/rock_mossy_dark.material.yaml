parent: world/rock_mossy
set: { tint: 0.15 }
