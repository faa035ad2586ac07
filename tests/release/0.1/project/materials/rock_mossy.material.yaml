parent: materials/rock
set: { mossy: true, tint: [0.75, 0.5, 0.25], albedo: moss.png }
