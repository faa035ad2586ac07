#include "render/scene/camera.h"

static void towards(float yaw, float pitch, vec3 out) {
    yaw = glm_rad(yaw);
    pitch = glm_rad(pitch);
    glm_vec3_copy((vec3){sinf(yaw) * cosf(pitch), sinf(pitch), cosf(yaw) * cosf(pitch)}, out);
}

static const float field_degrees = 30;

static void look(vec3 from, const float center[3], mat4 out) {
    vec3 forward;
    glm_vec3_negate_to(from, forward);
    /* Turned at the origin, because far from it a float cannot hold one step forward. */
    glm_look(GLM_VEC3_ZERO, forward, GLM_YUP, out);
    glm_translate(out, (vec3){-center[0], -center[1], -center[2]});
}

static float radius_of(kiln_model *model) {
    return fmaxf(glm_aabb_radius(model->box), 1e-6f);
}

void kiln_frame_view(kiln_model *model, kiln_scene_view *view) {
    const float aspect = (float)view->width / (float)view->height, slope = tanf(glm_rad(field_degrees) / 2) * 0.94f;
    vec3 from;
    mat4 to_view;
    towards(view->yaw, view->pitch, from);
    glm_aabb_center(model->box, view->center);
    look(from, view->center, to_view);
    view->sun_yaw = view->yaw - 55;
    view->distance = radius_of(model) / 100;
    for (size_t i = 0; i < model->draws.count; i++)
        for (size_t corner = 0; corner < (size_t)model->draws.items[i].instance_count * 8; corner++) {
            vec3 *box = model->draws.items[i].boxes[corner / 8], at;
            glm_mat4_mulv3(to_view, (vec3){box[corner & 1][0], box[corner >> 1 & 1][1], box[corner >> 2 & 1][2]}, 1,
                           at);
            view->distance = fmaxf(view->distance, at[2] + fmaxf(fabsf(at[0]) / aspect, fabsf(at[1])) / slope);
        }
}

void kiln_pan_view(kiln_scene_view *view, float right, float down) {
    float height = 2 * tanf(glm_rad(field_degrees) / 2) * view->distance / view->zoom;
    vec3 way;
    towards(view->yaw + 90, 0, way);
    glm_vec3_muladds(way, -right * height, view->center);
    towards(view->yaw, view->pitch + 90, way);
    glm_vec3_muladds(way, down * height, view->center);
}

kiln_planes kiln_frame_planes(kiln_model *model, const kiln_scene_view *view) {
    vec3 from, aside;
    towards(view->yaw, view->pitch, from);
    glm_aabb_center(model->box, aside);
    for (int i = 0; i < 3; i++)
        aside[i] -= view->center[i];
    float distance = view->distance / view->zoom, middle = distance - glm_vec3_dot(aside, from);
    float reach = radius_of(model) * 2, nearest = fmaxf(middle - reach, distance / 100);
    return (kiln_planes){nearest, middle + reach > nearest ? middle + reach : nearest * 2};
}

kiln_camera kiln_frame_camera(kiln_model *model, const kiln_scene_view *view) {
    kiln_camera camera = {.position_time = {view->center[0], view->center[1], view->center[2], view->time},
                          .viewport = {0, 0, 1 / (float)view->width, 1 / (float)view->height}};
    kiln_planes planes = kiln_frame_planes(model, view);
    float distance = view->distance / view->zoom;
    vec3 from;
    mat4 to_view, projection;
    towards(view->yaw, view->pitch, from);
    look(from, view->center, to_view);
    to_view[3][2] -= distance;
    glm_vec3_muladds(from, distance, camera.position_time);
    glm_perspective(glm_rad(field_degrees), (float)view->width / (float)view->height, planes.nearest, planes.farthest,
                    projection);
    glm_mat4_mul(projection, to_view, camera.world_to_clip);
    return camera;
}

kiln_shadow_view kiln_frame_sun(kiln_model *model, const kiln_scene_view *view, uint32_t side, vec3 direction) {
    vec3 center;
    mat4 to_view, projection;
    towards(view->sun_yaw, 48, direction);
    glm_aabb_center(model->box, center);
    look(direction, center, to_view);
    float radius = radius_of(model) * 1.05f, texel = 1 / (float)side;
    kiln_shadow_view sun = {.bias = {radius * texel * 3, texel, texel}};
    glm_ortho(-radius, radius, -radius, radius, -radius, radius, projection);
    glm_mat4_mul(projection, to_view, sun.world_to_clip);
    return sun;
}
