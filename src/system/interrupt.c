#include "system/interrupt.h"

#include <signal.h>
#include <stdatomic.h>

static atomic_bool was_interrupted;

static void note(int number) {
    signal(number, SIG_DFL);
    was_interrupted = true;
}

void kiln_catch_interrupts(void) {
    signal(SIGINT, note);
    signal(SIGTERM, note);
}

bool kiln_was_interrupted(void) {
    return was_interrupted;
}
