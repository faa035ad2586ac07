/* Finding streams that have much in common, by samples of their 16-byte runs. */
#ifndef KILN_PACK_SIMILARITY_H
#define KILN_PACK_SIMILARITY_H

#include "core/cursor.h"

/* Marks the streams that together hold most of what the others repeat, up to about `budget` bytes. */
void kiln_choose_dictionary(const kiln_span *streams, size_t count, size_t budget, bool *chosen);

typedef struct kiln_sketch {
    uint16_t least[128];
} kiln_sketch;

kiln_sketch kiln_sketch_of(kiln_span stream);
/* From 0 to 128. */
uint32_t kiln_sketch_similarity(const kiln_sketch *a, const kiln_sketch *b);

#endif
