/* make's jobserver: a pipe of tokens that the programs under one `make -jN` share. Each has one for free. */
#ifndef KILN_SYSTEM_JOBSERVER_H
#define KILN_SYSTEM_JOBSERVER_H

#include "core/base.h"

typedef struct kiln_jobserver kiln_jobserver;

/* Null when this process does not run under one. */
kiln_jobserver *kiln_jobserver_open(void);
/* Accepts null. */
void kiln_jobserver_close(kiln_jobserver *jobserver);

/* Both are safe from any thread. */
bool kiln_jobserver_take(kiln_jobserver *jobserver, uint32_t timeout_ms, char *token);
void kiln_jobserver_give(kiln_jobserver *jobserver, char token);

#endif
