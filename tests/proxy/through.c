/* through_proxy BACKEND PROGRAM: runs `PROGRAM proxy OPTIONS` against a server on that back end. */
#include "server.h"

#include <stdlib.h>
#include <unistd.h>

int main(int argc, char **argv) {
    if (argc == 3)
        execl(argv[2], argv[2], "proxy", start_server(argv[1], "--max-clients", "100").options, NULL);
    return EXIT_FAILURE;
}
