/* The workers' side of a NATS farm, which the plug-in kiln-farm-nats provides. */
#ifndef KILN_FARM_SERVICE_H
#define KILN_FARM_SERVICE_H

#include "core/buffer.h"
#include "core/report.h"

#include <kiln/farm.h>

typedef enum kiln_service_verdict {
    KILN_SERVICE_DONE,
    KILN_SERVICE_FAILED,
    KILN_SERVICE_BROKEN, /* It failed, and so will every other: the service ends. */
} kiln_service_verdict;

typedef struct kiln_service_call {
    uint32_t slot; /* Each has a thread of its own. */
    kiln_span batch;
    kiln_buffer result, why;
    /* Sends heartbeats, so it must be called several times a second. */
    bool (*is_wanted)(void *assignment);
    void *assignment;
} kiln_service_call;

typedef struct kiln_service {
    const char *version; /* KILN_VERSION. */
    const char *address;
    const char *const *tools;
    size_t tool_count;
    uint32_t slots;
    kiln_service_verdict (*run)(void *user, kiln_service_call *call);
    void (*end_slot)(void *user, uint32_t slot); /* May be null. */
    void (*log)(void *user, const char *line);   /* From any thread. */
    void *user;
} kiln_service;

/* Returns only when it cannot go on. It outlasts restarts of the server. */
typedef void (*kiln_service_function)(const kiln_service *service, kiln_farm_reason *reason);
KILN_FARM_EXPORT void kiln_nats_serve(const kiln_service *service, kiln_farm_reason *reason);

#endif
