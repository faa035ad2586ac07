/* Bytes go in chunks, and one that the server has kept goes as its digest. The client decides what is kept, so it knows
 * without asking. */
#include "render/gpu/backends/proxy/client/client.h"
#include "system/digest.h"

/* False if the server has it already. */
static bool plan_keeping(proxy_link *link, const kiln_digest *digest, size_t size, Kiln__Proxy__Chunk *chunk) {
    if (kiln_table_find(&link->kept, kiln_digest_span(digest)))
        return false;
    uint64_t cost = size + PROXY_CHUNK_COST;
    chunk->keep = cost <= link->cache_size;
    chunk->forget = chunk->keep && link->kept_cost + cost > link->cache_size;
    if (chunk->forget) {
        kiln_table_free(&link->kept);
        link->kept_cost = 0;
    }
    if (chunk->keep) {
        kiln_table_insert(&link->kept, kiln_digest_span(digest), NULL);
        link->kept_cost += cost;
    }
    return true;
}

static void stage_chunk(proxy_link *link, kiln_span bytes, bool reusable) {
    Kiln__Proxy__Chunk *chunk = WIRE(Chunk, chunk, .keep = false);
    kiln_digest digest = reusable ? kiln_digest_of(bytes) : (kiln_digest){{0}};
    wire_packed packed;
    if (reusable && !plan_keeping(link, &digest, bytes.size, chunk)) {
        chunk->digest = (ProtobufCBinaryData){KILN_DIGEST_SIZE, digest.bytes};
    } else {
        packed = proxy_pack(&link->packer, bytes);
        chunk->bytes = &packed;
    }
    kiln_mutex_lock(link->lock);
    proxy_make_room(link);
    proxy_queue(link, WIRE_CALL(CHUNK, .chunk = chunk));
    kiln_mutex_unlock(link->lock);
}

void proxy_stage(proxy_link *link, kiln_span bytes, bool reusable) {
    for (size_t at = 0; at < bytes.size; at += PROXY_CHUNK_SIZE) {
        kiln_span chunk = {bytes.data + at, KILN_MIN(bytes.size - at, (size_t)PROXY_CHUNK_SIZE)};
        stage_chunk(link, chunk, reusable && chunk.size >= PROXY_LEAST_KEPT);
    }
}

/* The GPU never reads a readback buffer, so what the host writes there stays here. */
kiln_result proxy_unmap(void *native, kiln_gpu_object *buffer, uint64_t offset, uint64_t size) {
    proxy_device *device = native;
    proxy_link *link = device->link;
    const proxy_object *mirror = buffer->native;
    kiln_result result = KILN_OK;
    for (uint64_t at = offset; buffer->buffer.memory == KILN_GPU_MEMORY_UPLOAD && at < offset + size && !result;
         at += PROXY_CHUNK_SIZE) {
        kiln_span bytes = {(const char *)mirror->bytes + at,
                           (size_t)KILN_MIN(offset + size - at, (uint64_t)PROXY_CHUNK_SIZE)};
        kiln_mutex_lock(link->staging_lock);
        proxy_stage(link, bytes, true);
        kiln_mutex_lock(link->lock);
        proxy_queue(link, WIRE_CALL(WRITE, .device = device->number,
                                    .write = WIRE(Write, write, .object = mirror->number, .offset = at)));
        result = link->is_lost ? proxy_report_loss(link, device) : KILN_OK;
        kiln_mutex_unlock(link->lock);
        kiln_mutex_unlock(link->staging_lock);
    }
    return result;
}

kiln_result proxy_load_pipeline_cache(void *native, const void *bytes, size_t size) {
    proxy_device *device = native;
    proxy_link *link = device->link;
    proxy_question question;
    kiln_mutex_lock(link->staging_lock);
    kiln_mutex_lock(link->lock);
    bool fits = size <= link->memory - link->cost;
    kiln_mutex_unlock(link->lock);
    if (fits) {
        proxy_stage(link, (kiln_span){bytes, size}, false);
        kiln_mutex_lock(link->lock);
        proxy_begin_question(link, WIRE_CALL(LOAD_PIPELINES, .device = device->number, .load_pipelines = WIRE_NOTHING),
                             &question);
        kiln_mutex_unlock(link->lock);
    }
    kiln_mutex_unlock(link->staging_lock);
    if (!fits)
        return KILN_GPU_FAIL(device->host, KILN_ERROR_MEMORY, "gpu.memory",
                             "the server at %s has no room left for a pipeline cache", link->settings->name);
    return proxy_await_result(device, &question);
}
