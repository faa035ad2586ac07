#include "pipeline/pack/pack.h"

#include "core/memory.h"
#include "system/thread.h"

#include <stdatomic.h>

typedef struct parallel_loop {
    atomic_size_t next;
    size_t count;
    void (*work)(void *user, size_t index);
    void *user;
} parallel_loop;

static void run(void *argument) {
    parallel_loop *l = argument;
    for (size_t index; (index = atomic_fetch_add(&l->next, 1)) < l->count;)
        l->work(l->user, index);
}

void kiln_parallel_for(size_t count, uint32_t threads, void (*work)(void *user, size_t index), void *user) {
    parallel_loop l = {0, count, work, user};
    size_t others = KILN_MAX(KILN_MIN(count, threads), 1) - 1;
    kiln_thread **started = KILN_NEW(kiln_thread *, others);
    for (size_t i = 0; i < others; i++)
        started[i] = kiln_thread_start(run, &l);
    run(&l);
    for (size_t i = 0; i < others; i++)
        if (started[i])
            kiln_thread_join(started[i]);
    free(started);
}
