/* The sample libraries, and where write_samples.c puts them. */
#ifndef KILN_TESTS_SAMPLE_FILES_H
#define KILN_TESTS_SAMPLE_FILES_H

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

static const sample_desc sample_versions[] = {{3, 99, 20, 0}, {3, 99, 20, 1}, {4, 50, 21, 2}};

/* It holds the first version as SAMPLE_LIBRARY; "patch0" and "patch1", which lead to the others; and "archive", which
 * has all those files and every shader's code, each as its name and its bytes. */
#define SAMPLE_FOLDER "samples"
#define SAMPLE_LIBRARY "sh\xc3\xa4 \xe5\xbd\xb1"
#define SAMPLE_CODE_NAME "version %u, family %u, pass %u"

#endif
