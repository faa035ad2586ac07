#ifndef KILN_WORKER_TOKENS_H
#define KILN_WORKER_TOKENS_H

#include "system/digest.h"

/* A digest of shaderc's preprocessed text that ignores layout and #line, and nothing else. */
kiln_digest kiln_digest_tokens(kiln_span text, uint64_t *token_bytes);
/* The same for the other compilers, which write strings and characters as the source has them. */
kiln_digest kiln_digest_tokens_as_written(kiln_span text, uint64_t *token_bytes);

#endif
