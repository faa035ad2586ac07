/* Requests wait in two lanes, look-ups before writes, for a pool of threads that each hold a connection. A supervisor
 * abandons requests that take too long, since a call into a dead network share may never return. */
#include "content/store/shared.h"

#include "content/store/shared_entry.h"
#include "content/store/transport.h"
#include "core/table.h"
#include "core/text.h"
#include "system/file.h"
#include "system/path.h"
#include "system/plugin.h"
#include "system/thread.h"

/* Both are extended by the time that the bytes moved would take at 100 kB/s, and by pauses that the server
 * asks for. */
#define SLOW_NS KILN_SECOND
#define DEADLINE_NS (5 * KILN_SECOND)
#define NS_PER_BYTE UINT64_C(10000)
#define REST_NS (30 * KILN_SECOND)
/* A folder cannot tell how far a read has come, so an inspection is given the time for a large entry. */
#define INSPECTED_BYTES ((size_t)4 << 20)
#define MOST_WAITING_BYTES ((size_t)512 << 20)

enum {
    MOST_THREADS = 32,
    MOST_FAILURES = 16
};

typedef struct listener {
    kiln_shared_callback callback;
    void *user;
} listener;

typedef struct request {
    struct request *next;
    struct lane *lane;
    kiln_digest key;
    kiln_buffer value;
    KILN_ARRAY(listener) listeners;
    bool is_inspection; /* It is not among those `asked`. */
    uint64_t started_ns;
    kiln_transfer transfer;
} request;

typedef struct lane {
    request *first, *last;
    uint32_t failure_count; /* Slow or failed requests in a row. */
    bool closed;
} lane;

typedef struct request_runner {
    kiln_shared_cache *cache;
    kiln_thread *thread;
    request *request; /* While it is in the transport's hands. */
    bool ended;
} request_runner;

struct kiln_shared_cache {
    char *location;
    bool is_url, read_only, closing;
    const kiln_transport *transport;
    kiln_mutex *mutex;
    kiln_condition *for_runners, *for_supervisor, *quiet;
    kiln_thread *supervisor;
    request_runner runners[MOST_THREADS];
    uint32_t runner_count, idle_count;
    lane reads, writes;
    size_t waiting, unanswered, waiting_bytes;
    kiln_table asked;   /* Key -> the look-up that is under way, or null. */
    kiln_table present; /* Keys that need no writing. */
    uint64_t closed_ns;
    kiln_buffer warning; /* The first since the last flush. */
    bool has_advised;
    size_t denied_count;  /* Of look-ups since the last flush. */
    bool is_asset_denied; /* One of them was expected to be there. */
    bool has_access;      /* Something was found or written. */
};

static bool is_url(const char *location) {
    return kiln_starts_with(location, "http://") || kiln_starts_with(location, "https://");
}

const char *kiln_shared_location_fault(const char *location) {
    const char *host = strstr(location, "://");
    if (!*location || (host && !is_url(location)))
        return "a shared cache is a folder, or a URL that starts with http:// or https://";
    /* Such as host:8080/kiln, which would quietly become a folder. One letter is a drive. */
    size_t before_colon = strcspn(location, ":/\\");
    if (!host && location[before_colon] == ':' && before_colon > 1)
        return "a shared cache's URL starts with http:// or https://; for a folder of that name, start with ./";
    if (host && strchr(host, '@'))
        return "a shared cache's URL may not hold credentials; set KILN_CACHE_USER and KILN_CACHE_PASSWORD";
    if (host && (!strcspn(host + 3, "/") || strpbrk(host, "?# ")))
        return "a shared cache's URL needs a host, and may have no query, fragment or space";
    return NULL;
}

kiln_result kiln_shared_open(const char *location, bool read_only, const kiln_reporter *reporter,
                             kiln_shared_cache **out) {
    *out = NULL;
    const char *fault = kiln_shared_location_fault(location);
    if (fault)
        return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "shared-cache.location", KILN_NOWHERE, "%s", fault);
    kiln_arena arena = {0};
    kiln_shared_cache *cache = *out = KILN_NEW(kiln_shared_cache, 1);
    cache->is_url = is_url(location);
    cache->location = kiln_copy_text(cache->is_url ? location : kiln_path_absolute(&arena, location));
    cache->read_only = read_only;
    cache->mutex = kiln_mutex_create();
    cache->for_runners = kiln_condition_create();
    cache->for_supervisor = kiln_condition_create();
    cache->quiet = kiln_condition_create();
    kiln_arena_free(&arena);
    return KILN_OK;
}

static void note_warning(kiln_shared_cache *cache, const lane *in, const char *why) {
    if (!cache->warning.size)
        kiln_buffer_format(&cache->warning, "cannot %s the shared cache %s: %s",
                           in == &cache->reads ? "read from" : "write to", cache->location, why);
}

/* A cache that refuses writes may still be read, but not the other way round. */
static void close_lane(kiln_shared_cache *cache, lane *which, const char *why) {
    note_warning(cache, which, why);
    which->closed = cache->writes.closed = true;
    cache->closed_ns = kiln_clock_ns();
    kiln_condition_wake_all(cache->for_supervisor);
}

static request *take_request(kiln_shared_cache *cache, lane *from) {
    request *r = from->first;
    if (r) {
        from->first = r->next;
        cache->waiting--;
        cache->waiting_bytes -= r->value.size;
    }
    return r;
}

static void free_request(request *r) {
    kiln_buffer_free(&r->value);
    kiln_buffer_free(&r->transfer.bytes);
    kiln_buffer_free(&r->transfer.why);
    free(r);
}

/* Lets go of the lock meanwhile, and does not touch the request after that. */
static void tell_listeners(kiln_shared_cache *cache, request *r, kiln_shared_outcome outcome) {
    listener *listeners = r->listeners.items;
    size_t count = r->listeners.count;
    r->listeners.items = NULL;
    r->listeners.count = 0;
    kiln_span value = outcome == KILN_SHARED_HIT ? kiln_buffer_span(&r->value) : (kiln_span){"", 0};
    if (count && !r->is_inspection)
        kiln_table_find(&cache->asked, kiln_digest_span(&r->key))->pointer = NULL;
    kiln_mutex_unlock(cache->mutex);
    for (size_t i = 0; i < count; i++)
        listeners[i].callback(listeners[i].user, outcome, value);
    free(listeners);
    kiln_mutex_lock(cache->mutex);
    if (--cache->unanswered == 0)
        kiln_condition_wake_all(cache->quiet);
}

static kiln_transfer_result carry(const kiln_shared_cache *cache, void **connection, request *r) {
    memcpy(r->transfer.name, "ac/", 4);
    kiln_to_hex(r->transfer.name + 3, r->key.bytes, KILN_DIGEST_SIZE);
    /* Nothing would ever make it, so the path is mistyped or its share is not mounted. */
    if (!*connection && cache->read_only && !cache->is_url &&
        kiln_file_stat(cache->location).kind != KILN_FILE_FOLDER) {
        kiln_buffer_add_text(&r->transfer.why, "there is no such folder");
        return KILN_TRANSFER_FAILED;
    }
    if (!*connection)
        *connection = cache->transport->connect(cache->location, &r->transfer.why);
    if (!*connection)
        return KILN_TRANSFER_FAILED;
    if (r->lane == &cache->reads)
        return cache->transport->get(*connection, &r->transfer);
    kiln_shared_entry_write(&r->key, kiln_buffer_span(&r->value), &r->transfer.bytes);
    return cache->transport->put(*connection, &r->transfer);
}

static bool is_later_than(const request *r, uint64_t allowance_ns) {
    return kiln_clock_ns() - r->started_ns >
           allowance_ns + r->transfer.moved * NS_PER_BYTE + r->transfer.paused_ms * KILN_MILLISECOND;
}

static void conclude(kiln_shared_cache *cache, request *r, kiln_transfer_result result, bool damaged) {
    bool failed = result == KILN_TRANSFER_FAILED;
    const char *why = failed ? kiln_buffer_text(&r->transfer.why) : "it is too slow to be of use";
    r->lane->failure_count = failed || is_later_than(r, SLOW_NS) ? r->lane->failure_count + 1 : 0;
    if (r->lane->failure_count >= MOST_FAILURES)
        close_lane(cache, r->lane, why);
    if (failed || (damaged && !r->is_inspection))
        note_warning(cache, r->lane, damaged ? "an entry is damaged" : why);
    kiln_shared_outcome outcome = failed || damaged              ? KILN_SHARED_FAULT
                                  : result == KILN_TRANSFER_DONE ? KILN_SHARED_HIT
                                                                 : KILN_SHARED_MISS;
    /* A writer with a wrong token hears of it when it writes. */
    if (result == KILN_TRANSFER_ABSENT_OR_DENIED && cache->read_only) {
        cache->denied_count++;
        cache->is_asset_denied |= r->is_inspection;
    }
    cache->has_access |= result == KILN_TRANSFER_DONE;
    if (outcome == KILN_SHARED_HIT)
        kiln_table_insert(&cache->present, kiln_digest_span(&r->key), NULL);
    tell_listeners(cache, r, outcome);
}

static void run_requests(void *argument) {
    request_runner *self = argument;
    kiln_shared_cache *cache = self->cache;
    void *connection = NULL;
    kiln_mutex_lock(cache->mutex);
    while (!cache->closing) {
        lane *from = cache->reads.first ? &cache->reads : &cache->writes;
        request *r = from->closed ? NULL : take_request(cache, from);
        if (!r) {
            cache->idle_count++;
            kiln_condition_wait(cache->for_runners, cache->mutex);
            cache->idle_count--;
            continue;
        }
        r->started_ns = kiln_clock_ns();
        r->transfer.moved = r->is_inspection && !cache->is_url ? INSPECTED_BYTES : r->value.size;
        self->request = r;
        kiln_mutex_unlock(cache->mutex);
        kiln_transfer_result result = carry(cache, &connection, r);
        bool damaged = result == KILN_TRANSFER_DONE && from == &cache->reads &&
                       !kiln_shared_entry_read(&r->key, kiln_buffer_span(&r->transfer.bytes), &r->value);
        kiln_mutex_lock(cache->mutex);
        self->request = NULL;
        if (!r->transfer.abandoned)
            conclude(cache, r, result, damaged);
        free_request(r);
    }
    self->ended = true;
    kiln_condition_wake_all(cache->quiet);
    kiln_mutex_unlock(cache->mutex);
    if (connection)
        cache->transport->disconnect(connection);
}

static const kiln_transport *load_http(kiln_buffer *why) {
    const kiln_transport *(*entry)(void) =
        (const kiln_transport *(*)(void))kiln_plugin_load("kiln-cache-http", "kiln_http_transport", why);
    const kiln_transport *transport = entry ? entry() : NULL;
    if (transport && kiln_text_equal(transport->version, KILN_VERSION))
        return transport;
    if (entry)
        kiln_buffer_add_text(why, "the plug-in kiln-cache-http does not start, or is of another version");
    return NULL;
}

static void add_runner(kiln_shared_cache *cache) {
    kiln_buffer why = {0};
    if (!cache->transport) {
        kiln_mutex_unlock(cache->mutex);
        const kiln_transport *transport = cache->is_url ? load_http(&why) : &kiln_folder_transport;
        kiln_mutex_lock(cache->mutex);
        cache->transport = transport;
    }
    request_runner *added = &cache->runners[cache->runner_count];
    added->cache = cache;
    added->thread = cache->transport ? kiln_thread_start(run_requests, added) : NULL;
    cache->runner_count += added->thread != NULL;
    if (!cache->runner_count)
        close_lane(cache, &cache->reads, why.size ? why.data : "cannot start a thread");
    kiln_buffer_free(&why);
}

/* Returns whether it found something to give up on. */
static bool give_up_on_one(kiln_shared_cache *cache) {
    uint32_t stuck = 0;
    for (uint32_t i = 0; i < cache->runner_count; i++) {
        request *r = cache->runners[i].request;
        stuck += r && r->transfer.abandoned;
        if (!r || r->transfer.abandoned)
            continue;
        if (is_later_than(r, DEADLINE_NS))
            close_lane(cache, r->lane, "it gave no answer in 5 s");
        if (r->lane->closed) {
            r->transfer.abandoned = true;
            tell_listeners(cache, r, KILN_SHARED_FAULT);
            return true;
        }
    }
    if (stuck == MOST_THREADS && !cache->reads.closed)
        close_lane(cache, &cache->reads, "it has stopped answering");
    request *r = cache->reads.closed ? take_request(cache, &cache->reads) : NULL;
    if (!r && cache->writes.closed)
        r = take_request(cache, &cache->writes);
    if (!r)
        return false;
    tell_listeners(cache, r, KILN_SHARED_FAULT);
    free_request(r);
    return true;
}

static void supervise(void *argument) {
    kiln_shared_cache *cache = argument;
    kiln_mutex_lock(cache->mutex);
    for (;;) {
        while (give_up_on_one(cache)) {
        }
        if (cache->closing)
            break;
        /* One at a time, so that a cache close by is served by few connections. */
        bool is_short = cache->waiting > cache->idle_count && cache->runner_count < MOST_THREADS;
        if (is_short)
            add_runner(cache);
        if (cache->closing)
            continue;
        uint64_t pause_ns = cache->runner_count < MOST_THREADS ? 4 * KILN_MILLISECOND : 100 * KILN_MILLISECOND;
        kiln_condition_wait_until(cache->for_supervisor, cache->mutex,
                                  cache->unanswered ? kiln_clock_ns() + pause_ns : UINT64_MAX);
    }
    kiln_mutex_unlock(cache->mutex);
}

static request *add_request(kiln_shared_cache *cache, lane *to, const kiln_digest *key) {
    if (!cache->supervisor && !to->closed && !(cache->supervisor = kiln_thread_start(supervise, cache)))
        close_lane(cache, &cache->reads, "cannot start a thread");
    if (to->closed)
        return NULL;
    request *r = KILN_NEW(request, 1);
    r->key = *key;
    r->lane = to;
    *(to->first ? &to->last->next : &to->first) = r;
    to->last = r;
    cache->waiting++;
    if (cache->unanswered++ == 0)
        kiln_condition_wake_one(cache->for_supervisor);
    kiln_condition_wake_one(cache->for_runners);
    return r;
}

bool kiln_shared_get(kiln_shared_cache *cache, const kiln_digest *key, kiln_shared_callback callback, void *user) {
    kiln_mutex_lock(cache->mutex);
    kiln_table_entry *asked = kiln_table_insert(&cache->asked, kiln_digest_span(key), NULL);
    if (!asked->pointer)
        asked->pointer = add_request(cache, &cache->reads, key);
    request *r = asked->pointer;
    if (r)
        KILN_PUSH(r->listeners, (listener){callback, user});
    kiln_mutex_unlock(cache->mutex);
    return r != NULL;
}

bool kiln_shared_inspect(kiln_shared_cache *cache, const kiln_digest *key, kiln_shared_callback callback, void *user) {
    kiln_mutex_lock(cache->mutex);
    request *r = add_request(cache, &cache->reads, key);
    if (r) {
        r->is_inspection = true;
        KILN_PUSH(r->listeners, (listener){callback, user});
    }
    kiln_mutex_unlock(cache->mutex);
    return r != NULL;
}

void kiln_shared_put(kiln_shared_cache *cache, const kiln_digest *key, kiln_span value) {
    if (cache->read_only)
        return;
    kiln_mutex_lock(cache->mutex);
    bool is_new = kiln_table_add(&cache->present, kiln_digest_span(key));
    if (is_new && value.size > KILN_LARGEST_SHARED_ENTRY) {
        note_warning(cache, &cache->writes, "an entry is larger than 256 MiB");
    } else if (is_new && cache->waiting_bytes > MOST_WAITING_BYTES) {
        note_warning(cache, &cache->writes, "it cannot keep up");
    } else if (is_new) {
        request *r = add_request(cache, &cache->writes, key);
        if (r) {
            kiln_buffer_add(&r->value, value.data, value.size);
            cache->waiting_bytes += value.size;
        }
    }
    kiln_mutex_unlock(cache->mutex);
}

/* While no request is unanswered. */
static void reset_lanes(kiln_shared_cache *cache) {
    kiln_table_free(&cache->asked);
    kiln_table_free(&cache->present);
    if (cache->writes.closed && kiln_clock_ns() - cache->closed_ns > REST_NS)
        cache->reads = cache->writes = (lane){0};
}

static bool warn_and_free(const kiln_reporter *reporter, kiln_buffer *warning) {
    bool went_well = !warning->size;
    if (!went_well)
        kiln_report(reporter, KILN_SEVERITY_WARNING, "shared-cache.fault", KILN_NOWHERE, "%s", warning->data);
    kiln_buffer_free(warning);
    return went_well;
}

void kiln_shared_advise(kiln_shared_cache *cache, const kiln_reporter *reporter) {
    kiln_buffer warning = {0};
    kiln_mutex_lock(cache->mutex);
    if (!cache->unanswered)
        reset_lanes(cache);
    if (cache->warning.size && !cache->has_advised && reporter && reporter->report) {
        cache->has_advised = true;
        kiln_buffer_add_text(&warning, cache->warning.data);
    }
    kiln_mutex_unlock(cache->mutex);
    warn_and_free(reporter, &warning);
}

bool kiln_shared_flush(kiln_shared_cache *cache, const kiln_reporter *reporter) {
    kiln_mutex_lock(cache->mutex);
    while (cache->unanswered)
        kiln_condition_wait(cache->quiet, cache->mutex);
    reset_lanes(cache);
    kiln_buffer warning = cache->warning;
    cache->warning = (kiln_buffer){0};
    cache->has_advised = false;
    bool seems_denied = !cache->has_access && (cache->is_asset_denied || cache->denied_count >= MOST_FAILURES);
    cache->denied_count = 0;
    cache->is_asset_denied = false;
    kiln_mutex_unlock(cache->mutex);
    if (seems_denied)
        kiln_report(reporter, KILN_SEVERITY_NOTE, "shared-cache.denied", KILN_NOWHERE,
                    "the shared cache %s answered with HTTP status 403, as S3 does for a miss, and gave nothing; if it "
                    "should have, check KILN_CACHE_TOKEN, or KILN_CACHE_USER and KILN_CACHE_PASSWORD",
                    cache->location);
    return warn_and_free(reporter, &warning);
}

void kiln_shared_close(kiln_shared_cache *cache) {
    if (!cache)
        return;
    kiln_mutex_lock(cache->mutex);
    cache->closing = true;
    close_lane(cache, &cache->reads, "");
    kiln_condition_wake_all(cache->for_runners);
    kiln_mutex_unlock(cache->mutex);
    kiln_thread_join(cache->supervisor);

    uint64_t deadline = kiln_clock_ns() + 1500 * KILN_MILLISECOND;
    bool all_ended = true;
    kiln_mutex_lock(cache->mutex);
    for (request_runner *r = cache->runners; r < cache->runners + cache->runner_count; r++) {
        while (!r->ended && kiln_condition_wait_until(cache->quiet, cache->mutex, r->request ? deadline : UINT64_MAX)) {
        }
        all_ended &= r->ended;
    }
    kiln_mutex_unlock(cache->mutex);
    /* A thread that is stuck in the system keeps the cache's memory: there is no safe way to end it. */
    if (!all_ended)
        return;
    for (uint32_t i = 0; i < cache->runner_count; i++)
        kiln_thread_join(cache->runners[i].thread);
    kiln_condition_destroy(cache->for_runners);
    kiln_condition_destroy(cache->for_supervisor);
    kiln_condition_destroy(cache->quiet);
    kiln_mutex_destroy(cache->mutex);
    kiln_table_free(&cache->asked);
    kiln_table_free(&cache->present);
    kiln_buffer_free(&cache->warning);
    free(cache->location);
    free(cache);
}
