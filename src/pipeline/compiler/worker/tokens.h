#ifndef KILN_WORKER_TOKENS_H
#define KILN_WORKER_TOKENS_H

#include "system/digest.h"

/* A digest of shaderc's preprocessed text that ignores layout and #line, and nothing else. */
kiln_digest kiln_digest_tokens(kiln_span text, uint64_t *token_bytes);

/* shaderc writes a pragma with its words run together, so equal text does not prove equal pragmas. That is harmless
 * only for those that are meant for other compilers. */
bool kiln_has_telling_pragma(kiln_span text);

#endif
