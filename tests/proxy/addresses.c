/* Which addresses count as loopback, and what the others need. No socket is opened. */
#include "render/gpu/backends/proxy/wire/address.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void only_loopback_does_without_a_token_and_tls(void **state) {
    (void)state;
    static const char *const own[] = {
        "127.0.0.1:1", "127.8.9.10:0", "localhost:1", "LocalHost:1", "[::1]:1", ":1", "1"};
    static const char *const others[] = {"0.0.0.0:1",     "[::]:1",       "192.0.2.1:1",   "128.0.0.1:1",
                                         "127.1:1",       "0127.0.0.1:1", "127.0.0.256:1", "127.0.0.1.example:1",
                                         "127.0.0.1.1:1", "example:1",    "[::1:1]:1",     "localhost.example:1"};
    proxy_address address;
    for (size_t i = 0; i < KILN_COUNT(own); i++) {
        assert_true(proxy_address_parse(kiln_span_of(own[i]), &address));
        assert_null(proxy_address_lacks(&address, false, false));
    }
    for (size_t i = 0; i < KILN_COUNT(others); i++) {
        assert_true(proxy_address_parse(kiln_span_of(others[i]), &address));
        assert_string_equal(proxy_address_lacks(&address, false, false), "a token and TLS");
        assert_string_equal(proxy_address_lacks(&address, true, false), "TLS");
        assert_string_equal(proxy_address_lacks(&address, false, true), "a token");
        assert_null(proxy_address_lacks(&address, true, true));
    }
}

static void an_address_is_a_host_and_a_port_and_nothing_else(void **state) {
    (void)state;
    static const char *const bad[] = {
        "",       ":",    "host",  "host:", "host:65536", "host:-1", "host:1x",       "host:01",         "::1:1",
        "[::1:1", "[]:1", "a b:1", "a,b:1", "unix:1",     "unix:/a", "dns:///host:1", "host:99999999999"};
    proxy_address address;
    for (size_t i = 0; i < KILN_COUNT(bad); i++)
        assert_false(proxy_address_parse(kiln_span_of(bad[i]), &address));
    assert_true(proxy_address_parse(kiln_span_of(":65535"), &address));
    assert_string_equal(address.host, "127.0.0.1");
    assert_int_equal(address.port, 65535);
}

int main(void) {
    const struct CMUnitTest addresses[] = {
        cmocka_unit_test(only_loopback_does_without_a_token_and_tls),
        cmocka_unit_test(an_address_is_a_host_and_a_port_and_nothing_else),
    };
    return cmocka_run_group_tests(addresses, NULL, NULL);
}
