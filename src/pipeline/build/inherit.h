/* The farm and the shared cache that Kiln's programs take from the environment. */
#ifndef KILN_BUILD_INHERIT_H
#define KILN_BUILD_INHERIT_H

#include <kiln/build.h>

/* Fills what the command line left out, and turns "off" from either into none. */
void kiln_inherit_team_settings(kiln_builder_desc *desc);

#endif
