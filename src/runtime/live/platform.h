/* All that kiln::live asks of the operating system. A port replaces platform.c. */
#ifndef KILN_LIVE_PLATFORM_H
#define KILN_LIVE_PLATFORM_H

#include "core/base.h"

#include <stdio.h>

/* A lock with two conditions to wait for. */
typedef struct kiln_monitor kiln_monitor;
typedef struct kiln_live_thread kiln_live_thread;

typedef enum kiln_monitor_condition {
    KILN_ON_WORK,
    KILN_ON_PROGRESS,
} kiln_monitor_condition;

/* Null on failure. */
kiln_monitor *kiln_monitor_create(const kiln_allocator *allocator);
void kiln_monitor_destroy(const kiln_allocator *allocator, kiln_monitor *monitor);
void kiln_monitor_enter(kiln_monitor *monitor);
void kiln_monitor_leave(kiln_monitor *monitor);
void kiln_monitor_wait(kiln_monitor *monitor, kiln_monitor_condition condition);
void kiln_monitor_wake_one(kiln_monitor *monitor, kiln_monitor_condition condition);
void kiln_monitor_wake_all(kiln_monitor *monitor, kiln_monitor_condition condition);

/* Null on failure. */
kiln_live_thread *kiln_live_thread_start(const kiln_allocator *allocator, void (*run)(void *), void *argument);
void kiln_live_thread_join(const kiln_allocator *allocator, kiln_live_thread *thread);
/* The same for one thread, and different for all others that are running. Never null. */
const void *kiln_live_thread_id(void);

/* Nanoseconds that never go back. */
uint64_t kiln_live_clock(void);
unsigned long kiln_live_process_id(void);

/* Paths are UTF-8. Both set errno on failure. */
FILE *kiln_live_open_file(const char *path, bool to_write);
/* Renames `from` over `to`, or else removes it. With null `to` it only removes. */
bool kiln_live_commit_file(const char *from, const char *to);

#endif
