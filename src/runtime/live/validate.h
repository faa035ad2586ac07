/* For tests: recounts what a kiln_live keeps count of. */
#ifndef KILN_LIVE_VALIDATE_H
#define KILN_LIVE_VALIDATE_H

#include <kiln/live.h>

/* Gives a rule that is broken, or null. Without the lock, and from any thread. */
const char *kiln_live_validate(kiln_live *live);

#endif
