#include "render/scene/camera.h"

static void towards(float yaw, float pitch, vec3 out) {
    yaw = glm_rad(yaw);
    pitch = glm_rad(pitch);
    glm_vec3_copy((vec3){sinf(yaw) * cosf(pitch), sinf(pitch), cosf(yaw) * cosf(pitch)}, out);
}

/* Looks at the model's centre from its centre, and gives its radius. */
static float look(kiln_model *model, vec3 from, vec3 center, mat4 out) {
    vec3 forward, back;
    glm_aabb_center(model->box, center);
    glm_vec3_negate_to(from, forward);
    glm_vec3_negate_to(center, back);
    /* Turned at the origin, because far from it a float cannot hold one step forward. */
    glm_look(GLM_VEC3_ZERO, forward, GLM_YUP, out);
    glm_translate(out, back);
    return fmaxf(glm_aabb_radius(model->box), 1e-6f);
}

kiln_camera kiln_frame_camera(kiln_model *model, const kiln_scene_view *view) {
    const float field = glm_rad(30), aspect = (float)view->width / (float)view->height, slope = tanf(field / 2) * 0.94f;
    kiln_camera camera = {.position_time = {[3] = view->time},
                          .viewport = {0, 0, 1 / (float)view->width, 1 / (float)view->height}};
    vec3 from;
    mat4 to_view, projection;
    towards(view->yaw, view->pitch, from);
    float radius = look(model, from, camera.position_time, to_view), distance = radius / 100;
    for (size_t i = 0; i < model->draws.count; i++)
        for (size_t corner = 0; corner < (size_t)model->draws.items[i].instance_count * 8; corner++) {
            vec3 *box = model->draws.items[i].boxes[corner / 8], at;
            glm_mat4_mulv3(to_view, (vec3){box[corner & 1][0], box[corner >> 1 & 1][1], box[corner >> 2 & 1][2]}, 1,
                           at);
            distance = fmaxf(distance, at[2] + fmaxf(fabsf(at[0]) / aspect, fabsf(at[1])) / slope);
        }
    distance /= view->zoom;
    to_view[3][2] -= distance;
    glm_vec3_muladds(from, distance, camera.position_time);
    glm_perspective(field, aspect, fmaxf(distance - radius * 2, distance / 100), distance + radius * 2, projection);
    glm_mat4_mul(projection, to_view, camera.world_to_clip);
    return camera;
}

kiln_shadow_view kiln_frame_sun(kiln_model *model, const kiln_scene_view *view, uint32_t side, vec3 direction) {
    vec3 center;
    mat4 to_view, projection;
    towards(view->yaw - 55, 48, direction);
    float radius = look(model, direction, center, to_view) * 1.05f, texel = 1 / (float)side;
    kiln_shadow_view sun = {.bias = {radius * texel * 3, texel, texel}};
    glm_ortho(-radius, radius, -radius, radius, -radius, radius, projection);
    glm_mat4_mul(projection, to_view, sun.world_to_clip);
    return sun;
}
