/* libFuzzer's target for all that a server reads from a client. An input is batches, each after its 32-bit size, as
 * `kiln serve --session` takes them; they run on the mock. test_proxy_protocol.py replays findings/ and, when
 * KILN_TEST_SEEDS names a folder, writes seeds there. */
#include "render/gpu/backends/proxy/session/session.h"

static void check_report(void *user, kiln_span report) {
    (void)user;
    kiln_arena arena = {0};
    if (!proxy_take_message(&kiln__proxy__report__descriptor, report, &arena))
        abort();
    kiln_arena_free(&arena);
}

static void ignore_end(void *user, const char *why) {
    (void)user;
    (void)why;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const kiln_serve_settings settings = {.backend = "mock", .plugin_folder = PLUGIN_FOLDER, .memory = 16 << 20};
    /* libFuzzer cannot follow code that is unloaded. */
    static kiln_plugin mock;
    if (!mock.handle && !kiln_plugin_open_in(&mock, PLUGIN_FOLDER, "kiln-gpu-mock"))
        abort();
    proxy_session *session = proxy_session_create(&settings, &(proxy_client){check_report, ignore_end, NULL});
    kiln_cursor input = kiln_cursor_over((kiln_span){(const char *)data, size});
    for (bool goes_on = true; goes_on && input.left > 4;) {
        size_t length = kiln_take_u32(&input);
        length = KILN_MIN(length, input.left);
        goes_on = proxy_session_run(session, (kiln_span){kiln_take(&input, length), length});
    }
    proxy_session_finish(session);
    proxy_session_destroy(session);
    return 0;
}
