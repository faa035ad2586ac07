/* What a script that stands for a compiler may read or start, as far as its text shows. */
#ifndef KILN_COMPILER_SCRIPT_H
#define KILN_COMPILER_SCRIPT_H

#include "content/store/inputs.h"

/* Appends the code that it names beside itself or by an absolute path, what that names in turn, and the headers under
 * a folder that follows -I. With `searches_path`, also the programs of the PATH that it names. The folders that were
 * listed go into `inputs`. The script itself comes first. */
void kiln_list_files_of_script(const char *path, bool searches_path, kiln_inputs *inputs, kiln_arena *arena,
                               kiln_text_list *files);

#endif
