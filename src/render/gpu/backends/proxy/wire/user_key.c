#include "render/gpu/backends/proxy/wire/user_key.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"

const char *proxy_user_key(const char *name, kiln_digest *key) {
    kiln_arena arena = {0};
    const char *caches = kiln_user_cache_folder(&arena);
    const char *fault = "the user has no home";
    if (caches) {
        int error = kiln_private_key_get(kiln_path_join(&arena, caches, "kiln-serve"), name, key);
        fault = error ? kiln_os_error_text(error) : NULL;
    }
    kiln_arena_free(&arena);
    return fault;
}

const char *proxy_user_token(kiln_arena *arena, const char **token) {
    kiln_digest key;
    const char *fault = proxy_user_key("token.key", &key);
    if (fault)
        return fault;
    char *digits = kiln_arena_alloc(arena, 2 * KILN_DIGEST_SIZE + 1, 1);
    kiln_to_hex(digits, key.bytes, KILN_DIGEST_SIZE);
    *token = digits;
    return NULL;
}
