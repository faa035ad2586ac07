#include "server.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* conda-forge's validation layer needs its own C++ library, and `kiln` would load the system's first. */
static void suit_the_layer(void) {
    const char *layers = getenv("VK_LAYER_PATH");
    char library[4096];
    snprintf(library, sizeof library, "%s/../../../lib/libstdc++.so.6", layers ? layers : "");
    if (layers && access(library, R_OK) == 0)
        setenv("LD_PRELOAD", library, 0);
}

test_server start_server(const char *backend, const char *more, const char *value) {
    int ends[2];
    if (pipe(ends) != 0)
        abort();
    const char *const names[] = {"KILN_PROXY_TOKEN", "KILN_PROXY_TOKEN_FILE", "KILN_PROXY_CA"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        unsetenv(names[i]);
    setenv("XDG_CACHE_HOME", CACHE_FOLDER, 1);
    test_server server = {.process = fork()};
    if (!server.process) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        suit_the_layer();
        dup2(ends[1], STDOUT_FILENO);
        execl(KILN_PROGRAM, "kiln", "serve", "--listen", "127.0.0.1:0", "--backend", backend, "--work-timeout", "300",
              more, value, NULL);
        _exit(EXIT_FAILURE);
    }
    close(ends[1]);
    FILE *output = fdopen(ends[0], "r");
    if (server.process < 0 || !output || fscanf(output, "listening on %31s", server.address) != 1)
        abort();
    fclose(output);
    snprintf(server.options, sizeof server.options, "%s,timeout=300", server.address);
    return server;
}

void stop_server(test_server *server) {
    if (!server->process)
        return;
    kill(server->process, SIGKILL);
    waitpid(server->process, NULL, 0);
    server->process = 0;
}

size_t list_sessions(const test_server *server, pid_t *out, size_t most) {
    glob_t found = {0};
    size_t count = 0;
    glob("/proc/[0-9]*/stat", 0, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc && count < most; i++) {
        char line[512];
        FILE *file = fopen(found.gl_pathv[i], "r");
        /* "NUMBER (NAME) STATE PARENT ..." */
        const char *name_end = file && fgets(line, sizeof line, file) ? strrchr(line, ')') : NULL;
        if (name_end && strtol(name_end + 4, NULL, 10) == server->process)
            out[count++] = (pid_t)strtol(line, NULL, 10);
        if (file)
            fclose(file);
    }
    globfree(&found);
    return count;
}
