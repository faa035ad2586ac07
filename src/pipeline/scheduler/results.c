/* A result in the cache is the code's digest, the positions key, and the rest of the product. The code is an entry of
 * its own, under its digest, so it is stored and loaded once however many results lead to it. */
#include "pipeline/scheduler/work.h"

static kiln_work *load_code(kiln_scheduler *scheduler, const kiln_digest *digest) {
    kiln_work *holder = kiln_work_find(scheduler, digest);
    if (holder)
        return holder;
    kiln_buffer bytes = {0};
    kiln_blob *code =
        kiln_store_get(scheduler->store, digest, &bytes) ? kiln_blob_create(kiln_buffer_span(&bytes)) : NULL;
    kiln_buffer_free(&bytes);
    if (!code || !kiln_digest_equal(&code->digest, digest)) {
        kiln_blob_release(code);
        return NULL;
    }
    holder = kiln_work_create(scheduler, digest, &(kiln_task){0}, 0);
    holder->state = KILN_WORK_DONE;
    holder->product.code = code;
    return holder;
}

bool kiln_result_load(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_buffer record = {0};
    bool found = kiln_store_get(scheduler->store, &work->key, &record);
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&record));
    kiln_digest code = kiln_take_digest(&cursor), positions = kiln_take_digest(&cursor);
    kiln_span reflection = kiln_take_span(&cursor), log = kiln_take_span(&cursor), debug = kiln_take_span(&cursor);
    uint64_t compile_ns = kiln_take_number(&cursor);
    kiln_work *holder = found && !cursor.failed ? load_code(scheduler, &code) : NULL;
    if (holder) {
        kiln_work_await(scheduler, work, holder);
        work->positions = positions;
        work->product = (kiln_product){kiln_blob_retain(holder->product.code), kiln_blob_or_null(reflection),
                                       kiln_blob_or_null(log), kiln_blob_or_null(debug), compile_ns};
    }
    kiln_buffer_free(&record);
    return holder != NULL;
}

void kiln_result_save(kiln_scheduler *scheduler, const kiln_work *work, bool with_code) {
    const kiln_product *product = &work->product;
    if (with_code)
        KILN_PUSH(scheduler->writes, (kiln_cache_write){product->code->digest, kiln_blob_retain(product->code)});
    kiln_buffer record = {0};
    kiln_put_digest(&record, &product->code->digest);
    kiln_put_digest(&record, &work->positions);
    kiln_put_span(&record, kiln_blob_span(product->reflection));
    kiln_put_span(&record, kiln_blob_span(product->log));
    kiln_put_span(&record, kiln_blob_span(product->debug));
    kiln_put_number(&record, product->compile_ns);
    KILN_PUSH(scheduler->writes, (kiln_cache_write){work->key, kiln_blob_create(kiln_buffer_span(&record))});
    kiln_buffer_free(&record);
}
