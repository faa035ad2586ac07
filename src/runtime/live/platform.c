#include "runtime/live/platform.h"

#include <errno.h>

#ifdef _WIN32
#define WIN32_LEAN_AND_MEAN
#include <windows.h>
#else
#include <pthread.h>
#include <time.h>
#include <unistd.h>
#endif

struct kiln_live_thread {
#ifdef _WIN32
    HANDLE handle;
#else
    pthread_t handle;
#endif
    void (*run)(void *);
    void *argument;
};

const void *kiln_live_thread_id(void) {
    static _Thread_local char marker;
    return &marker;
}

#ifdef _WIN32

enum {
    MOST_PATH_UNITS = 4096
};

struct kiln_monitor {
    SRWLOCK lock;
    CONDITION_VARIABLE conditions[2];
};

static bool start_monitor(kiln_monitor *monitor) {
    *monitor = (kiln_monitor){SRWLOCK_INIT, {CONDITION_VARIABLE_INIT, CONDITION_VARIABLE_INIT}};
    return true;
}

static void end_monitor(kiln_monitor *monitor) {
    (void)monitor;
}

void kiln_monitor_enter(kiln_monitor *monitor) {
    AcquireSRWLockExclusive(&monitor->lock);
}

void kiln_monitor_leave(kiln_monitor *monitor) {
    ReleaseSRWLockExclusive(&monitor->lock);
}

void kiln_monitor_wait(kiln_monitor *monitor, kiln_monitor_condition condition) {
    SleepConditionVariableSRW(&monitor->conditions[condition], &monitor->lock, INFINITE, 0);
}

void kiln_monitor_wake_one(kiln_monitor *monitor, kiln_monitor_condition condition) {
    WakeConditionVariable(&monitor->conditions[condition]);
}

void kiln_monitor_wake_all(kiln_monitor *monitor, kiln_monitor_condition condition) {
    WakeAllConditionVariable(&monitor->conditions[condition]);
}

static DWORD WINAPI thread_main(void *argument) {
    kiln_live_thread *thread = argument;
    thread->run(thread->argument);
    return 0;
}

static bool start_thread(kiln_live_thread *thread) {
    thread->handle = CreateThread(NULL, 0, thread_main, thread, 0, NULL);
    return thread->handle != NULL;
}

static void join_thread(kiln_live_thread *thread) {
    WaitForSingleObject(thread->handle, INFINITE);
    CloseHandle(thread->handle);
}

uint64_t kiln_live_clock(void) {
    LARGE_INTEGER now, frequency;
    QueryPerformanceCounter(&now);
    QueryPerformanceFrequency(&frequency);
    uint64_t ticks = (uint64_t)now.QuadPart, rate = (uint64_t)frequency.QuadPart;
    return ticks / rate * 1000000000U + ticks % rate * 1000000000U / rate;
}

unsigned long kiln_live_process_id(void) {
    return GetCurrentProcessId();
}

static bool widen(const char *path, wchar_t wide[MOST_PATH_UNITS]) {
    errno = EINVAL;
    return MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, path, -1, wide, MOST_PATH_UNITS) != 0;
}

FILE *kiln_live_open_file(const char *path, bool to_write) {
    wchar_t wide[MOST_PATH_UNITS];
    return widen(path, wide) ? _wfopen(wide, to_write ? L"wb" : L"rb") : NULL;
}

bool kiln_live_commit_file(const char *from, const char *to) {
    wchar_t wide_from[MOST_PATH_UNITS], wide_to[MOST_PATH_UNITS];
    if (!widen(from, wide_from))
        return false;
    if (to && widen(to, wide_to) && MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING))
        return true;
    DeleteFileW(wide_from);
    errno = EACCES;
    return false;
}

#else

enum {
    SPIN_NANOSECONDS = 5000
};

struct kiln_monitor {
    pthread_mutex_t lock;
    pthread_cond_t conditions[2];
};

static bool start_monitor(kiln_monitor *monitor) {
    if (pthread_mutex_init(&monitor->lock, NULL) != 0)
        return false;
    if (pthread_cond_init(&monitor->conditions[0], NULL) == 0) {
        if (pthread_cond_init(&monitor->conditions[1], NULL) == 0)
            return true;
        pthread_cond_destroy(&monitor->conditions[0]);
    }
    pthread_mutex_destroy(&monitor->lock);
    return false;
}

static void end_monitor(kiln_monitor *monitor) {
    pthread_cond_destroy(&monitor->conditions[0]);
    pthread_cond_destroy(&monitor->conditions[1]);
    pthread_mutex_destroy(&monitor->lock);
}

void kiln_monitor_enter(kiln_monitor *monitor) {
    /* It is held for about a microsecond, and a sleep would cost a tick many times that. */
    if (pthread_mutex_trylock(&monitor->lock) == 0)
        return;
    for (uint64_t end = kiln_live_clock() + SPIN_NANOSECONDS; kiln_live_clock() < end;)
        if (pthread_mutex_trylock(&monitor->lock) == 0)
            return;
    pthread_mutex_lock(&monitor->lock);
}

void kiln_monitor_leave(kiln_monitor *monitor) {
    pthread_mutex_unlock(&monitor->lock);
}

void kiln_monitor_wait(kiln_monitor *monitor, kiln_monitor_condition condition) {
    pthread_cond_wait(&monitor->conditions[condition], &monitor->lock);
}

void kiln_monitor_wake_one(kiln_monitor *monitor, kiln_monitor_condition condition) {
    pthread_cond_signal(&monitor->conditions[condition]);
}

void kiln_monitor_wake_all(kiln_monitor *monitor, kiln_monitor_condition condition) {
    pthread_cond_broadcast(&monitor->conditions[condition]);
}

static void *thread_main(void *argument) {
    kiln_live_thread *thread = argument;
    thread->run(thread->argument);
    return NULL;
}

static bool start_thread(kiln_live_thread *thread) {
    return pthread_create(&thread->handle, NULL, thread_main, thread) == 0;
}

static void join_thread(kiln_live_thread *thread) {
    pthread_join(thread->handle, NULL);
}

uint64_t kiln_live_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000U + (uint64_t)now.tv_nsec;
}

unsigned long kiln_live_process_id(void) {
    return (unsigned long)getpid();
}

FILE *kiln_live_open_file(const char *path, bool to_write) {
    return fopen(path, to_write ? "wb" : "rb");
}

bool kiln_live_commit_file(const char *from, const char *to) {
    if (to && rename(from, to) == 0)
        return true;
    int error = errno;
    remove(from);
    errno = error;
    return false;
}

#endif

kiln_monitor *kiln_monitor_create(const kiln_allocator *allocator) {
    kiln_monitor *monitor = kiln_allocator_allocate(allocator, sizeof *monitor);
    if (monitor && start_monitor(monitor))
        return monitor;
    kiln_allocator_release(allocator, monitor);
    return NULL;
}

void kiln_monitor_destroy(const kiln_allocator *allocator, kiln_monitor *monitor) {
    if (monitor)
        end_monitor(monitor);
    kiln_allocator_release(allocator, monitor);
}

kiln_live_thread *kiln_live_thread_start(const kiln_allocator *allocator, void (*run)(void *), void *argument) {
    kiln_live_thread *thread = kiln_allocator_allocate(allocator, sizeof *thread);
    if (!thread)
        return NULL;
    *thread = (kiln_live_thread){.run = run, .argument = argument};
    if (start_thread(thread))
        return thread;
    kiln_allocator_release(allocator, thread);
    return NULL;
}

void kiln_live_thread_join(const kiln_allocator *allocator, kiln_live_thread *thread) {
    join_thread(thread);
    kiln_allocator_release(allocator, thread);
}
