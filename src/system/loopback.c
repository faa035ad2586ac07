#include "system/loopback.h"

#include "core/text.h"

#include <uv.h>

enum {
    LOOPBACK_NET = 127
};

bool kiln_is_loopback(const char *host) {
    unsigned char address[4];
    return kiln_text_equal_any_case(host, "localhost") || kiln_text_equal(host, "[::1]") ||
           (uv_inet_pton(AF_INET, host, address) == 0 && address[0] == LOOPBACK_NET);
}
