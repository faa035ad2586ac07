/* Secrets that Kiln makes for this user, and keeps where only that user can read them. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_USER_KEY_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_WIRE_USER_KEY_H

#include "core/memory.h"
#include "system/digest.h"

/* Each gives null, or why the secret cannot be had. */
const char *proxy_user_key(const char *name, kiln_digest *key);
/* For a server on loopback, and its clients, where they are given no other. */
const char *proxy_user_token(kiln_arena *arena, const char **token);

#endif
