/* What packing has worked out for a project before, so that a rebuild looks only at the shaders that changed. */
#ifndef KILN_PACK_MEMO_H
#define KILN_PACK_MEMO_H

#include "pipeline/pack/pack.h"

/* Digest -> 32 bytes. One entry of the cache holds it all, and keeps what the last build used. */
typedef struct kiln_pack_memo {
    const kiln_pack_options *options;
    kiln_digest key;
    kiln_buffer old_pairs, new_pairs;
    kiln_table old;
    bool is_changed;
} kiln_pack_memo;

void kiln_pack_memo_open(kiln_pack_memo *memo, const kiln_pack_options *options, const char *project);
void kiln_pack_memo_close(kiln_pack_memo *memo);

/* Blobs that are to be renumbered come with the digest of their `bytes`, and get that of the result. */
void kiln_pack_memo_identify(kiln_pack_memo *memo, kiln_content *content);
/* Fills `sizes` with about what each family adds to a chunk. The same at every level. */
void kiln_pack_memo_measure(kiln_pack_memo *memo, const kiln_content *content, uint64_t *sizes);

#endif
