usage: [static]
blend: translucent
outputs:
  opacity: 0.25
