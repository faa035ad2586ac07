#ifndef KILN_SYSTEM_OVERRIDDEN_H
#define KILN_SYSTEM_OVERRIDDEN_H

#ifdef __cplusplus
extern "C" {
#endif

/* The function of a linked shared library that the program's own one of that name hides. Null if there is none. */
void *kiln_find_overridden(const char *name);

#ifdef __cplusplus
}
#endif

#endif
