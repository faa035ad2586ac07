/* The verbs of `kiln unreal`. Their operands are the archives. */
#ifndef KILN_CLI_UNREAL_H
#define KILN_CLI_UNREAL_H

#include "cli/output.h"

kiln_exit kiln_unreal_info_verb(kiln_arguments *arguments);
kiln_exit kiln_unreal_verify_verb(kiln_arguments *arguments);
kiln_exit kiln_unreal_split_verb(kiln_arguments *arguments);
kiln_exit kiln_unreal_merge_verb(kiln_arguments *arguments);
kiln_exit kiln_unreal_patch_verb(kiln_arguments *arguments);

#endif
