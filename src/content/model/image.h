/* PNG and JPEG files, as RGBA with 8 bits for each channel. */
#ifndef KILN_MODEL_IMAGE_H
#define KILN_MODEL_IMAGE_H

#include "core/cursor.h"
#include "core/report.h"

enum {
    KILN_IMAGE_MAX_SIDE = 16384
};

typedef struct kiln_image {
    uint32_t width, height, mips;
    uint8_t *texels; /* Each mip in turn. Release with free(). */
    size_t size;
} kiln_image;

/* The values are taken as they are stored, whatever colour space the file names. */
kiln_result kiln_image_decode(kiln_span bytes, const char *path, const kiln_reporter *reporter, kiln_image *image);
void kiln_image_add_mips(kiln_image *image, bool srgb);
kiln_result kiln_image_write_png(const kiln_image *image, const char *path, const kiln_reporter *reporter);

#endif
