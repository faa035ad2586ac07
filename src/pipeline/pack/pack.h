/* Writing a library: first as bytes, then into its folder. docs/library-format.md gives the layout. */
#ifndef KILN_PACK_PACK_H
#define KILN_PACK_PACK_H

#include "content/store/store.h"
#include "pipeline/pack/compress.h"
#include "pipeline/pack/content.h"

/* In a library's folder: a second library, with each permutation's debug data in place of its code. */
#define KILN_DEBUG_FOLDER "debug"

typedef struct kiln_pack_options {
    kiln_pack_level level;
    uint32_t threads;
    kiln_store *cache;            /* Keeps compressed groups. May be null. */
    kiln_digest tools;            /* With a cache: what kiln_pack_tools gave. */
    const kiln_digest *companion; /* For debug data: the identity of the library that it describes. */
} kiln_pack_options;

typedef struct kiln_packed_file {
    const char *name;
    kiln_buffer bytes;
} kiln_packed_file;

typedef struct kiln_packed {
    KILN_ARRAY(kiln_packed_file) files; /* The chunks, then the manifest. None for no library. */
    uint32_t chunks_packed;             /* Those that were not wholly in the cache. */
    uint64_t bytes;
    kiln_arena arena;
} kiln_packed;

/* Stands for the code that packs: a cache must not answer for another. */
kiln_digest kiln_pack_tools(void);
/* The content is finished, and each family has its chunk. The bytes depend on that, the level and the tools alone. */
kiln_packed kiln_pack(const kiln_content *content, const kiln_pack_options *options);
void kiln_packed_free(kiln_packed *packed);
/* Opens it without writing it. `packed` must outlive the library. */
kiln_result kiln_packed_open(const kiln_packed *packed, const char *shown_folder, const kiln_reporter *reporter,
                             kiln_library **out);

/* commit.c: replaces the library in `folder` whole or not at all, and leaves alone every file that Kiln did not write.
 * With no files in `debug`, old debug data is removed; with null, it stays. */
kiln_result kiln_packed_commit(const kiln_packed *packed, const kiln_packed *debug, const char *folder,
                               const kiln_reporter *reporter);

/* debug.c: opens the debug data beside `library`. If there is none, or it is another build's, fails with NOT_FOUND,
 * which is reported only if `required`. */
kiln_result kiln_library_open_debug(const kiln_library *library, bool required, kiln_library **out);

/* parallel.c: calls `work` once for each index below `count`, on up to `threads` threads, the caller's among them. */
void kiln_parallel_for(size_t count, uint32_t threads, void (*work)(void *user, size_t index), void *user);

#endif
