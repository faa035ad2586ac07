/* A clear value as the bytes of one texel. */
#include "render/gpu/backends/mock/mock.h"

#include <math.h>

static uint32_t to_unorm(double value, unsigned bits) {
    return (uint32_t)lrint(fmin(fmax(value, 0), 1) * (ldexp(1, (int)bits) - 1));
}

static double to_srgb(double value) {
    return value <= 0.0031308 ? value * 12.92 : 1.055 * pow(value, 1 / 2.4) - 0.055;
}

/* Five bits of exponent, and no sign. */
static uint32_t to_small_float(double value, int mantissa_bits) {
    int exponent;
    value = fmin(fmax(value, 0), 65536);
    frexp(fmax(value, 0x1p-14), &exponent);
    return ((uint32_t)(exponent + 13) << mantissa_bits) + (uint32_t)lrint(ldexp(value, mantissa_bits + 1 - exponent));
}

static unsigned channel_bits(kiln_gpu_format format, int channel) {
    switch (format) {
    case KILN_GPU_FORMAT_RGB10A2: return channel < 3 ? 10 : 2;
    case KILN_GPU_FORMAT_RG11B10F: return channel < 2 ? 11 : 10;
    case KILN_GPU_FORMAT_D16: return 16;
    case KILN_GPU_FORMAT_D32F:
    case KILN_GPU_FORMAT_D32F_S8: return 32;
    default: return format <= KILN_GPU_FORMAT_BGRA8_SRGB ? 8 : format <= KILN_GPU_FORMAT_RGBA16F ? 16 : 32;
    }
}

static uint32_t encode_channel(kiln_gpu_format format, int channel, float value, unsigned bits) {
    const kiln_gpu_format_info *info = kiln_gpu_format_describe(format);
    if (info->integer || (info->stencil && channel))
        return kiln_gpu_clear_integer(value, bits);
    if (format == KILN_GPU_FORMAT_RGBA8_SNORM)
        return (uint32_t)lrint(fmin(fmax(value, -1), 1) * 127);
    if (!info->floating)
        return to_unorm(info->srgb && channel < 3 ? to_srgb(value) : value, bits);
    if (bits == 16)
        return to_small_float(fabsf(value), 10) | (signbit(value) ? 0x8000 : 0);
    if (bits < 16)
        return to_small_float(value, (int)bits - 5);
    uint32_t word;
    memcpy(&word, &value, sizeof word);
    return word;
}

void mock_encode_texel(kiln_gpu_format format, const float value[4], unsigned char out[16]) {
    bool swapped = format == KILN_GPU_FORMAT_BGRA8 || format == KILN_GPU_FORMAT_BGRA8_SRGB;
    memset(out, 0, 16);
    unsigned at = 0;
    for (int channel = 0; channel < 4; channel++) {
        unsigned bits = channel_bits(format, channel);
        uint32_t word = encode_channel(format, channel, value[swapped && channel < 3 ? 2 - channel : channel], bits);
        for (unsigned bit = 0; bit < bits; bit++, at++)
            out[at / 8] |= (unsigned char)((word >> bit & 1) << at % 8);
    }
}
