/* A product in a cache is the code's digest, the positions key, and the rest of the product. The code is an entry of
 * its own, under its digest, so it is stored and loaded once however many products have it. */
#include "pipeline/scheduler/work.h"

bool kiln_cached_decode(kiln_span bytes, kiln_cached *cached) {
    kiln_cursor cursor = kiln_cursor_over(bytes);
    cached->code_digest = kiln_take_digest(&cursor);
    cached->positions = kiln_take_digest(&cursor);
    cached->product.reflection = kiln_blob_or_null(kiln_take_span(&cursor));
    cached->product.log = kiln_blob_or_null(kiln_take_span(&cursor));
    cached->product.debug = kiln_blob_or_null(kiln_take_span(&cursor));
    cached->product.compile_ns = kiln_take_number(&cursor);
    return !cursor.failed;
}

bool kiln_cached_read(const kiln_scheduler *scheduler, const kiln_digest *key, kiln_cached *cached) {
    KILN_ASSERT(!kiln_scheduler_is_locked(scheduler));
    kiln_buffer bytes = {0};
    bool found = kiln_store_get(scheduler->store, key, &bytes) && kiln_cached_decode(kiln_buffer_span(&bytes), cached);
    kiln_buffer_free(&bytes);
    return found;
}

bool kiln_cached_set_code(kiln_cached *cached, kiln_span bytes) {
    kiln_blob *code = kiln_blob_create(bytes);
    if (!kiln_digest_equal(&code->digest, &cached->code_digest)) {
        kiln_blob_release(code);
        return false;
    }
    cached->product.code = code;
    return true;
}

bool kiln_cached_read_code(const kiln_scheduler *scheduler, kiln_cached *cached) {
    KILN_ASSERT(!kiln_scheduler_is_locked(scheduler));
    kiln_buffer bytes = {0};
    bool found = kiln_store_get(scheduler->store, &cached->code_digest, &bytes) &&
                 kiln_cached_set_code(cached, kiln_buffer_span(&bytes));
    kiln_buffer_free(&bytes);
    return found;
}

void kiln_cached_save(kiln_scheduler *scheduler, const kiln_work *work, bool code_is_new) {
    const kiln_product *product = &work->product;
    /* Code that this machine had already may still be new to the team. */
    if (code_is_new || scheduler->shared)
        KILN_PUSH(scheduler->writes, (kiln_cache_write){product->code->digest, kiln_blob_retain(product->code),
                                                        .here = code_is_new, .for_team = true});
    kiln_buffer bytes = {0};
    kiln_put_digest(&bytes, &product->code->digest);
    kiln_put_digest(&bytes, &work->facts.positions);
    kiln_put_span(&bytes, kiln_blob_span(product->reflection));
    kiln_put_span(&bytes, kiln_blob_span(product->log));
    kiln_put_span(&bytes, kiln_blob_span(product->debug));
    kiln_put_number(&bytes, product->compile_ns);
    KILN_PUSH(scheduler->writes, (kiln_cache_write){work->key, kiln_blob_take(&bytes), .here = true, .for_team = true});
}
