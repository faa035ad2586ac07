/* cmocka, and a folder that is empty when each test starts. */
#ifndef KILN_TESTS_SCRATCH_H
#define KILN_TESTS_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int scratch_empty(void **state);
void scratch_write(const char *name, const char *text);

#define SCRATCH_TEST(test) cmocka_unit_test_setup(test, scratch_empty)

#endif
