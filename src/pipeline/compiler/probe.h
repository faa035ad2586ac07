/* Finding out whether a compiler's library can be kept warm. A worker does it, since the library may crash:
 *
 *     kiln-compiler --probe KIND LIBRARY HOST PROGRAM
 *
 * It prints one of the verdicts on a line, and then the library's version or else what is wrong. PROGRAM is the library
 * again where there is no program to compare it with. */
#ifndef KILN_COMPILER_PROBE_H
#define KILN_COMPILER_PROBE_H

#define KILN_PROBE_WORKS "works"
#define KILN_PROBE_SPLITS "works, with the optimiser apart too"
#define KILN_PROBE_FAILS "fails"

#define KILN_HOST_NAME "kiln-compiler-host"

#endif
