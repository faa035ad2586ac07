# A mesh with a transform for each instance, in a vertex stream.
source: mesh.hlsli
defines: { MESH_INSTANCED: 1, MESH_SKINNED: 0, MESH_MORPH: 0 }
