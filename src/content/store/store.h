/* The local cache: values under 256-bit keys, one file each. Any number of threads and processes may share a folder.
 * It never fails: damage is a miss, and a value that cannot be written is dropped. */
#ifndef KILN_CONTENT_STORE_H
#define KILN_CONTENT_STORE_H

#include "core/report.h"
#include "system/digest.h"

typedef struct kiln_store kiln_store;

typedef struct kiln_store_usage {
    uint64_t entries;
    uint64_t bytes; /* On disk: each entry is rounded up to whole blocks. */
} kiln_store_usage;

/* A null folder or a zero limit is taken from KILN_CACHE and KILN_CACHE_SIZE, or else from the defaults. */
kiln_result kiln_store_open(const char *folder, uint64_t limit, const kiln_reporter *reporter, kiln_store **out);
void kiln_store_close(kiln_store *store);
const char *kiln_store_folder(const kiln_store *store);
uint64_t kiln_store_limit(const kiln_store *store);

/* Replaces `value`. False for a miss. These two accept a null store, which keeps nothing. */
bool kiln_store_get(kiln_store *store, const kiln_digest *key, kiln_buffer *value);
void kiln_store_put(kiln_store *store, const kiln_digest *key, kiln_span value);
/* The same, for a value that is these in turn. */
void kiln_store_put_parts(kiln_store *store, const kiln_digest *key, const kiln_span *parts, size_t count);
/* Books what was put and evicts down to the limit. Warns, once, if something could not be written. */
void kiln_store_flush(kiln_store *store, const kiln_reporter *reporter);

kiln_store_usage kiln_store_measure(kiln_store *store);
/* Removes the least recently used entries until at most `bytes` remain. Returns what went. */
kiln_store_usage kiln_store_prune(kiln_store *store, uint64_t bytes);

/* "500M", "5G", "64KiB" or plain bytes; units are powers of 1024. */
bool kiln_parse_size(const char *text, uint64_t *bytes);

#endif
