#include "pipeline/compiler/blob.h"

#include "core/memory.h"

kiln_blob *kiln_blob_create(kiln_span bytes) {
    kiln_blob *blob = kiln_resize(NULL, 1, sizeof *blob + bytes.size + 1);
    atomic_init(&blob->references, 1);
    blob->digest = kiln_digest_of(bytes);
    blob->size = bytes.size;
    if (bytes.size)
        memcpy(blob->data, bytes.data, bytes.size);
    blob->data[bytes.size] = '\0';
    return blob;
}

kiln_blob *kiln_blob_take(kiln_buffer *bytes) {
    kiln_blob *blob = kiln_blob_create(kiln_buffer_span(bytes));
    kiln_buffer_free(bytes);
    return blob;
}

kiln_blob *kiln_blob_or_null(kiln_span bytes) {
    return bytes.size ? kiln_blob_create(bytes) : NULL;
}

kiln_blob *kiln_blob_retain(kiln_blob *blob) {
    if (blob)
        blob->references++;
    return blob;
}

void kiln_blob_release(kiln_blob *blob) {
    if (blob && --blob->references == 0)
        free(blob);
}

kiln_span kiln_blob_span(const kiln_blob *blob) {
    return blob ? (kiln_span){blob->data, blob->size} : (kiln_span){"", 0};
}
