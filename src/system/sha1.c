#include "system/sha1.h"

/* Not EVP, for the reason that digest.c gives. */
#define OPENSSL_API_COMPAT 0x10100000L
#include <openssl/sha.h>

void kiln_sha1(kiln_span bytes, char out[KILN_SHA1_SIZE]) {
    SHA_CTX state;
    SHA1_Init(&state);
    SHA1_Update(&state, bytes.data, bytes.size);
    SHA1_Final((unsigned char *)out, &state);
}
