parent: props/metal
set: { color: [1, 0.77, 0.34] }
