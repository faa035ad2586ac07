/* All that a server reads from a client: batches, each after its 32-bit size, as `kiln serve --session` takes them.
 * They run on the mock. After an "R" and three zeros the input is instead a report, for the client. */
#include "fuzz.h"

#include "render/gpu/backends/proxy/client/client.h"
#include "render/gpu/backends/proxy/session/session.h"
#include "system/host.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
int __wrap_kiln_private_key_get(const char *folder, const char *name, kiln_digest *out);
int __wrap_kiln_private_key_get(const char *folder, const char *name, kiln_digest *out) {
    (void)folder;
    *out = kiln_digest_of(kiln_span_of(name));
    return 0;
}
/* NOLINTEND(bugprone-reserved-identifier) */

/* These two stand in for the rest of the client, which needs a connection. */
void proxy_lose(proxy_link *link, const char *format, ...) {
    (void)format;
    link->is_lost = true;
}

bool proxy_finish_oldest(proxy_device *device) {
    return device->sent && device->sent--;
}

static bool hear_as_client(kiln_span report) {
    proxy_object buffer = {.kind = KILN_GPU_KIND_BUFFER, .bytes = KILN_NEW(unsigned char, 64), .size = 64},
                 timer = {.kind = KILN_GPU_KIND_TIMER, .bytes = KILN_NEW(unsigned char, 16), .size = 16};
    proxy_question question = {.ticket = 1};
    proxy_link link = {.host = &(kiln_gpu_host){.reporter = fuzz_reporter},
                       .settings = &(proxy_settings){.name = "server"},
                       .lock = kiln_mutex_create(),
                       .changed = kiln_condition_create(),
                       .questions = &question,
                       .devices = {&(proxy_device){.sent = 1}},
                       .objects = {(proxy_object *[]){&buffer, &timer, NULL}, 3, 3}};
    proxy_receive_report(&link, report, &link.packer);
    kiln_arena arena = {0};
    const wire_answer *answer =
        proxy_take_message(&kiln__proxy__answer__descriptor, kiln_buffer_span(&question.answer), &arena);
    kiln_gpu_adapter_info adapter;
    for (size_t i = 0; answer && i < answer->n_adapters; i++)
        if (proxy_decode_adapter(answer->adapters[i], &adapter))
            fuzz_touch_text(adapter.name);
    kiln_arena_free(&arena);
    kiln_buffer_free(&question.answer);
    proxy_packer_free(&link.packer);
    kiln_condition_destroy(link.changed);
    kiln_mutex_destroy(link.lock);
    free(buffer.bytes);
    free(timer.bytes);
    return !link.is_lost;
}

static void check_report(void *user, kiln_span report) {
    (void)user;
    kiln_arena arena = {0};
    FUZZ_CHECK(proxy_take_message(&kiln__proxy__report__descriptor, report, &arena));
    kiln_arena_free(&arena);
}

static void ignore_end(void *user, const char *why) {
    (void)user;
    (void)why;
}

static bool run_as_server(kiln_cursor input) {
    static const kiln_serve_settings settings = {
        .backend = "mock", .rays = "on", .plugin_folder = PLUGIN_FOLDER, .memory = 16 << 20};
    /* libFuzzer cannot follow code that is unloaded. */
    static kiln_plugin mock;
    FUZZ_CHECK(mock.handle || kiln_plugin_open_in(&mock, PLUGIN_FOLDER, "kiln-gpu-mock"));
    proxy_session *session = proxy_session_create(&settings, &(proxy_client){check_report, ignore_end, NULL});
    bool goes_on = true;
    while (goes_on && input.left > 4) {
        size_t length = kiln_take_u32(&input);
        length = KILN_MIN(length, input.left);
        goes_on = proxy_session_run(session, (kiln_span){kiln_take(&input, length), length});
    }
    proxy_session_finish(session);
    proxy_session_destroy(session);
    return goes_on;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *bytes = (const char *)data;
    fuzz_accepted = size >= 4 && kiln_load_u32(bytes) == 'R'
                        ? hear_as_client((kiln_span){bytes + 4, size - 4})
                        : run_as_server(kiln_cursor_over((kiln_span){bytes, size}));
    return 0;
}
