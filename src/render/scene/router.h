/* Joins a scene's two sources into one, so that a material can pass from one to the other like any edit.
 *
 * A name is a glTF material's own. It is looked for in the given source as it is, then there as the model's, and last
 * among the model's own. Unlit materials have no lighting axes, so for them those are ignored: then an edit of
 * `shading` keeps a pipeline's name, and its new version is made before the swap. */
#ifndef KILN_RENDER_SCENE_ROUTER_H
#define KILN_RENDER_SCENE_ROUTER_H

#include "render/scene/parts.h"

/* Before the name of a shader or material of shaders/. */
#define OWN_PREFIX "<kiln>/"

/* `desc` must outlive it, and it must outlive the kiln_live that gets `source`. */
scene_router *kiln_router_create(const kiln_scene_desc *desc, kiln_live_source *source);
void kiln_router_destroy(scene_router *router);

/* Hands the renderer's own source a new version of the model. */
void kiln_router_give_model(scene_router *router, const kiln_model *model);
/* For what the kiln_live reports. Opens run beside reloads, so one may ask a newer model for an older one's material,
 * and this drops that error. `to` must outlive it. */
kiln_reporter kiln_router_filter(const kiln_reporter *to);

/* What the source of that material calls the model. Null if it is the renderer's own. */
const char *kiln_router_model_name(scene_router *router, const char *name);
/* What the given source called it when it was last opened; otherwise `name`. */
const char *kiln_router_outer_name(scene_router *router, const char *name, kiln_arena *arena, bool *is_lit);
/* The reverse, as a part of `name`. */
const char *kiln_router_inner_name(const scene_router *router, const char *name);

#endif
