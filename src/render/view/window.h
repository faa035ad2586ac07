/* A window and its input. It is the plug-in kiln-window, so that only `kiln view` needs GLFW. */
#ifndef KILN_RENDER_VIEW_WINDOW_H
#define KILN_RENDER_VIEW_WINDOW_H

#include <kiln/gpu_resources.h>

#define KILN_WINDOW_PLUGIN "kiln-window"
#define KILN_WINDOW_ENTRY "kiln_window_entry"

typedef struct kiln_window kiln_window;

/* Any other key is the character that it types. */
enum {
    KILN_KEY_LEFT = -1,
    KILN_KEY_RIGHT = -2,
    KILN_KEY_UP = -3,
    KILN_KEY_DOWN = -4,
};

/* What happened since the last poll. */
typedef struct kiln_window_input {
    uint32_t width, height; /* In pixels; zero while it is minimised. */
    bool closed;
    bool needs_drawing;     /* It was uncovered or resized. */
    float orbit[2], pan[2]; /* Drags, in heights of the window. */
    float scroll;
    int32_t keys[256];
    uint32_t key_count;
} kiln_window_input;

/* One window at a time, on the main thread. */
typedef struct kiln_window_calls {
    const char *version; /* KILN_VERSION. */
    /* Null on failure, with the reason in `why`. */
    kiln_window *(*open)(const char *title, uint32_t width, uint32_t height, char *why, size_t why_size);
    void (*close)(kiln_window *window);
    void (*describe)(kiln_window *window, kiln_gpu_swapchain_desc *out);
    /* Waits up to `seconds` for an event. */
    void (*poll)(kiln_window *window, double seconds, kiln_window_input *out);
} kiln_window_calls;

const kiln_window_calls *kiln_window_entry(void);

#endif
