/* measure_cost PROGRAM ARG...: runs it, and prints its CPU seconds and the peak bytes of its largest process. A child's
 * peak starts from its parent's, so measured from Python a small program would seem as large as Python. */
#include <spawn.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>

extern char **environ;

static double seconds(struct timeval time) {
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char **argv) {
    pid_t child;
    int status;
    struct rusage usage;
    if (argc < 2 || posix_spawn(&child, argv[1], NULL, NULL, argv + 1, environ) || waitpid(child, &status, 0) < 0 ||
        status || getrusage(RUSAGE_CHILDREN, &usage))
        return 1;
    printf("\n%f %ld\n", seconds(usage.ru_utime) + seconds(usage.ru_stime), usage.ru_maxrss * 1024);
    return 0;
}
