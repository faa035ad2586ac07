/* Runs one client's calls on a real back end. Nothing that the client sends is trusted: the GPU layer's own front end
 * checks it all again, and this checks the rest. */
#ifndef KILN_RENDER_GPU_BACKENDS_PROXY_SESSION_SESSION_H
#define KILN_RENDER_GPU_BACKENDS_PROXY_SESSION_SESSION_H

#include "render/gpu/backends/proxy/server/service.h"
#include "render/gpu/backends/proxy/wire/wire.h"
#include "system/thread.h"

typedef struct proxy_session proxy_session;

/* Both are called from several threads. */
typedef struct proxy_client {
    void (*send)(void *user, kiln_span report);
    void (*end)(void *user, const char *why); /* The session cannot go on. This need not return. */
    void *user;
} proxy_client;

proxy_session *proxy_session_create(const kiln_serve_settings *settings, const proxy_client *client);
/* Takes a Batch. False once the session has ended. */
bool proxy_session_run(proxy_session *session, kiln_span batch);
/* From any thread: how long the oldest piece of work has been running. */
uint64_t proxy_session_busy_ns(proxy_session *session);
/* Waits for all work and frees all that the client holds. Destroy the session after it. */
void proxy_session_finish(proxy_session *session);
void proxy_session_destroy(proxy_session *session);

/* Decoded commands take more room than their bytes, and some back ends keep resources in host memory too. */
static inline uint64_t proxy_most_host_memory(const kiln_serve_settings *settings) {
    return 4 * settings->memory + PROXY_MAX_MESSAGE;
}

#endif
