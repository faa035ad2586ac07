/* Where a server is, and what it takes to be there. Nothing here touches the network. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_ADDRESS_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_ADDRESS_H

#include "core/cursor.h"

typedef struct proxy_address {
    char host[256]; /* An IPv6 address keeps its brackets. */
    unsigned port;
    const char *loopback; /* The host as a number, if it is surely this machine. It may point at `host`. */
} proxy_address;

/* HOST:PORT, or :PORT or PORT for 127.0.0.1. */
bool proxy_address_parse(kiln_span text, proxy_address *out);
/* What is lacking to use the address, such as "a token"; null if nothing is. Only loopback may do without. */
const char *proxy_address_lacks(const proxy_address *address, bool has_token, bool has_tls);
/* Whether a token can travel in a header. */
bool proxy_is_token(const char *token);

#endif
