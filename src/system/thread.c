#include "system/thread.h"

#include "core/memory.h"

#include <uv.h>

struct kiln_mutex {
    uv_mutex_t handle;
};

struct kiln_condition {
    uv_cond_t handle;
};

struct kiln_thread {
    uv_thread_t handle;
};

kiln_mutex *kiln_mutex_create(void) {
    kiln_mutex *mutex = KILN_NEW(kiln_mutex, 1);
    if (uv_mutex_init(&mutex->handle))
        abort();
    return mutex;
}

void kiln_mutex_destroy(kiln_mutex *mutex) {
    if (mutex)
        uv_mutex_destroy(&mutex->handle);
    free(mutex);
}

void kiln_mutex_lock(kiln_mutex *mutex) {
    uv_mutex_lock(&mutex->handle);
}

void kiln_mutex_unlock(kiln_mutex *mutex) {
    uv_mutex_unlock(&mutex->handle);
}

kiln_condition *kiln_condition_create(void) {
    kiln_condition *condition = KILN_NEW(kiln_condition, 1);
    if (uv_cond_init(&condition->handle))
        abort();
    return condition;
}

void kiln_condition_destroy(kiln_condition *condition) {
    if (condition)
        uv_cond_destroy(&condition->handle);
    free(condition);
}

void kiln_condition_wait(kiln_condition *condition, kiln_mutex *mutex) {
    uv_cond_wait(&condition->handle, &mutex->handle);
}

bool kiln_condition_wait_until(kiln_condition *condition, kiln_mutex *mutex, uint64_t deadline_ns) {
    uint64_t now = kiln_clock_ns();
    if (now >= deadline_ns)
        return false;
    /* In pieces, so that a far deadline cannot overflow the system's own sum. */
    uv_cond_timedwait(&condition->handle, &mutex->handle, KILN_MIN(deadline_ns - now, 3600 * KILN_SECOND));
    return true;
}

void kiln_condition_wake_one(kiln_condition *condition) {
    uv_cond_signal(&condition->handle);
}

void kiln_condition_wake_all(kiln_condition *condition) {
    uv_cond_broadcast(&condition->handle);
}

kiln_thread *kiln_thread_start(void (*run)(void *argument), void *argument) {
    kiln_thread *thread = KILN_NEW(kiln_thread, 1);
    if (uv_thread_create(&thread->handle, run, argument) == 0)
        return thread;
    free(thread);
    return NULL;
}

void kiln_thread_join(kiln_thread *thread) {
    if (thread)
        uv_thread_join(&thread->handle);
    free(thread);
}

uint32_t kiln_core_count(void) {
    return uv_available_parallelism();
}

uint64_t kiln_clock_ns(void) {
    return uv_hrtime();
}

int64_t kiln_wall_clock_ns(void) {
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    return now.tv_sec * (int64_t)KILN_SECOND + (int64_t)now.tv_usec * 1000;
}

void kiln_sleep_ms(uint32_t milliseconds) {
    uv_sleep(milliseconds);
}
