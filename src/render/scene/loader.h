/* Reads a scene's model and textures and puts them on the devices. In an interactive scene it does so on a thread of
 * its own, and again whenever their files change; what fails leaves the last good version. */
#ifndef KILN_RENDER_SCENE_LOADER_H
#define KILN_RENDER_SCENE_LOADER_H

#include "render/scene/parts.h"

/* Loads the model once, here. Destroy `*out` even after a failure, and after every texture is released. */
kiln_result kiln_loader_create(const kiln_scene_desc *desc, scene_groups *groups, scene_router *router,
                               scene_loader **out);
/* Ends the thread, which must come before the destruction. */
void kiln_loader_stop(scene_loader *loader);
void kiln_loader_destroy(scene_loader *loader);
/* Without a thread: loads the textures that have been asked for. */
kiln_result kiln_loader_finish(scene_loader *loader);

/* Between these two, the renderer's own source is not given another model. */
void kiln_loader_hold(scene_loader *loader);
void kiln_loader_let_go(scene_loader *loader);
/* Null, or a newer model for the caller to keep until it gives it back. `*is_ahead` says that the renderer's own source
 * may already have the materials of a still newer one. */
scene_meshes *kiln_loader_take_meshes(scene_loader *loader, bool *is_ahead);
void kiln_loader_give_back(scene_loader *loader, scene_meshes *meshes);

/* `path` is as the material gives it. `model_name` is one of the scene's two, if it may be an image of the model. */
scene_texture *kiln_loader_request_texture(scene_loader *loader, const char *path, const char *model_name, bool srgb);
/* Accepts null. */
void kiln_loader_release_texture(scene_loader *loader, scene_texture *texture);
/* Null until it is loaded. It changes only in the next call, which says whether any did. */
kiln_gpu_texture kiln_texture_handle(const scene_texture *texture);
bool kiln_loader_swap_textures(scene_loader *loader);

/* Fills in what is about assets. */
void kiln_loader_get_status(scene_loader *loader, kiln_scene_status *status);
void kiln_loader_report_errors(scene_loader *loader, const kiln_reporter *reporter);

#endif
