/* What reaches each pixel of the sun and of the surroundings, which the base pass reads as `screen_light`. */
#ifndef KILN_RENDER_SCENE_SCREEN_LIGHT_H
#define KILN_RENDER_SCENE_SCREEN_LIGHT_H

#include "render/scene/camera.h"
#include "render/scene/parts.h"

typedef struct screen_light {
    bool has_sun; /* By rays, so that a shadow map needs only what they cannot see. */
    kiln_scene_occlusion occlusion;
    kiln_graph_resource world;
} screen_light;

/* Decides what the devices can do of what the view asks, warns once of the rest, and declares the builds. */
screen_light kiln_scene_plan_screen_light(kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view);
/* `view` has the size of `depth`, which is a colour and whole on every device. */
kiln_graph_resource kiln_scene_add_screen_light(const kiln_scene *scene, kiln_graph *graph, const kiln_scene_view *view,
                                                screen_light plan, kiln_graph_resource depth, const vec3 to_sun);

#endif
