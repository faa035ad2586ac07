parent: world/terrain
set: { cover_weight: textures/snow_weights.png }
