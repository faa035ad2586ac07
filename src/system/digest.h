/* SHA-256, which names content, and keys made of labelled fields. */
#ifndef KILN_SYSTEM_DIGEST_H
#define KILN_SYSTEM_DIGEST_H

#include "core/buffer.h"

#include <stdalign.h>

enum {
    KILN_DIGEST_SIZE = 32,
    KILN_SHA1_SIZE = 20
};

typedef struct kiln_digest {
    unsigned char bytes[KILN_DIGEST_SIZE];
} kiln_digest;

kiln_digest kiln_digest_of(kiln_span bytes);

static inline kiln_span kiln_digest_span(const kiln_digest *digest) {
    return (kiln_span){(const char *)digest->bytes, KILN_DIGEST_SIZE};
}

static inline bool kiln_digest_equal(const kiln_digest *a, const kiln_digest *b) {
    return memcmp(a->bytes, b->bytes, KILN_DIGEST_SIZE) == 0;
}

static inline void kiln_put_digest(kiln_buffer *buffer, const kiln_digest *digest) {
    kiln_buffer_add(buffer, digest->bytes, KILN_DIGEST_SIZE);
}

static inline kiln_digest kiln_take_digest(kiln_cursor *cursor) {
    kiln_digest digest;
    kiln_take_into(cursor, digest.bytes, KILN_DIGEST_SIZE);
    return digest;
}

/* Each field goes in with its label and length, so that neighbours cannot run together. */
typedef struct kiln_key {
    alignas(uint64_t) unsigned char state[128];
} kiln_key;

kiln_key kiln_key_begin(const char *purpose);
void kiln_key_add(kiln_key *key, const char *label, kiln_span value);
void kiln_key_add_text(kiln_key *key, const char *label, const char *text);
void kiln_key_add_digest(kiln_key *key, const char *label, const kiln_digest *digest);
kiln_digest kiln_key_end(kiln_key *key);

/* Only to check other people's formats. */
void kiln_sha1(kiln_span bytes, char out[KILN_SHA1_SIZE]);

#endif
