/* Letting a command that runs until it is told to stop end in good order. */
#ifndef KILN_SYSTEM_INTERRUPT_H
#define KILN_SYSTEM_INTERRUPT_H

#include <stdbool.h>

/* From now on Ctrl-C or a request to terminate only sets the flag. A second one ends the process. */
void kiln_catch_interrupts(void);
bool kiln_was_interrupted(void);

#endif
