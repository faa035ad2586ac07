/* Libraries made without a compiler, with what materials put in them: instances, data, base shaders and constants. */
#ifndef KILN_TESTS_SAMPLE_H
#define KILN_TESTS_SAMPLE_H

#include "pipeline/pack/patch.h"

/* Family F is "fF", with instances "fF/N". Even families lie in chunk "0" and odd ones in "dlc". The axes are `pass`
 * (depth, which is a base shader; source; pruned; lit0, lit1 ...) and LIGHTS (0, 4), which is constant 7. */
typedef struct sample_desc {
    unsigned families, instances, lit_passes;
    unsigned edit; /* Changes the lit shaders of f0. */
} sample_desc;

enum {
    SAMPLE_DEPTH,
    SAMPLE_SOURCE,
    SAMPLE_PRUNED,
    SAMPLE_LIT
};

void sample_content(sample_desc desc, kiln_content *content);
/* What a fetch must give. */
kiln_span sample_code(sample_desc desc, unsigned family, unsigned pass, kiln_arena *arena);

#endif
