/* Immutable bytes with their digest, shared between threads by counting. */
#ifndef KILN_COMPILER_BLOB_H
#define KILN_COMPILER_BLOB_H

#include "system/digest.h"

#include <stdatomic.h>

typedef struct kiln_blob {
    atomic_size_t references;
    kiln_digest digest;
    size_t size;
    char data[]; /* Aligned to 8 bytes and followed by a NUL. */
} kiln_blob;

kiln_blob *kiln_blob_create(kiln_span bytes);
/* Frees the buffer. */
kiln_blob *kiln_blob_take(kiln_buffer *bytes);
/* Null for no bytes. */
kiln_blob *kiln_blob_or_null(kiln_span bytes);
/* These three accept null. */
kiln_blob *kiln_blob_retain(kiln_blob *blob);
void kiln_blob_release(kiln_blob *blob);
kiln_span kiln_blob_span(const kiln_blob *blob);

#endif
