#version 460
// Every stage. The macro of its usual extension chooses one.
#if defined(task) || defined(mesh)
#extension GL_EXT_mesh_shader : require
#elif defined(rgen) || defined(rint) || defined(rahit) || defined(rchit) || defined(rmiss) || defined(rcall)
#extension GL_EXT_ray_tracing : require
#endif

layout(binding = 0) buffer Data { mat4 to_clip; vec4 values[]; };

#if defined(vert)
layout(location = 0) in vec3 position;
void main() { gl_Position = to_clip * vec4(position, gl_VertexIndex); }
#elif defined(tesc)
layout(vertices = 3) out;
void main() { gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position; gl_TessLevelInner[0] = values[0].x; }
#elif defined(tese)
layout(triangles) in;
void main() { gl_Position = gl_in[0].gl_Position * gl_TessCoord.x; }
#elif defined(geom)
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[2 - i].gl_Position; EmitVertex(); } }
#elif defined(frag)
layout(location = 0) out vec4 color;
void main() { if (!gl_FrontFacing) discard; color = dFdx(gl_FragCoord); }
#elif defined(comp)
layout(local_size_x = 64) in;
shared vec4 partial[64];
void main() { partial[gl_LocalInvocationIndex] = values[gl_GlobalInvocationID.x]; barrier(); values[0] = partial[3]; }
#elif defined(task)
void main() { EmitMeshTasksEXT(2, 1, 1); }
#elif defined(mesh)
layout(triangles, max_vertices = 3, max_primitives = 1) out;
void main() { SetMeshOutputsEXT(3, 1); gl_MeshVerticesEXT[0].gl_Position = values[0]; gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2); }
#elif defined(rgen)
layout(binding = 1) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadEXT vec4 payload;
void main() { traceRayEXT(scene, 0, 255, 0, 1, 0, vec3(0), 0.01, vec3(0, 0, 1), 100, 0); values[gl_LaunchIDEXT.x] = payload; }
#elif defined(rint)
void main() { reportIntersectionEXT(1, 0); }
#elif defined(rahit)
void main() { if (gl_HitTEXT > values[0].x) ignoreIntersectionEXT; }
#elif defined(rchit) || defined(rmiss)
layout(location = 0) rayPayloadInEXT vec4 payload;
void main() { payload = vec4(gl_WorldRayDirectionEXT, 1); }
#else
layout(location = 0) callableDataInEXT vec4 payload;
void main() { payload *= 2; }
#endif
