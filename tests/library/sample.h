/* Libraries made without a compiler, with what materials put in them: instances, data, base shaders and constants. */
#ifndef KILN_TESTS_SAMPLE_H
#define KILN_TESTS_SAMPLE_H

#include "sample_files.h"

#include "pipeline/pack/patch.h"

void sample_content(sample_desc desc, kiln_content *content);
/* What a fetch must give. */
kiln_span sample_code(sample_desc desc, unsigned family, unsigned pass, kiln_arena *arena);

#endif
