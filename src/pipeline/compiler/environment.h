/* The environment that compilers and commands run in. `variables` are texts, from kiln_put_text: a name, whose value
 * is this process's, or NAME=value. */
#ifndef KILN_COMPILER_ENVIRONMENT_H
#define KILN_COMPILER_ENVIRONMENT_H

#include "system/digest.h"
#include "system/file.h"

/* A list that ends with a null: the few variables that every compiler gets, and `variables`. */
const char *const *kiln_compiler_environment(kiln_span variables, kiln_arena *arena);
void kiln_key_add_variables(kiln_key *key, kiln_span variables);
/* Appends the names that a shell script reads as $NAME or ${NAME}. */
void kiln_put_variables_of_script(kiln_buffer *variables, kiln_span script);
/* Kiln's own hold tokens and passwords, so no compiler gets them. */
bool kiln_is_own_variable(const char *name);

#endif
