/* A controller as a third party would write it, with kiln/farm.h alone. It runs one task at a time on this machine,
 * and reports each end twice. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier) */
#include <kiln/farm.h>

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>

#ifndef VERSION
#define VERSION KILN_FARM_INTERFACE
#endif

extern char **environ;

typedef struct echo {
    kiln_farm_event last;
    int reports_left;
} echo;

static bool is_available(const char *address, kiln_farm_reason *reason) {
    snprintf(reason->text, sizeof reason->text, "closed for the day");
    return strcmp(address, "closed") != 0;
}

static void *start(const kiln_farm_desc *desc, kiln_farm_reason *reason) {
    (void)desc, (void)reason;
    return calloc(1, sizeof(echo));
}

static uint32_t capacity(void *farm, const char *tool, kiln_farm_reason *reason) {
    (void)farm, (void)tool, (void)reason;
    return 1;
}

static bool enqueue(void *farm, const kiln_farm_task *task, kiln_farm_reason *reason) {
    (void)reason;
    char *words[16] = {(char *)task->command};
    if (task->argument_count > 14)
        return false;
    memcpy(words + 1, task->arguments, task->argument_count * sizeof *words);
    pid_t child;
    int status = 1;
    if (posix_spawn(&child, task->command, NULL, NULL, words, environ) == 0)
        waitpid(child, &status, 0);
    *(echo *)farm = (echo){{.kind = status ? KILN_FARM_FAILED : KILN_FARM_DONE, .id = task->id}, 2};
    return true;
}

static bool poll(void *farm, uint32_t timeout_ms, kiln_farm_event *event) {
    echo *e = farm;
    if (!e->reports_left) {
        nanosleep(&(struct timespec){timeout_ms / 1000, timeout_ms % 1000 * 1000000L}, NULL);
        return false;
    }
    e->reports_left--;
    *event = e->last;
    return true;
}

static void cancel(void *farm, uint64_t id) {
    (void)farm, (void)id;
}

const kiln_farm_controller *kiln_farm_plugin(void) {
    static const kiln_farm_controller controller = {
        .struct_size = sizeof controller,
        .interface_version = VERSION,
        .name = "echo",
        .is_available = is_available,
        .start = start,
        .capacity = capacity,
        .enqueue = enqueue,
        .poll = poll,
        .cancel = cancel,
        .stop = free,
    };
    return &controller;
}
