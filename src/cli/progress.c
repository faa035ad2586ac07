#include "cli/output.h"

#include "system/host.h"
#include "system/thread.h"

#define FIRST_BAR_NS (150 * KILN_MILLISECOND)
#define LINE_INTERVAL_NS KILN_SECOND
enum {
    WIDEST_BAR = 40,
    NARROWEST_BAR = 8
};

static void describe(const kiln_build_progress *progress, kiln_buffer *text) {
    kiln_buffer_format(text, "%3d%%  %s %llu of %llu", (int)(100 * progress->fraction),
                       progress->checking ? "checked" : "jobs", (unsigned long long)progress->jobs_done,
                       (unsigned long long)progress->jobs);
    unsigned long long seconds = (unsigned long long)KILN_MIN(progress->seconds_left + 1, 1e9);
    if (progress->seconds_left >= 0 && seconds < 100)
        kiln_buffer_format(text, ", %llu s left", seconds);
    else if (progress->seconds_left >= 0)
        kiln_buffer_format(text, ", %llu min left", (seconds + 30) / 60);
}

static void draw_bar(kiln_progress_view *view, double fraction, const kiln_buffer *text) {
    char bar[WIDEST_BAR + 4] = "";
    int room = KILN_MIN((int)view->width - 48, WIDEST_BAR);
    if (room >= NARROWEST_BAR) {
        snprintf(bar, sizeof bar, "[%*s] ", room, "");
        memset(bar + 1, '#', (size_t)(fraction * room));
    }
    fprintf(stderr, "\r%s%.*s\033[K", bar, (int)view->width - 1 - (int)strlen(bar), text->data);
    view->bar_is_drawn = true;
}

static bool show(void *user, const kiln_build_progress *progress) {
    kiln_progress_view *view = user;
    uint64_t now = kiln_clock_ns();
    if (now < view->next_ns || progress->jobs_done == progress->jobs)
        return true;
    kiln_buffer text = {0};
    describe(progress, &text);
    if (view->width) {
        draw_bar(view, progress->fraction, &text);
    } else {
        fprintf(stderr, "%s\n", text.data);
        /* About fifty lines, however long the build. */
        view->next_ns = now + LINE_INTERVAL_NS * (uint64_t)KILN_MAX(1.0, KILN_MIN(progress->seconds_left / 20, 30.0));
    }
    kiln_buffer_free(&text);
    return true;
}

void kiln_progress_clear(void *user) {
    kiln_progress_view *view = user;
    if (view->bar_is_drawn)
        fputs("\r\033[K", stderr);
    view->bar_is_drawn = false;
}

void kiln_progress_view_begin(kiln_progress_view *view, kiln_results *results, kiln_build_desc *desc) {
    uint32_t width = kiln_terminal_width();
    *view = (kiln_progress_view){width, kiln_clock_ns() + (width ? FIRST_BAR_NS : LINE_INTERVAL_NS), false};
    results->before_diagnostic = kiln_progress_clear;
    results->user = desc->user = view;
    desc->progress = show;
    desc->reporter = results->reporter;
}
