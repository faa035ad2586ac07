# A mesh with one transform.
source: mesh.hlsli
defines: { MESH_INSTANCED: 0, MESH_SKINNED: 0, MESH_MORPH: 0 }
