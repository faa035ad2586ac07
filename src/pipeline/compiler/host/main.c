/* kiln-compiler-host COMPILER LIBRARY: keeps the library loaded, and answers requests from stdin until that closes. */
#include "core/text.h"
#include "pipeline/compiler/host/library.h"
#include "system/decode.h"
#include "system/host.h"

static const kiln_library_driver *driver_for(const char *compiler) {
    static const kiln_library_driver *const drivers[] = {&kiln_dxcompiler_driver, &kiln_d3dcompiler_driver,
                                                         &kiln_shaderc_driver};
    for (size_t i = 0; i < KILN_COUNT(drivers); i++)
        if (kiln_text_equal(drivers[i]->compiler, compiler))
            return drivers[i];
    return NULL;
}

int main(int argc, char **argv) {
    const kiln_library_driver *driver = argc == 3 ? driver_for(argv[1]) : NULL;
    if (!driver) {
        fputs("kiln-compiler-host is started by Kiln's workers. To build shaders, run `kiln build`.\n", stderr);
        return 2;
    }
    FILE *channel = kiln_become_worker();
    kiln_use_utf8();
    static kiln_plugin library;
    static void *state;
    const char *fault = kiln_plugin_open(&library, argv[2]) ? driver->open(&library, &state) : library.error;
    kiln_buffer request = {0}, reply = {0};
    while (channel && kiln_parent_receive_message(SIZE_MAX, &request)) {
        kiln_host_call call = {0};
        if (!kiln_host_request_read(kiln_buffer_span(&request), &call.arena, &call.request))
            break;
        if (fault) {
            call.reply.status = KILN_HOST_FAILED;
            kiln_buffer_add_text(&call.reply.messages, fault);
        } else {
            driver->answer(state, &call);
        }
        kiln_buffer_truncate(&reply, 0);
        kiln_put_host_reply(&reply, &call.reply);
        if (!kiln_parent_send_message(channel, kiln_buffer_span(&reply)))
            break;
        kiln_host_reply_free(&call.reply);
        kiln_arena_free(&call.arena);
    }
    /* The libraries' destructors take time, and nothing is left to save. */
    _Exit(0);
}
