/* The two sides of the NATS target, which are two files because each includes the code that it tests. */
#ifndef KILN_TESTS_FUZZ_NATS_H
#define KILN_TESTS_FUZZ_NATS_H

#include "fuzz.h"

#include <nats/nats.h>

bool fuzz_nats_next(kiln_cursor *input, const char *reply, natsMsg **message);
/* The first message is a ticket, and the others answer the worker's calls. True if it ran a batch. */
bool fuzz_nats_tell_worker(kiln_cursor input);

#endif
