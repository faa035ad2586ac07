parent: world/rock
set: { mossy: true, tint: [0.4, 0.4, 0.3] }
