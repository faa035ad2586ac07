#ifndef KILN_SYSTEM_LOOPBACK_H
#define KILN_SYSTEM_LOOPBACK_H

#include "core/base.h"

/* Whether a URL's host is surely this machine: "localhost", "127.0.0.1" and the rest of its net, or "[::1]". No name
 * is looked up, since the answer could be another by the time that it is used. */
bool kiln_is_loopback(const char *host);

#endif
