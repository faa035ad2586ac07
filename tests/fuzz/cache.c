/* What caches hold. The input's first byte is a kiln_fuzzed_record, and the rest is that record. */
#include "cache.h"
#include "fuzz.h"

#include "content/store/shared_entry.h"
#include "core/checksum.h"
#include "core/text.h"
#include "pipeline/build/stamp.h"
#include "pipeline/pack/memo.h"
#include "pipeline/scheduler/work.h"

/* NOLINTBEGIN(bugprone-reserved-identifier) */
bool __real_kiln_store_get(kiln_store *store, const kiln_digest *key, kiln_buffer *value);
bool __wrap_kiln_store_get(kiln_store *store, const kiln_digest *key, kiln_buffer *value);
/* NOLINTEND(bugprone-reserved-identifier) */

static kiln_span record;

/* Every key but that of FUZZ_CODE holds the record. */
bool __wrap_kiln_store_get(kiln_store *store, const kiln_digest *key, kiln_buffer *value) {
    (void)store;
    kiln_digest code = kiln_digest_of(kiln_span_of(FUZZ_CODE));
    kiln_span held = kiln_digest_equal(key, &code) ? kiln_span_of(FUZZ_CODE) : record;
    kiln_buffer_truncate(value, 0);
    kiln_buffer_add(value, held.data, held.size);
    return true;
}

static bool try_entry(bool shared) {
    kiln_buffer entry = {0}, value = {0};
    kiln_digest key = {{0}};
    kiln_buffer_add(&entry, record.data, record.size);
    kiln_put_u64(&entry, kiln_checksum(entry.data, entry.size));
    kiln_store *store;
    FUZZ_CHECK(!kiln_store_open(FUZZ_ROOT, 1, NULL, &store));
    char name[] = "entries/0/000000000000000000000000000000000000000000000000000000000000000";
    fuzz_disk_add(name, kiln_buffer_span(&entry));
    bool hit = shared ? kiln_shared_entry_read(&key, kiln_buffer_span(&entry), &value)
                      : __real_kiln_store_get(store, &key, &value);
    kiln_store_close(store);
    kiln_buffer_free(&entry);
    kiln_buffer_free(&value);
    return hit;
}

static bool try_stamp(bool last_build) {
    kiln_builder builder = {0};
    kiln_build_request request;
    FUZZ_CHECK(!kiln_build_request_read(&builder, KILN_DESC(kiln_build_desc, .project = FUZZ_ROOT), &request));
    kiln_last_build last = {0};
    kiln_inputs outputs = {0};
    bool holds = last_build ? kiln_last_build_load(&request, &last)
                            : kiln_stamp_restore(&request, &last.inputs, &outputs, &(kiln_build_stats){0});
    kiln_inputs_free(&last.inputs);
    kiln_inputs_free(&outputs);
    kiln_build_request_free(&request);
    return holds;
}

static bool try_result(void) {
    kiln_scheduler *scheduler = kiln_scheduler_create(NULL, &(kiln_digest){{0}});
    kiln_cached cached = {0};
    bool found = kiln_cached_read(scheduler, &(kiln_digest){{1}}, &cached) && kiln_cached_read_code(scheduler, &cached);
    fuzz_touch_log(kiln_blob_span(cached.product.log));
    kiln_product_release(&cached.product);
    kiln_scheduler_destroy(scheduler);
    return found;
}

static bool try_memo(void) {
    kiln_pack_memo memo;
    kiln_pack_memo_open(&memo, &(kiln_pack_options){0}, "project");
    bool holds_any = memo.old.count;
    kiln_pack_memo_close(&memo);
    return holds_any;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    record = (kiln_span){(const char *)data + 1, size - 1};
    fuzz_disk_add("kiln.yaml", kiln_span_of(FUZZ_CODE));
    switch ((kiln_fuzzed_record)*data) {
    case FUZZ_LOCAL_ENTRY:
    case FUZZ_SHARED_ENTRY: fuzz_accepted = try_entry(*data == FUZZ_SHARED_ENTRY); break;
    case FUZZ_STAMP:
    case FUZZ_LAST_BUILD: fuzz_accepted = try_stamp(*data == FUZZ_LAST_BUILD); break;
    case FUZZ_RESULT: fuzz_accepted = try_result(); break;
    case FUZZ_PACK_MEMO: fuzz_accepted = try_memo(); break;
    }
    fuzz_disk_unmount();
    return 0;
}
