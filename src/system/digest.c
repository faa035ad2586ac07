#include "system/digest.h"

/* OpenSSL 3's replacement, EVP, takes milliseconds to start and allocates for every digest. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/sha.h>

_Static_assert(sizeof(SHA256_CTX) <= sizeof(kiln_key), "a key must hold OpenSSL's state");

static SHA256_CTX *state_of(kiln_key *key) {
    return (SHA256_CTX *)(void *)key->state;
}

kiln_digest kiln_digest_of(kiln_span bytes) {
    kiln_key key;
    SHA256_Init(state_of(&key));
    SHA256_Update(state_of(&key), bytes.data, bytes.size);
    return kiln_key_end(&key);
}

kiln_key kiln_key_begin(const char *purpose) {
    kiln_key key = {{0}};
    SHA256_Init(state_of(&key));
    kiln_key_add_text(&key, "purpose", purpose);
    return key;
}

void kiln_key_add(kiln_key *key, const char *label, kiln_span value) {
    unsigned char size[8];
    kiln_store_u64(size, value.size);
    SHA256_Update(state_of(key), label, strlen(label) + 1);
    SHA256_Update(state_of(key), size, sizeof size);
    SHA256_Update(state_of(key), value.data, value.size);
}

void kiln_key_add_text(kiln_key *key, const char *label, const char *text) {
    kiln_key_add(key, label, kiln_span_of(text));
}

void kiln_key_add_digest(kiln_key *key, const char *label, const kiln_digest *digest) {
    kiln_key_add(key, label, kiln_digest_span(digest));
}

kiln_digest kiln_key_end(kiln_key *key) {
    kiln_digest digest;
    SHA256_Final(digest.bytes, state_of(key));
    return digest;
}

void kiln_sha1(kiln_span bytes, char out[KILN_SHA1_SIZE]) {
    SHA_CTX state;
    SHA1_Init(&state);
    SHA1_Update(&state, bytes.data, bytes.size);
    SHA1_Final((unsigned char *)out, &state);
}
