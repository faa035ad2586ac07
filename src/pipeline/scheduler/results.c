/* A result in a cache is the code's digest, the positions key, and the rest of the product. The code is an entry of
 * its own, under its digest, so it is stored and loaded once however many results lead to it. */
#include "pipeline/scheduler/work.h"

typedef struct record {
    kiln_digest code, positions;
    kiln_span reflection, log, debug;
    uint64_t compile_ns;
} record;

/* A look-up in the shared cache: first of the record, then of its code. */
typedef struct fetch {
    kiln_scheduler *scheduler;
    kiln_work *work;
    kiln_blob *bytes;
    record record;
} fetch;

static bool read_record(kiln_span bytes, record *r) {
    kiln_cursor cursor = kiln_cursor_over(bytes);
    r->code = kiln_take_digest(&cursor);
    r->positions = kiln_take_digest(&cursor);
    r->reflection = kiln_take_span(&cursor);
    r->log = kiln_take_span(&cursor);
    r->debug = kiln_take_span(&cursor);
    r->compile_ns = kiln_take_number(&cursor);
    return !cursor.failed;
}

static kiln_blob *code_if_it_is(kiln_span bytes, const kiln_digest *digest) {
    kiln_blob *code = kiln_blob_create(bytes);
    if (kiln_digest_equal(&code->digest, digest))
        return code;
    kiln_blob_release(code);
    return NULL;
}

static kiln_blob *load_code(kiln_store *store, const kiln_digest *digest) {
    kiln_buffer bytes = {0};
    kiln_blob *code = kiln_store_get(store, digest, &bytes) ? code_if_it_is(kiln_buffer_span(&bytes), digest) : NULL;
    kiln_buffer_free(&bytes);
    return code;
}

/* Work that is done and only holds code, so that results which share it find it in memory. */
static kiln_work *find_holder(const kiln_scheduler *scheduler, const kiln_digest *digest) {
    kiln_work *holder = kiln_work_find(scheduler, digest);
    return holder && holder->product.code && kiln_digest_equal(&holder->product.code->digest, digest) ? holder : NULL;
}

static void adopt(kiln_scheduler *scheduler, kiln_work *work, const record *r, kiln_blob *code) {
    kiln_work *holder = find_holder(scheduler, &r->code);
    if (!holder) {
        holder = kiln_work_create(scheduler, &r->code, &(kiln_task){0}, 0);
        holder->state = KILN_WORK_DONE;
        holder->product.code = kiln_blob_retain(code);
    }
    kiln_work_await(scheduler, work, holder);
    work->positions = r->positions;
    work->from_cache = true;
    work->product = (kiln_product){kiln_blob_retain(holder->product.code), kiln_blob_or_null(r->reflection),
                                   kiln_blob_or_null(r->log), kiln_blob_or_null(r->debug), r->compile_ns};
}

bool kiln_product_load(kiln_scheduler *scheduler, kiln_work *work) {
    kiln_buffer bytes = {0};
    record r;
    kiln_blob *code = NULL;
    if (kiln_store_get(scheduler->store, &work->key, &bytes) && read_record(kiln_buffer_span(&bytes), &r)) {
        const kiln_work *holder = find_holder(scheduler, &r.code);
        code = holder ? kiln_blob_retain(holder->product.code) : load_code(scheduler->store, &r.code);
    }
    bool found = code != NULL;
    if (found)
        adopt(scheduler, work, &r, code);
    kiln_blob_release(code);
    kiln_buffer_free(&bytes);
    return found;
}

/* Takes over `code`, which is null for a miss. */
static void end_fetch(fetch *f, kiln_shared_outcome answer, kiln_blob *code, bool code_is_new) {
    kiln_scheduler *scheduler = f->scheduler;
    kiln_work *work = f->work;
    kiln_scheduler_lock_and_take_back(scheduler, work);
    work->shared_answer = answer;
    if (code) {
        if (code_is_new && !find_holder(scheduler, &code->digest))
            KILN_PUSH(scheduler->writes, (kiln_cache_write){code->digest, kiln_blob_retain(code), .here = true});
        KILN_PUSH(scheduler->writes, (kiln_cache_write){work->key, kiln_blob_retain(f->bytes), .here = true});
        adopt(scheduler, work, &f->record, code);
        kiln_work_complete(scheduler, work);
    } else {
        kiln_queue_add(scheduler, work);
    }
    kiln_scheduler_unlock_and_write(scheduler, work);
    kiln_blob_release(code);
    kiln_blob_release(f->bytes);
    free(f);
}

static void on_code(void *user, kiln_shared_outcome answer, kiln_span value) {
    fetch *f = user;
    kiln_blob *code = answer == KILN_SHARED_HIT ? code_if_it_is(value, &f->record.code) : NULL;
    end_fetch(f, answer == KILN_SHARED_HIT && !code ? KILN_SHARED_FAULT : answer, code, true);
}

static void on_record(void *user, kiln_shared_outcome answer, kiln_span value) {
    fetch *f = user;
    f->bytes = kiln_blob_create(value);
    if (answer != KILN_SHARED_HIT || !read_record(kiln_blob_span(f->bytes), &f->record)) {
        end_fetch(f, answer == KILN_SHARED_HIT ? KILN_SHARED_FAULT : answer, NULL, false);
        return;
    }
    kiln_blob *code = load_code(f->scheduler->store, &f->record.code);
    if (code)
        end_fetch(f, KILN_SHARED_HIT, code, false);
    else if (!kiln_shared_get(f->scheduler->shared, &f->record.code, on_code, f))
        end_fetch(f, KILN_SHARED_FAULT, NULL, false);
}

bool kiln_product_fetch(kiln_scheduler *scheduler, kiln_work *work) {
    if (!scheduler->shared)
        return false;
    fetch *f = KILN_NEW(fetch, 1);
    *f = (fetch){.scheduler = scheduler, .work = work};
    if (!kiln_shared_get(scheduler->shared, &work->key, on_record, f)) {
        work->shared_answer = KILN_SHARED_FAULT;
        free(f);
        return false;
    }
    kiln_work_estimate(scheduler, work);
    work->state = KILN_WORK_RUNNING;
    return true;
}

void kiln_product_save(kiln_scheduler *scheduler, const kiln_work *work, bool code_is_new) {
    const kiln_product *product = &work->product;
    /* Code that this machine had already may still be new to the team. */
    if (code_is_new || scheduler->shared)
        KILN_PUSH(scheduler->writes, (kiln_cache_write){product->code->digest, kiln_blob_retain(product->code),
                                                        .here = code_is_new, .for_team = true});
    kiln_buffer bytes = {0};
    kiln_put_digest(&bytes, &product->code->digest);
    kiln_put_digest(&bytes, &work->positions);
    kiln_put_span(&bytes, kiln_blob_span(product->reflection));
    kiln_put_span(&bytes, kiln_blob_span(product->log));
    kiln_put_span(&bytes, kiln_blob_span(product->debug));
    kiln_put_number(&bytes, product->compile_ns);
    KILN_PUSH(scheduler->writes, (kiln_cache_write){work->key, kiln_blob_create(kiln_buffer_span(&bytes)), .here = true,
                                                    .for_team = true});
    kiln_buffer_free(&bytes);
}
