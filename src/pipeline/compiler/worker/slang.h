/* Slang's library, kept warm. Most of slangc's time goes into loading its core module, so the worker loads that once,
 * and each job runs in a copy of the worker. No job can leave anything behind for the next. */
#ifndef KILN_WORKER_SLANG_H
#define KILN_WORKER_SLANG_H

#include "pipeline/compiler/identify.h"

typedef struct kiln_slang kiln_slang;

/* Null if the library is not one that can be driven as slangc drives it. Release with free(); it stays loaded. */
kiln_slang *kiln_slang_open(const kiln_external *slangc);
/* Does what slangc's own main does. `user` is the kiln_slang. */
int kiln_slang_main(void *user, const char *const *arguments);

#endif
