#include "core/number.h"

#include "core/text.h"

#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#define DIGITS "0123456789"

enum {
    LONGEST_NUMBER = 127,
    LARGEST_EXPONENT = 9999,
    COPY_SIZE = LONGEST_NUMBER + 16
};

/* MinGW's isfinite warns of a conversion. */
static bool is_finite(double value) {
    return value >= -DBL_MAX && value <= DBL_MAX;
}

/* Rewrites "1.25e3" as "125e1", which strtod reads alike in every locale. Gives the length of the original, or 0. */
static size_t copy_without_point(const char *text, char copy[COPY_SIZE]) {
    size_t sign = *text == '-' || *text == '+', whole = strspn(text + sign, DIGITS);
    const char *fraction = text + sign + whole + (text[sign + whole] == '.');
    size_t fraction_size = strspn(fraction, DIGITS), length = (size_t)(fraction - text) + fraction_size;
    long exponent = 0;
    const char *rest = text + length;
    if (kiln_to_lower(*rest) == 'e' && kiln_is_digit(rest[rest[1] == '-' || rest[1] == '+' ? 2 : 1])) {
        char *end;
        exponent = strtol(rest + 1, &end, 10);
        length = (size_t)(end - text);
    }
    if (!(whole + fraction_size) || length > LONGEST_NUMBER)
        return 0;
    exponent = KILN_MAX(-LARGEST_EXPONENT, KILN_MIN(exponent, LARGEST_EXPONENT)) - (long)fraction_size;
    snprintf(copy, COPY_SIZE, "%.*s%.*se%ld", (int)(sign + whole), text, (int)fraction_size, fraction, exponent);
    return length;
}

size_t kiln_read_double(const char *text, double *value) {
    char copy[COPY_SIZE];
    size_t length = copy_without_point(text, copy);
    /* Adding zero turns -0 into 0. */
    *value = length ? strtod(copy, NULL) + 0.0 : 0;
    return is_finite(*value) ? length : 0;
}

/* Not by way of a double, which would round twice. */
size_t kiln_read_float(const char *text, float *value) {
    char copy[COPY_SIZE];
    size_t length = copy_without_point(text, copy);
    *value = length ? strtof(copy, NULL) + 0.0F : 0;
    return is_finite(*value) ? length : 0;
}

kiln_real_text kiln_format_real(double number, int digits) {
    kiln_real_text out;
    snprintf(out.text, sizeof out.text, "%.*g", digits, number);
    char *point = out.text + strspn(out.text, "-" DIGITS);
    if (is_finite(number) && *point && *point != 'e') {
        const char *fraction = point + strcspn(point, DIGITS); /* A locale's point may be several bytes. */
        memmove(point + 1, fraction, strlen(fraction) + 1);
        *point = '.';
    }
    return out;
}
