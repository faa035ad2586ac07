/* Presenting to a real window, on an Xvfb server of the test's own. */
#include "harness.h"

#include "system/thread.h"

#include <X11/Xlib.h>
#include <X11/Xutil.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static pid_t server;
static Display *display;

static int start_server(void **state) {
    (void)state;
    int ends[2];
    char name[16] = ":", descriptor[16];
    assert_int_equal(pipe(ends), 0);
    snprintf(descriptor, sizeof descriptor, "%d", ends[1]);
    server = fork();
    assert_true(server >= 0);
    if (!server) {
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        execlp("Xvfb", "Xvfb", "-displayfd", descriptor, "-screen", "0", "320x240x24", "-nolisten", "tcp", NULL);
        perror("Xvfb");
        _exit(1);
    }
    close(ends[1]);
    FILE *number = fdopen(ends[0], "r");
    assert_non_null(fgets(name + 1, sizeof name - 1, number));
    fclose(number);
    name[strcspn(name, "\n")] = '\0';
    display = XOpenDisplay(name);
    assert_non_null(display);
    return 0;
}

static int stop_server(void **state) {
    (void)state;
    if (display)
        XCloseDisplay(display);
    if (server > 0) {
        kill(server, SIGTERM);
        waitpid(server, NULL, 0);
    }
    return 0;
}

static Window open_window(void) {
    Window window = XCreateSimpleWindow(display, DefaultRootWindow(display), 0, 0, 64, 48, 0, 0, 0);
    XMapWindow(display, window);
    XSync(display, False);
    return window;
}

static kiln_gpu_swapchain make_chain(Window window, bool no_vsync) {
    return MAKE(swapchain, .system = KILN_GPU_WINDOW_X11, .display = display, .window = window, .no_vsync = no_vsync);
}

/* Four texels: the first as given, and the rest blue. */
static kiln_gpu_texture make_corner(kiln_gpu_format format, uint32_t first) {
    uint32_t texels[] = {first, 0xFFFF0000, 0xFFFF0000, 0xFFFF0000};
    return MAKE(texture, .format = format, .width = 2, .height = 2, .state = COPY_SOURCE, .data = texels,
                .data_size = sizeof texels);
}

static void expect_pixel(Window window, int x, int y, unsigned long rgb) {
    unsigned long found = 0;
    /* Nothing says when a present has reached the server. */
    for (int try = 0; try < 500 && found != rgb; try++) {
        XImage *image = XGetImage(display, window, x, y, 1, 1, AllPlanes, ZPixmap);
        found = XGetPixel(image, 0, 0) & 0xFFFFFF;
        XDestroyImage(image);
        kiln_sleep_ms(found == rgb ? 0 : 10);
    }
    assert_int_equal(found, rgb);
}

static void show(kiln_gpu_swapchain chain, kiln_gpu_texture picture, uint32_t width, uint32_t height) {
    kiln_gpu_rect size;
    for (int frame = 0; frame < 8; frame++) {
        OK(kiln_gpu_present(device, chain, picture, &size));
        assert_true(size.width == width);
        assert_true(size.height == height);
    }
    OK(kiln_gpu_wait_idle(device));
}

TEST(the_picture_follows_the_window) {
    Window window = open_window();
    kiln_gpu_swapchain chain = make_chain(window, false);
    show(chain, make_corner(KILN_GPU_FORMAT_RGBA8, 0xFF0080FF), 64, 48);
    expect_pixel(window, 0, 0, 0xFF8000);
    expect_pixel(window, 63, 47, 0x0000FF);
    XResizeWindow(display, window, 200, 100);
    XSync(display, False);
    show(chain, make_corner(KILN_GPU_FORMAT_RGBA8, 0xFF00FF00), 200, 100);
    expect_pixel(window, 30, 15, 0x00FF00);
    expect_pixel(window, 199, 99, 0x0000FF);
    show(chain, make_corner(KILN_GPU_FORMAT_RGBA8_SRGB, 0xFF000080), 200, 100);
    expect_pixel(window, 0, 0, 0x800000);
}

TEST(a_window_moves_to_a_new_device) {
    Window window = open_window();
    show(make_chain(window, true), make_corner(KILN_GPU_FORMAT_RGBA8, 0xFF0000FF), 64, 48);
    kiln_gpu_device_lose(device);
    kiln_gpu_device_destroy(device);
    device = make_device("replacement");
    show(make_chain(window, true), make_corner(KILN_GPU_FORMAT_RGBA8, 0xFF00FF00), 64, 48);
    expect_pixel(window, 0, 0, 0x00FF00);
}

TEST(a_closed_window_is_an_error) {
    Window window = open_window();
    kiln_gpu_swapchain chain = make_chain(window, false);
    kiln_gpu_texture picture = make_corner(KILN_GPU_FORMAT_RGBA8, 0);
    show(chain, picture, 64, 48);
    XDestroyWindow(display, window);
    XSync(display, False);
    FAILS(kiln_gpu_present(device, chain, picture, NULL), OUT_OF_DATE, "gpu.window", "the window is gone");
}

int main(int argc, char **argv) {
    tested = (kiln_gpu_backend_desc){
        .name = argc > 1 ? argv[1] : "vulkan", .options = argc > 2 ? argv[2] : NULL, .validate = true};
    const struct CMUnitTest window[] = {
        GPU_TEST(the_picture_follows_the_window),
        GPU_TEST(a_window_moves_to_a_new_device),
        GPU_TEST(a_closed_window_is_an_error),
    };
    return cmocka_run_group_tests(window, start_server, stop_server);
}
