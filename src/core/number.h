/* Real numbers as text, with a point whatever locale the host program has set. */
#ifndef KILN_CORE_NUMBER_H
#define KILN_CORE_NUMBER_H

#include "core/base.h"

/* Read a decimal number, with an optional sign and exponent. They give its length: 0 if no finite one starts there. */
size_t kiln_read_double(const char *text, double *value);
size_t kiln_read_float(const char *text, float *value);

typedef struct kiln_real_text {
    char text[40];
} kiln_real_text;

/* As "%.*g". */
kiln_real_text kiln_format_real(double number, int digits);

#endif
