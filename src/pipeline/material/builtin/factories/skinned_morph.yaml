# A mesh with morph targets, skinned afterwards.
source: mesh.hlsli
defines: { MESH_INSTANCED: 0, MESH_SKINNED: 1, MESH_MORPH: 1 }
