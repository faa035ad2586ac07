/* The cache that a team shares: a folder or an HTTP server. Requests run in the background, many at once. It never
 * fails and never waits long: a cache that is slow or keeps failing is left alone for a while. Safe from any thread. */
#ifndef KILN_CONTENT_SHARED_H
#define KILN_CONTENT_SHARED_H

#include "core/report.h"
#include "system/digest.h"

typedef struct kiln_shared_cache kiln_shared_cache;

typedef enum kiln_shared_outcome {
    KILN_SHARED_NOT_ASKED,
    KILN_SHARED_HIT,
    KILN_SHARED_MISS,
    KILN_SHARED_FAULT, /* A miss, because the cache is slow, dead or damaged. */
} kiln_shared_outcome;

/* Runs on one of the cache's threads, and may ask for more. `value` lasts until it returns. */
typedef void (*kiln_shared_callback)(void *user, kiln_shared_outcome answer, kiln_span value);

/* What is wrong with a location as it is written, or null. The text does not repeat it: it may hold a password. */
const char *kiln_shared_location_fault(const char *location);
/* Nothing is loaded or contacted until the first request. */
kiln_result kiln_shared_open(const char *location, bool read_only, const kiln_reporter *reporter,
                             kiln_shared_cache **out);
/* Answers look-ups that still wait with FAULT, and drops what is not written yet. Accepts null. */
void kiln_shared_close(kiln_shared_cache *cache);

/* False while the cache is left alone. Otherwise the callback runs once, and never within this call. */
bool kiln_shared_get(kiln_shared_cache *cache, const kiln_digest *key, kiln_shared_callback callback, void *user);
/* The same for callers that check and mend entries themselves: a damaged entry is a FAULT, but counts as nothing gone
 * wrong. */
bool kiln_shared_inspect(kiln_shared_cache *cache, const kiln_digest *key, kiln_shared_callback callback, void *user);
/* Copies the value. A key that was written or found since the last flush is not written again. */
void kiln_shared_put(kiln_shared_cache *cache, const kiln_digest *key, kiln_span value);
/* Waits for the requests made so far. False, after one warning, if any since the last flush went wrong. */
bool kiln_shared_flush(kiln_shared_cache *cache, const kiln_reporter *reporter);
/* The same for single jobs. It does not wait, warns only once between flushes, and leaves the fault for the next. */
void kiln_shared_advise(kiln_shared_cache *cache, const kiln_reporter *reporter);

#endif
