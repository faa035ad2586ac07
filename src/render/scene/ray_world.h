/* The model as rays see it: a structure for each primitive, one for each deformed draw, and one of all instances. */
#ifndef KILN_RENDER_SCENE_RAY_WORLD_H
#define KILN_RENDER_SCENE_RAY_WORLD_H

#include "render/scene/parts.h"

/* Rays know only triangles. A draw whose material cuts or moves them, or that is squashed flat, is left to a map. */
bool kiln_draw_is_traced(const scene_draw *draw);
/* Declares whatever builds the pose needs, on every device. Null if a device refuses a structure. */
kiln_graph_resource kiln_scene_add_ray_world(kiln_scene *scene, kiln_graph *graph);
void kiln_scene_release_ray_world(kiln_scene *scene);

#endif
