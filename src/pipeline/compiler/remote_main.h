/* What kiln-compiler does for a farm:
 *
 *     kiln-compiler --batch IN OUT [COMPILER]    compiles a sealed batch, perhaps with this external compiler
 *     kiln-compiler --libraries                  lists the shared libraries that must travel with it */
#ifndef KILN_COMPILER_REMOTE_MAIN_H
#define KILN_COMPILER_REMOTE_MAIN_H

#include "core/base.h"

bool kiln_is_remote_command(int argc, char **argv);
/* Returns the exit status. */
int kiln_remote_main(int argc, char **argv);

#endif
