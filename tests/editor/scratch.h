/* A working folder for each test, and the two ways that editors save. */
#ifndef KILN_TESTS_EDITOR_SCRATCH_H
#define KILN_TESTS_EDITOR_SCRATCH_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int enter_scratch(void **state);
int leave_scratch(void);
void save_by_rename(const char *path, const char *text);
void save_in_place(const char *path, const char *text);

#endif
