/* The process that serves one client: its messages, its sign of life, and the limits that only ending it can enforce.
 */
#include "core/text.h"
#include "render/gpu/backends/proxy/session/session.h"
#include "system/host.h"
#include "system/process.h"

enum {
    LAST_WORDS_MS = 10000
};

typedef struct child {
    const kiln_serve_settings *settings;
    proxy_session *session;
    FILE *out;
    kiln_mutex *out_lock, *lock;
    kiln_condition *stopped;
    bool stops;
} child;

static void send_report(void *user, kiln_span report) {
    child *it = user;
    kiln_mutex_lock(it->out_lock);
    if (!kiln_parent_send_message(it->out, report))
        _Exit(EXIT_FAILURE);
    kiln_mutex_unlock(it->out_lock);
}

static void end_soon(void *argument) {
    (void)argument;
    kiln_sleep_ms(LAST_WORDS_MS);
    _Exit(EXIT_FAILURE);
}

/* Without waiting for the driver, which may never come back, or long for a client that does not read. */
static void end_now(void *user, const char *why) {
    kiln_buffer report = {0};
    proxy_put_event(&report, WIRE_EVENT(ENDED, .ended = (char *)why));
    fprintf(stderr, "kiln serve: dropping a client: %s\n", why);
    if (kiln_thread_start(end_soon, NULL))
        send_report(user, kiln_buffer_span(&report));
    _Exit(EXIT_FAILURE);
}

static bool rest_a_beat(child *it) {
    uint64_t deadline = kiln_clock_ns() + PROXY_BEAT_MS * KILN_MILLISECOND;
    kiln_mutex_lock(it->lock);
    while (!it->stops && kiln_condition_wait_until(it->stopped, it->lock, deadline))
        continue;
    bool goes_on = !it->stops;
    kiln_mutex_unlock(it->lock);
    return goes_on;
}

static void beat(void *argument) {
    while (rest_a_beat(argument))
        send_report(argument, (kiln_span){0});
}

/* Apart from `beat`, which a client that reads nothing could hold up. */
static void keep_watch(void *argument) {
    child *it = argument;
    while (rest_a_beat(it)) {
        const char *why = NULL;
        if (proxy_session_busy_ns(it->session) > it->settings->work_seconds * KILN_SECOND)
            why = "its work took longer than the server's --work-timeout allows";
        /* What a driver takes for shaders and commands shows nowhere else. */
        else if (kiln_resident_size() > proxy_most_host_memory(it->settings) + (UINT64_C(1) << 30))
            why = "the driver took far more memory for it than the server's --memory allows";
        if (why)
            end_now(it, why);
    }
}

kiln_result kiln_serve_session(const kiln_serve_settings *settings) {
    if (!kiln_text_equal(settings->version, KILN_VERSION))
        return KILN_FAIL(&settings->reporter, KILN_ERROR_VERSION, "serve.plugin", KILN_NOWHERE,
                         "kiln-serve-session is from Kiln " KILN_VERSION);
    kiln_close_inherited_files();
    child it = {.settings = settings, .out = kiln_become_worker()};
    if (!it.out)
        return KILN_FAIL(&settings->reporter, KILN_ERROR_IO, "serve.session", KILN_NOWHERE, "there is no stdout");
    it.out_lock = kiln_mutex_create();
    it.lock = kiln_mutex_create();
    it.stopped = kiln_condition_create();
    it.session = proxy_session_create(settings, &(proxy_client){send_report, end_now, &it});
    kiln_thread *heartbeat = kiln_thread_start(beat, &it), *watcher = kiln_thread_start(keep_watch, &it);
    if (!heartbeat || !watcher)
        end_now(&it, "the server has no thread to spare");
    kiln_buffer batch = {0};
    while (kiln_parent_receive_message(PROXY_MAX_MESSAGE, &batch) &&
           proxy_session_run(it.session, kiln_buffer_span(&batch)))
        continue;
    kiln_buffer_free(&batch);
    proxy_session_finish(it.session);
    kiln_mutex_lock(it.lock);
    it.stops = true;
    kiln_condition_wake_all(it.stopped);
    kiln_mutex_unlock(it.lock);
    kiln_thread_join(heartbeat);
    kiln_thread_join(watcher);
    proxy_session_destroy(it.session);
    kiln_condition_destroy(it.stopped);
    kiln_mutex_destroy(it.lock);
    kiln_mutex_destroy(it.out_lock);
    fclose(it.out);
    return KILN_OK;
}
