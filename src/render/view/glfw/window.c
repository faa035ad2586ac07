#include "render/view/window.h"

#include "system/plugin.h"

#define GLFW_INCLUDE_NONE
#include <GLFW/glfw3.h>
#if defined(_WIN32)
#define GLFW_EXPOSE_NATIVE_WIN32
#else
#define GLFW_EXPOSE_NATIVE_X11
#endif
#include <GLFW/glfw3native.h>

#include <stdio.h>
#include <stdlib.h>

struct kiln_window {
    GLFWwindow *handle;
    kiln_window_input input;
    double cursor[2];
};

static kiln_window *owner(GLFWwindow *handle) {
    return glfwGetWindowUserPointer(handle);
}

static void add_key(GLFWwindow *handle, int32_t key) {
    kiln_window_input *input = &owner(handle)->input;
    if (input->key_count < KILN_COUNT(input->keys))
        input->keys[input->key_count++] = key;
}

/* Characters follow the keyboard's layout, which key codes do not. */
static void on_character(GLFWwindow *handle, unsigned character) {
    add_key(handle, (int32_t)character);
}

static void on_key(GLFWwindow *handle, int key, int scan_code, int action, int modifiers) {
    static const int32_t keys[][2] = {{GLFW_KEY_LEFT, KILN_KEY_LEFT},
                                      {GLFW_KEY_RIGHT, KILN_KEY_RIGHT},
                                      {GLFW_KEY_UP, KILN_KEY_UP},
                                      {GLFW_KEY_DOWN, KILN_KEY_DOWN},
                                      {GLFW_KEY_ESCAPE, 'q'}};
    (void)scan_code, (void)modifiers;
    for (size_t i = 0; action != GLFW_RELEASE && i < KILN_COUNT(keys); i++)
        if (keys[i][0] == key)
            add_key(handle, keys[i][1]);
}

static void on_cursor(GLFWwindow *handle, double x, double y) {
    kiln_window *window = owner(handle);
    int height;
    glfwGetWindowSize(handle, NULL, &height);
    bool orbits = glfwGetMouseButton(handle, GLFW_MOUSE_BUTTON_LEFT);
    bool pans =
        glfwGetMouseButton(handle, GLFW_MOUSE_BUTTON_RIGHT) || glfwGetMouseButton(handle, GLFW_MOUSE_BUTTON_MIDDLE);
    if ((orbits || pans) && height) {
        float *drag = orbits ? window->input.orbit : window->input.pan;
        drag[0] += (float)((x - window->cursor[0]) / height);
        drag[1] += (float)((y - window->cursor[1]) / height);
    }
    window->cursor[0] = x;
    window->cursor[1] = y;
}

static void on_scroll(GLFWwindow *handle, double x, double y) {
    (void)x;
    owner(handle)->input.scroll += (float)y;
}

static void on_refresh(GLFWwindow *handle) {
    owner(handle)->input.needs_drawing = true;
}

static kiln_window *open_window(const char *title, uint32_t width, uint32_t height, char *why, size_t why_size) {
    kiln_window *window = calloc(1, sizeof *window);
    if (window && glfwInit()) {
        glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
        window->handle = glfwCreateWindow((int)width, (int)height, title, NULL, NULL);
    }
    if (!window || !window->handle) {
        const char *text = NULL;
        glfwGetError(&text);
        snprintf(why, why_size, "%s", text ? text : "out of memory");
        glfwTerminate();
        free(window);
        return NULL;
    }
    glfwSetWindowUserPointer(window->handle, window);
    glfwGetCursorPos(window->handle, &window->cursor[0], &window->cursor[1]);
    glfwSetCharCallback(window->handle, on_character);
    glfwSetKeyCallback(window->handle, on_key);
    glfwSetCursorPosCallback(window->handle, on_cursor);
    glfwSetScrollCallback(window->handle, on_scroll);
    glfwSetWindowRefreshCallback(window->handle, on_refresh);
    return window;
}

static void close_window(kiln_window *window) {
    glfwTerminate();
    free(window);
}

static void describe(kiln_window *window, kiln_gpu_swapchain_desc *out) {
#if defined(_WIN32)
    out->system = KILN_GPU_WINDOW_WIN32;
    out->display = GetModuleHandleW(NULL);
    out->window = (uintptr_t)glfwGetWin32Window(window->handle);
#else
    out->system = KILN_GPU_WINDOW_X11;
    out->display = glfwGetX11Display();
    out->window = glfwGetX11Window(window->handle);
#endif
}

static void poll_window(kiln_window *window, double seconds, kiln_window_input *out) {
    int width, height;
    if (seconds > 0)
        glfwWaitEventsTimeout(seconds);
    else
        glfwPollEvents();
    glfwGetFramebufferSize(window->handle, &width, &height);
    /* That asked the server, whose answer may have brought events that would not end the next wait. */
    glfwPollEvents();
    bool is_hidden = glfwGetWindowAttrib(window->handle, GLFW_ICONIFIED);
    *out = window->input;
    out->width = is_hidden ? 0 : (uint32_t)width;
    out->height = is_hidden ? 0 : (uint32_t)height;
    out->closed = glfwWindowShouldClose(window->handle);
    window->input = (kiln_window_input){0};
}

KILN_PLUGIN_EXPORT const kiln_window_calls *kiln_window_entry(void) {
    static const kiln_window_calls calls = {KILN_VERSION, open_window, close_window, describe, poll_window};
    return &calls;
}
