parent: props/metal
set: { color: [0.96, 0.64, 0.54], wear_channel: g }
