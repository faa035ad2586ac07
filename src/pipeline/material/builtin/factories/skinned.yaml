# A mesh with four joints for each vertex.
source: mesh.hlsli
defines: { MESH_INSTANCED: 0, MESH_SKINNED: 1, MESH_MORPH: 0 }
