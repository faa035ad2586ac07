#include "system/posix/overridden.h"

#include <dlfcn.h>

void *kiln_find_overridden(const char *name) {
    return dlsym(RTLD_NEXT, name);
}
