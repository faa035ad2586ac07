/* What cache.c and its seeds agree on. */
#ifndef KILN_TESTS_FUZZ_CACHE_H
#define KILN_TESTS_FUZZ_CACHE_H

/* Both a cached shader and the project's one file. */
#define FUZZ_CODE "code"

typedef enum kiln_fuzzed_record {
    FUZZ_LOCAL_ENTRY, /* These two lack their checksums, and have a key of zeros. */
    FUZZ_SHARED_ENTRY,
    FUZZ_STAMP,
    FUZZ_LAST_BUILD,
    FUZZ_RESULT,
    FUZZ_PACK_MEMO,
} kiln_fuzzed_record;

#endif
