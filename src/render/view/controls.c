/* What the mouse and the keys do. */
#include "render/view/state.h"

#include "render/scene/camera.h"

const viewer_control kiln_viewer_controls[] = {
    {"drag, arrows", "orbit"},
    {"right drag", "pan"},
    {"wheel, + -", "zoom"},
    {"f", "frame the model"},
    {"space", "play or pause"},
    {", .", "a thirtieth of a second back or on"},
    {"[ ] 0", "show a pass's output, or the picture"},
    {"b", "next back end"},
    {"1 to 8", "number of devices"},
    {"a", "antialiasing"},
    {"d", "depth pre-pass"},
    {"s", "shadows: map or rays"},
    {"c", "occlusion: off, screen or rays"},
    {"o", "overlay"},
    {"h", "these keys"},
    {"q, escape", "quit"},
    {0},
};

static void orbit(kiln_scene_view *view, float right, float down) {
    view->yaw = fmodf(view->yaw - right, 360);
    view->pitch = glm_clamp(view->pitch + down, -89.9f, 89.9f);
}

static void zoom(kiln_scene_view *view, float steps) {
    view->zoom = glm_clamp(view->zoom * powf(1.15f, steps), 0.01f, 100);
}

void kiln_viewer_frame_model(viewer *it) {
    kiln_model *model = kiln_scene_model(it->scene);
    /* While it plays, its bounds are loose. */
    if (it->view.is_playing && kiln_scene_duration(it->scene) > 0)
        kiln_model_pose(model, it->view.pose_time);
    kiln_frame_view(model, &it->view);
}

static kiln_result press(viewer *it, int32_t key) {
    kiln_scene_view *view = &it->view;
    uint32_t outputs = (uint32_t)it->passes.count + 1;
    if (key >= '1' && key < '1' + KILN_GRAPH_MAX_DEVICES)
        return kiln_viewer_set_device_count(it, (uint32_t)(key - '0'));
    switch (key >= 'A' && key <= 'Z' ? key - 'A' + 'a' : key) {
    case KILN_KEY_LEFT: orbit(view, -5, 0); break;
    case KILN_KEY_RIGHT: orbit(view, 5, 0); break;
    case KILN_KEY_UP: orbit(view, 0, -5); break;
    case KILN_KEY_DOWN: orbit(view, 0, 5); break;
    case '+':
    case '=': zoom(view, 1); break;
    case '-': zoom(view, -1); break;
    case 'f':
        view->zoom = 1;
        kiln_viewer_frame_model(it);
        break;
    case ' ': view->is_playing = !view->is_playing; break;
    case ',':
    case '.':
        view->is_playing = false;
        it->time = fmax(it->time + (key == '.' ? 1 : -1) / 30.0, 0);
        break;
    case '[': view->shown_pass = (view->shown_pass + outputs - 1) % outputs; break;
    case ']': view->shown_pass = (view->shown_pass + 1) % outputs; break;
    case '0': view->shown_pass = 0; break;
    case 'b': return kiln_viewer_next_backend(it);
    case 'a': view->supersampling = 3 - view->supersampling; break;
    case 'd': view->depth_prepass = !view->depth_prepass; break;
    case 's': view->shadows = (kiln_scene_shadows)!view->shadows; break;
    case 'c': view->occlusion = (kiln_scene_occlusion)((view->occlusion + 1) % 3); break;
    case 'o': it->shows_overlay = !it->shows_overlay; break;
    case '?':
    case 'h':
        it->shows_help = !it->shows_help || !it->shows_overlay;
        it->shows_overlay = true;
        break;
    case 'q': it->is_done = true; break;
    default: break;
    }
    return KILN_OK;
}

kiln_result kiln_viewer_take_input(viewer *it, const kiln_window_input *input, bool *has_changed) {
    kiln_result result = KILN_OK;
    bool has_moved =
        input->orbit[0] != 0 || input->orbit[1] != 0 || input->pan[0] != 0 || input->pan[1] != 0 || input->scroll != 0;
    if (has_moved) {
        orbit(&it->view, input->orbit[0] * 180, input->orbit[1] * 180);
        kiln_pan_view(&it->view, input->pan[0], input->pan[1]);
        zoom(&it->view, input->scroll);
    }
    for (uint32_t i = 0; !result && i < input->key_count; i++)
        result = press(it, input->keys[i]);
    it->is_done |= input->closed;
    *has_changed |= has_moved || input->key_count || input->needs_drawing;
    return result;
}
