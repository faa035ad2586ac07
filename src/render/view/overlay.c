/* The overlay's text: the state at the top left, the passes at the right, and errors at the foot. */
#include "render/view/state.h"

#include "core/log.h"
#include "core/text.h"
#include "system/path.h"

#include <stdio.h>

/* Linear, with red in the lowest byte. */
enum {
    PLAIN = 0xd8d8d8,
    DIM = 0x585858,
    BUSY = 0x10a8ff,
    FAULT = 0x3030ff,
    CHOSEN = 0xffb030,
};

enum {
    CELL_WIDTH = KILN_GLYPH_WIDTH + 1,
    CELL_HEIGHT = KILN_GLYPH_HEIGHT + 2,
    PASS_COLUMNS = 28
};

typedef struct page {
    viewer *viewer;
    uint32_t columns, rows;
    uint32_t left, row;       /* Where the next line starts. */
    uint32_t right, last_row; /* Both are one past what may be written. */
} page;

static void put(page *it, uint32_t column, unsigned char character, uint32_t color) {
    uint64_t dots = kiln_font_glyph(character == '\t' ? ' ' : character);
    KILN_PUSH(it->viewer->cells,
              (kiln_scene_cell){column | it->row << 16, {(uint32_t)dots, (uint32_t)(dots >> 32)}, color});
}

/* A character beyond ASCII is one box, however many bytes it has. */
static bool takes_a_cell(char byte) {
    return (byte & 0xc0) != 0x80;
}

/* Where a line of so many cells ends: between words, if there is such a place. */
static const char *line_end(const char *text, uint32_t cells) {
    const char *blank = NULL;
    for (; *text && *text != '\n'; text++) {
        blank = *text == ' ' ? text : blank;
        if (takes_a_cell(*text) && !cells--)
            return blank ? blank : text;
    }
    return text;
}

/* With a blank at each end. Gives the rest of the text. */
static const char *put_line(page *it, const char *text, uint32_t color, bool draws) {
    const char *end = line_end(text, it->right - it->left - 2);
    if (draws) {
        uint32_t column = it->left;
        put(it, column++, ' ', color);
        for (; text < end; text++)
            if (takes_a_cell(*text))
                put(it, column++, (unsigned char)*text, color);
        put(it, column, ' ', color);
    }
    it->row++;
    return end + (*end == '\n' || *end == ' ');
}

static void line(page *it, uint32_t color, const char *format, ...) KILN_PRINTF(3, 4);
static void line(page *it, uint32_t color, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    if (it->row < it->last_row && it->left + 2 < it->right)
        put_line(it, text, color, true);
}

static void write_state(page *it) {
    const viewer *v = it->viewer;
    const kiln_live_stats *live = &v->status.live;
    kiln_buffer devices = {0};
    kiln_viewer_name_devices(&v->output.drawing.desc, &devices);
    line(it, PLAIN, "%s  %.1f ms  %s %.2f s", kiln_path_name(v->desc.scene.model), v->frame_ms,
         v->view.is_playing ? "playing" : "paused", v->time);
    line(it, PLAIN, "%s%s", devices.data, v->output.showing.devices[0] ? ", which draws nothing" : "");
    bool falls_back = v->status.shadows != v->view.shadows || v->status.occlusion != v->view.occlusion;
    line(it, falls_back ? BUSY : PLAIN, "shadows: %s  occlusion: %s%s", kiln_scene_shadows_names[v->status.shadows],
         kiln_scene_occlusion_names[v->status.occlusion], falls_back ? "  (no rays here)" : "");
    line(it, PLAIN, "%llu pipelines, %llu late", (unsigned long long)live->pipelines,
         (unsigned long long)live->pipelines_late);
    if (live->shaders_pending || live->pipelines_pending || v->pending.size)
        line(it, BUSY, "pending: %llu shader%s, %llu pipeline%s%s", (unsigned long long)live->shaders_pending,
             kiln_plural(live->shaders_pending), (unsigned long long)live->pipelines_pending,
             kiln_plural(live->pipelines_pending), kiln_buffer_text(&v->pending));
    if (v->status.assets_pending)
        line(it, BUSY, "loading %llu asset%s", (unsigned long long)v->status.assets_pending,
             kiln_plural(v->status.assets_pending));
    if (v->notice[0])
        line(it, FAULT, "%s", v->notice);
    for (const viewer_control *control = kiln_viewer_controls; v->shows_help && control->keys; control++)
        line(it, PLAIN, "%-14s%-36s", control->keys, control->help);
    if (!v->shows_help)
        line(it, DIM, "h: keys");
    for (size_t i = 0; i + 5 <= v->word_count; i += 5)
        line(it, CHOSEN, "%08x %08x %08x %08x %08x", v->words[i], v->words[i + 1], v->words[i + 2], v->words[i + 3],
             v->words[i + 4]);
    kiln_buffer_free(&devices);
}

/* Passes of one name share a line, unless one of them is shown. */
static void write_passes(page *it) {
    const pass_time *passes = it->viewer->passes.items;
    size_t count = it->viewer->passes.count, shown = it->viewer->view.shown_pass;
    for (size_t first = 0, end; first < count; first = end) {
        double ms = passes[first].ms;
        bool is_open = shown && shown <= count && kiln_text_equal(passes[shown - 1].name, passes[first].name);
        for (end = first + 1; !is_open && end < count && kiln_text_equal(passes[end].name, passes[first].name); end++)
            ms += fmax(passes[end].ms, 0);
        if (ms < 0)
            line(it, end == shown ? CHOSEN : DIM, "%-16.16s%10s", passes[first].name, "culled");
        else
            line(it, end == shown ? CHOSEN : PLAIN, "%-16.16s%7.2f ms", passes[first].name, ms);
    }
}

static void write_errors(page *it, bool draws) {
    kiln_cursor log = kiln_cursor_over(kiln_buffer_span(&it->viewer->errors));
    kiln_diagnostic one;
    while (it->row < it->last_row && kiln_log_next(&log, &one)) {
        kiln_buffer text = {0};
        if (one.file)
            kiln_buffer_format(&text, "%s:", one.file);
        if (one.file && one.line)
            kiln_buffer_format(&text, one.column ? "%u:%u:" : "%u:", one.line, one.column);
        kiln_buffer_format(&text, "%s%s: %s", one.file ? " " : "", kiln_severity_name(one.severity), one.message);
        uint32_t color = one.severity == KILN_SEVERITY_ERROR  ? FAULT
                         : one.severity == KILN_SEVERITY_NOTE ? PLAIN
                                                              : BUSY;
        for (const char *rest = text.data; *rest && it->row < it->last_row;)
            rest = put_line(it, rest, color, draws);
        kiln_buffer_free(&text);
    }
}

kiln_scene_text kiln_viewer_write_overlay(viewer *v) {
    uint32_t dot = KILN_MAX(KILN_MIN((v->view.width + 120) / 560, (v->view.height + 80) / 340), 1u), margin = dot * 3;
    v->cells.count = 0;
    if (!v->shows_overlay || v->view.width < 8 * CELL_WIDTH || v->view.height < 3 * CELL_HEIGHT)
        return (kiln_scene_text){0};
    page it = {.viewer = v,
               .columns = (v->view.width - 2 * margin) / (CELL_WIDTH * dot),
               .rows = (v->view.height - 2 * margin) / (CELL_HEIGHT * dot)};
    it.right = it.columns;
    it.last_row = it.rows / 2;
    write_errors(&it, false);
    uint32_t first_error_row = it.row = it.rows - it.row;
    it.last_row = it.rows;
    write_errors(&it, true);

    it.last_row = first_error_row;
    if (it.columns >= PASS_COLUMNS * 2) {
        it.row = 0;
        it.left = it.columns - PASS_COLUMNS;
        write_passes(&it);
        it.right = it.left - 1;
    }
    it.row = it.left = 0;
    write_state(&it);
    return (kiln_scene_text){v->cells.items, (uint32_t)v->cells.count, dot, margin};
}
