/* The farm and the shared cache that Kiln's programs take from the environment. */
#ifndef KILN_BUILD_ENVIRONMENT_H
#define KILN_BUILD_ENVIRONMENT_H

#include <kiln/build.h>

/* Fills what the command line left out, and turns "off" from either into none. */
void kiln_builder_desc_from_environment(kiln_builder_desc *desc);

#endif
