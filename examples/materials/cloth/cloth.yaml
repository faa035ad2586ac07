# A factory of the project's own: a simulation writes the vertices, and the mesh gives only texture coordinates.
source: cloth.hlsli
where: ["INDIRECT != 'lightmap'"]
