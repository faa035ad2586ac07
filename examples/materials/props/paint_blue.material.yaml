parent: props/paint
set: { color: [0.02, 0.1, 0.5] }
