/* A `kiln serve` of the test's own, on loopback. It ends with the test, however that ends. */
#ifndef KILN_TESTS_PROXY_SERVER_H
#define KILN_TESTS_PROXY_SERVER_H

#include <stddef.h>
#include <sys/types.h>

typedef struct test_server {
    pid_t process;
    char address[32];
    char options[64]; /* For the back end, with a timeout that no load on the machine reaches. */
} test_server;

/* `more` is one more option with its value, or two nulls. */
test_server start_server(const char *backend, const char *more, const char *value);
void stop_server(test_server *server);
/* The processes that serve its clients. Returns how many. */
size_t list_sessions(const test_server *server, pid_t *out, size_t most);

#endif
