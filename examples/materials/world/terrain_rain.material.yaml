parent: world/terrain
set: { wet: true }
