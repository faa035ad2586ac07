#include "content/model/image.h"

#include "system/file.h"

#include <math.h>
#include <png.h>
#include <stdio.h>

#include <jpeglib.h>

typedef struct decoder {
    kiln_cursor cursor;
    kiln_image *image;
    jmp_buf escape;
    char message[JMSG_LENGTH_MAX];
} decoder;

static _Noreturn void give_up(decoder *it, const char *message) {
    snprintf(it->message, sizeof it->message, "%s", message);
    longjmp(it->escape, 1);
}

static void make_room(decoder *it, uint32_t width, uint32_t height) {
    if (width > KILN_IMAGE_MAX_SIDE || height > KILN_IMAGE_MAX_SIDE)
        give_up(it, "a side is longer than 16384 texels");
    size_t size = (size_t)width * height * 4;
    *it->image = (kiln_image){width, height, 1, KILN_NEW(uint8_t, size), size};
}

static void on_png_error(png_structp png, const char *message) {
    give_up(png_get_error_ptr(png), message);
}

static void on_png_warning(png_structp png, const char *message) {
    (void)png, (void)message;
}

static void on_png_read(png_structp png, png_bytep to, size_t size) {
    decoder *it = png_get_io_ptr(png);
    const char *from = kiln_take(&it->cursor, size);
    if (it->cursor.failed)
        give_up(it, "it is cut short");
    memcpy(to, from, size);
}

static void decode_png(decoder *it) {
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, it, on_png_error, on_png_warning);
    png_infop info = png_create_info_struct(png);
    if (!setjmp(it->escape)) {
        if (!info)
            give_up(it, "out of memory");
        png_set_read_fn(png, it, on_png_read);
        png_read_info(png, info);
        make_room(it, png_get_image_width(png, info), png_get_image_height(png, info));
        png_set_expand(png);
        png_set_scale_16(png);
        png_set_gray_to_rgb(png);
        png_set_add_alpha(png, 255, PNG_FILLER_AFTER);
        for (int passes = png_set_interlace_handling(png); passes; passes--)
            for (size_t y = 0; y < it->image->height; y++)
                png_read_row(png, it->image->texels + y * it->image->width * 4, NULL);
    }
    png_destroy_read_struct(&png, &info, NULL);
}

static void on_jpeg_error(j_common_ptr jpeg) {
    char message[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, message);
    give_up(jpeg->client_data, message);
}

/* A warning means that libjpeg would make up the missing data. */
static void on_jpeg_message(j_common_ptr jpeg, int level) {
    if (level < 0)
        on_jpeg_error(jpeg);
}

static void decode_jpeg(decoder *it, kiln_span bytes) {
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct jpeg = {.err = jpeg_std_error(&errors), .client_data = it};
    errors.error_exit = on_jpeg_error;
    errors.emit_message = on_jpeg_message;
    if (!setjmp(it->escape)) {
        jpeg_create_decompress(&jpeg);
        jpeg_mem_src(&jpeg, (const unsigned char *)bytes.data, (unsigned long)bytes.size);
        jpeg_read_header(&jpeg, TRUE);
        make_room(it, jpeg.image_width, jpeg.image_height);
        jpeg.out_color_space = JCS_EXT_RGBA;
        jpeg_start_decompress(&jpeg);
        for (size_t y = 0; y < it->image->height; y++)
            jpeg_read_scanlines(&jpeg, &(JSAMPROW){it->image->texels + y * it->image->width * 4}, 1);
    }
    jpeg_destroy_decompress(&jpeg);
}

kiln_result kiln_image_decode(kiln_span bytes, const char *path, const kiln_reporter *reporter, kiln_image *image) {
    decoder it = {.cursor = kiln_cursor_over(bytes), .image = image};
    *image = (kiln_image){0};
    if (bytes.size > 2 && memcmp(bytes.data, "\xFF\xD8", 2) == 0)
        decode_jpeg(&it, bytes);
    else
        decode_png(&it);
    if (!*it.message)
        return KILN_OK;
    free(image->texels);
    *image = (kiln_image){0};
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "image.malformed", KILN_IN_FILE(path),
                     "cannot read it as PNG or JPEG: %s", it.message);
}

void kiln_image_add_mips(kiln_image *image, bool srgb) {
    float linear[2][256];
    for (int i = 0; i < 256; i++) {
        float value = linear[0][i] = (float)i / 255;
        linear[1][i] = value <= 0.04045f ? value / 12.92f : powf((value + 0.055f) / 1.055f, 2.4f);
    }
    for (size_t width = image->width, height = image->height; width * height > 1; image->mips++) {
        size_t half_width = KILN_MAX(width / 2, 1), half_height = KILN_MAX(height / 2, 1),
               size = half_width * half_height * 4;
        image->texels = kiln_resize(image->texels, image->size + size, 1);
        uint8_t *to = image->texels + image->size, *from = to - width * height * 4;
        for (size_t y = 0; y < half_height; y++)
            for (size_t i = 0; i < half_width * 4; i++) {
                const uint8_t *at = from + y * 2 * width * 4 + i / 4 * 8 + i % 4;
                size_t right = width > 1 ? 4 : 0, down = height > 1 ? width * 4 : 0;
                const float *table = linear[srgb && i % 4 < 3];
                float mean = (table[*at] + table[at[right]] + table[at[down]] + table[at[right + down]]) / 4;
                if (table == linear[1])
                    mean = mean <= 0.0031308f ? mean * 12.92f : 1.055f * powf(mean, 1 / 2.4f) - 0.055f;
                *to++ = (uint8_t)lroundf(mean * 255);
            }
        image->size += size;
        width = half_width;
        height = half_height;
    }
}

kiln_result kiln_image_write_png(const kiln_image *image, const char *path, const kiln_reporter *reporter) {
    png_image png = {
        .version = PNG_IMAGE_VERSION, .width = image->width, .height = image->height, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
    char *bytes = KILN_NEW(char, size);
    const char *fault = png.message;
    if (png_image_write_to_memory(&png, bytes, &size, 0, image->texels, 0, NULL)) {
        int error = kiln_file_write(path, (kiln_span){bytes, size}, KILN_SURVIVE_KILL);
        fault = error ? kiln_os_error_text(error) : NULL;
    }
    free(bytes);
    return fault ? KILN_FAIL(reporter, KILN_ERROR_IO, "image.write", KILN_IN_FILE(path), "cannot write it: %s", fault)
                 : KILN_OK;
}
