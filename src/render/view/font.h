/* The overlay's own letters. */
#ifndef KILN_RENDER_VIEW_FONT_H
#define KILN_RENDER_VIEW_FONT_H

#include "core/base.h"

enum {
    KILN_GLYPH_WIDTH = 5,
    KILN_GLYPH_HEIGHT = 9
};

/* A bit for each dot, row by row from the top left. */
uint64_t kiln_font_glyph(unsigned char character);

#endif
