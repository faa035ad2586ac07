parent: world/leaves
set: { color: [0.6, 0.2, 0.03] }
