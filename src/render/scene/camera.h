/* Framing a model, for the camera and for the sun. */
#ifndef KILN_RENDER_SCENE_CAMERA_H
#define KILN_RENDER_SCENE_CAMERA_H

#include "render/scene/scene.h"

/* Both are laid out as shaders read them. */
typedef struct kiln_camera {
    mat4 world_to_clip;
    vec4 position_time, viewport;
} kiln_camera;

typedef struct kiln_shadow_view {
    mat4 world_to_clip;
    vec4 bias;
} kiln_shadow_view;

typedef struct kiln_planes {
    float nearest, farthest;
} kiln_planes;

/* Sets the centre and the distance at which the model fills the picture, and puts the sun above and to the left. */
void kiln_frame_view(kiln_model *model, kiln_scene_view *view);
/* Drags the model across the picture, in heights of the picture. */
void kiln_pan_view(kiln_scene_view *view, float right, float down);
kiln_planes kiln_frame_planes(kiln_model *model, const kiln_scene_view *view);
kiln_camera kiln_frame_camera(kiln_model *model, const kiln_scene_view *view);
/* `direction` receives the way to the sun. */
kiln_shadow_view kiln_frame_sun(kiln_model *model, const kiln_scene_view *view, uint32_t side, vec3 direction);

#endif
