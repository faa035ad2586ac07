/* Random bytes that only this user can read, kept from one run to the next. */
#ifndef KILN_SYSTEM_PRIVATE_KEY_H
#define KILN_SYSTEM_PRIVATE_KEY_H

#include "system/digest.h"

/* Reads the file `name` in `folder`, or makes it. Returns 0 or an error for kiln_os_error_text. */
int kiln_private_key_get(const char *folder, const char *name, kiln_digest *out);

#endif
