parent: post/tone_map
set: { vignette: true, exposure: 1.2 }
