/* Bytes on their way into an object, and the cache that saves sending them twice. It is this client's alone. */
#include "render/gpu/backends/proxy/session/state.h"
#include "system/digest.h"

void session_forget_kept(proxy_session *session) {
    for (size_t i = 0; i < session->kept.count; i++) {
        kiln_buffer_free(session->kept.entries[i].pointer);
        free(session->kept.entries[i].pointer);
    }
    kiln_table_free(&session->kept);
    session->kept_cost = 0;
}

static kiln_result keep(proxy_session *session, kiln_span bytes) {
    session->kept_cost += bytes.size + PROXY_CHUNK_COST;
    if (session->kept_cost > session_cache_size(session))
        return SESSION_REFUSE(session, "the upload cache is full");
    kiln_digest digest = kiln_digest_of(bytes);
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(&session->kept, kiln_digest_span(&digest), &is_new);
    if (is_new) {
        entry->pointer = KILN_NEW(kiln_buffer, 1);
        kiln_buffer_add(entry->pointer, bytes.data, bytes.size);
    }
    return KILN_OK;
}

kiln_result session_stage(proxy_session *session, const Kiln__Proxy__Chunk *chunk) {
    if (chunk->forget)
        session_forget_kept(session);
    kiln_span bytes;
    if (chunk->digest.len) {
        const kiln_table_entry *entry =
            kiln_table_find(&session->kept, (kiln_span){(const char *)chunk->digest.data, chunk->digest.len});
        if (!entry)
            return SESSION_REFUSE(session, "this client has sent nothing with that digest");
        bytes = kiln_buffer_span(entry->pointer);
    } else if (!proxy_unpack(&session->packer, chunk->bytes, &bytes)) {
        return SESSION_REFUSE(session, "a chunk is empty, damaged or over 1 MiB");
    } else if (chunk->keep) {
        KILN_TRY(keep(session, bytes));
    }
    /* What is staged beyond one chunk can only become an object. */
    if (session->staged.size + bytes.size > session_object_memory(session) - session->cost + PROXY_CHUNK_SIZE)
        return SESSION_REFUSE(session, "more is staged than this client has memory left for");
    kiln_buffer_add(&session->staged, bytes.data, bytes.size);
    return KILN_OK;
}
