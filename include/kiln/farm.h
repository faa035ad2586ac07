/* Farm controllers: adapters that run tasks on other machines. `--farm NAME:ADDRESS` picks one by name.
 *
 * A controller need not be reliable. Kiln checks every result, keeps the deadlines, and does here whatever the farm
 * fails to. All calls on one started farm come from one thread, and none but `start` and `poll` should wait long.
 *
 * As a plug-in, a controller is the shared library kiln-farm-NAME.so in a folder of KILN_PLUGIN_PATH. It defines
 * kiln_farm_plugin and needs this header alone. docs/farm.md is the manual. */
#ifndef KILN_FARM_H
#define KILN_FARM_H

#include <kiln/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Raised when a change would break existing controllers. Fields added at the ends of structs do not. */
#define KILN_FARM_INTERFACE 1

/* Why something failed, for the user to read. It must hold no secret. */
typedef struct kiln_farm_reason {
    char text[1024];
} kiln_farm_reason;

/* The texts last until `stop` returns. */
typedef struct kiln_farm_desc {
    uint32_t struct_size;
    const char *address; /* What follows "NAME:"; may be empty. */
    const char *folder;  /* An empty one, for the controller's own files. */
    uint32_t jobs;       /* How many tasks the user wants out at once; 0 if they did not say. */
} kiln_farm_desc;

/* One run of a program that makes one file from another. Paths are absolute. It lasts until `enqueue` returns; the
 * files last until the task has ended. */
typedef struct kiln_farm_task {
    uint32_t struct_size;
    uint64_t id;
    const char *command;
    const char *const *arguments; /* They name `input` and `output` by those very paths. */
    size_t argument_count;
    const char *input, *output;
    const char *const *dependencies; /* Other files that the command needs, such as its shared libraries. */
    size_t dependency_count;
    int32_t priority;   /* Higher runs first. */
    const char *folder; /* To run in, where the farm can see it; may be null. */
    const char *tool;   /* Hex digits that identify the compiler exactly; null if the task is not a batch of Kiln's. */
} kiln_farm_task;

typedef enum kiln_farm_event_kind {
    KILN_FARM_RUNNING = 0, /* The task has started, or is still alive. Its deadline starts again. */
    KILN_FARM_DONE = 1,    /* Its output is written. */
    KILN_FARM_FAILED = 2,
    KILN_FARM_DOWN = 3, /* The whole farm is of no use. Kiln stops it and takes all tasks back. */
} kiln_farm_event_kind;

/* Events for tasks that have ended or were cancelled are ignored. Later versions may add fields at the end. */
typedef struct kiln_farm_event {
    kiln_farm_event_kind kind;
    uint64_t id;
    kiln_farm_reason reason; /* For FAILED and DOWN. */
} kiln_farm_event;

typedef struct kiln_farm_controller {
    uint32_t struct_size;
    uint32_t interface_version; /* KILN_FARM_INTERFACE. */
    const char *name;           /* Lower-case letters, digits, '-' and '_'. */
    uint32_t batch_ms;          /* The work in a batch that is worth its overhead. Default: 2000. */
    bool ignores_commands;      /* Its workers have their own compilers, and go by `tool`. */

    /* Whether this machine has what the controller needs. May be null. */
    bool (*is_available)(const char *address, kiln_farm_reason *reason);
    /* Returns what the other functions get as `farm`, or null. */
    void *(*start)(const kiln_farm_desc *desc, kiln_farm_reason *reason);
    /* How many tasks for `tool` should be out at once just now. 0 needs a reason. If null: `jobs`, or 16. */
    uint32_t (*capacity)(void *farm, const char *tool, kiln_farm_reason *reason);
    bool (*enqueue)(void *farm, const kiln_farm_task *task, kiln_farm_reason *reason);
    /* Waits at most that long for an event. False if there is none. */
    bool (*poll)(void *farm, uint32_t timeout_ms, kiln_farm_event *event);
    void (*cancel)(void *farm, uint64_t id);
    /* Cancels all tasks and frees the farm. */
    void (*stop)(void *farm);
} kiln_farm_controller;

/* For a program that links kiln::build and has its own controller. Call it before creating builders, from one thread.
 * The name must last. Fails with ARGUMENT if a function is missing or the name is taken, or with VERSION or LIMIT. */
kiln_result kiln_farm_register(const kiln_farm_controller *controller, const kiln_reporter *reporter);

#if defined(_WIN32)
#define KILN_FARM_EXPORT __declspec(dllexport)
#else
#define KILN_FARM_EXPORT __attribute__((visibility("default")))
#endif

/* What a plug-in defines. */
KILN_FARM_EXPORT const kiln_farm_controller *kiln_farm_plugin(void);

#ifdef __cplusplus
}
#endif

#endif
