/* Threads, locks and the clock. A failure to make a lock ends the process. */
#ifndef KILN_SYSTEM_THREAD_H
#define KILN_SYSTEM_THREAD_H

#include "core/base.h"

typedef struct kiln_mutex kiln_mutex;
typedef struct kiln_condition kiln_condition;
typedef struct kiln_thread kiln_thread;

kiln_mutex *kiln_mutex_create(void);
void kiln_mutex_destroy(kiln_mutex *mutex);
void kiln_mutex_lock(kiln_mutex *mutex);
void kiln_mutex_unlock(kiln_mutex *mutex);

kiln_condition *kiln_condition_create(void);
void kiln_condition_destroy(kiln_condition *condition);
void kiln_condition_wait(kiln_condition *condition, kiln_mutex *mutex);
/* False once kiln_clock_ns() has passed `deadline_ns`. */
bool kiln_condition_wait_until(kiln_condition *condition, kiln_mutex *mutex, uint64_t deadline_ns);
void kiln_condition_wake_one(kiln_condition *condition);
void kiln_condition_wake_all(kiln_condition *condition);

/* Null when the system has no thread to give. */
kiln_thread *kiln_thread_start(void (*run)(void *argument), void *argument);
void kiln_thread_join(kiln_thread *thread);

/* The cores that this process may use. */
uint32_t kiln_core_count(void);

#define KILN_MILLISECOND UINT64_C(1000000)
#define KILN_SECOND UINT64_C(1000000000)

/* Never goes back; starts anywhere. */
uint64_t kiln_clock_ns(void);
/* Since 1970, to compare with file times. */
int64_t kiln_wall_clock_ns(void);
void kiln_sleep_ms(uint32_t milliseconds);

#endif
