/* What a session tells its client. */
#include "render/gpu/backends/proxy/session/state.h"

void session_send_event(const proxy_session *session, wire_event *event) {
    kiln_buffer report = {0};
    proxy_put_event(&report, event);
    session->client.send(session->client.user, kiln_buffer_span(&report));
    kiln_buffer_free(&report);
}

void session_end(proxy_session *session, const char *why) {
    if (!atomic_exchange(&session->has_ended, true))
        session->client.end(session->client.user, why);
}

void session_answer(proxy_session *session, uint32_t ticket, kiln_result result, wire_answer *answer) {
    answer->ticket = ticket;
    answer->result = result;
    if (ticket)
        session_send_event(session, WIRE_EVENT(ANSWER, .answer = answer));
    if (result == KILN_ERROR_DEVICE_LOST)
        session_end(session, "its device was lost");
    else if (result && (!ticket || result == KILN_ERROR_CORRUPT || !session->backend))
        session_end(session, "it could not carry out a call");
}
