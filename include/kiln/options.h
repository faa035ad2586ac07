/* What projects and single jobs are described with. Part of kiln/build.h. */
#ifndef KILN_OPTIONS_H
#define KILN_OPTIONS_H

#include <kiln/shader.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kiln_setting {
    const char *name, *value;
} kiln_setting;

typedef enum kiln_language {
    KILN_LANGUAGE_FROM_NAME = 0,
    KILN_LANGUAGE_GLSL = 1,
    KILN_LANGUAGE_HLSL = 2,
    KILN_LANGUAGE_SLANG = 3,
} kiln_language;

typedef enum kiln_optimization {
    KILN_OPTIMIZE_PERFORMANCE = 0,
    KILN_OPTIMIZE_SIZE = 1,
    KILN_OPTIMIZE_NONE = 2,
} kiln_optimization;

typedef struct kiln_define {
    const char *name;
    const char *value; /* Null means "1". */
} kiln_define;

/* Later versions may add fields at the end of these two. */
typedef struct kiln_include_request {
    const char *name; /* As it was written. */
    const char *includer;
    bool angled;
} kiln_include_request;

typedef struct kiln_include_answer {
    const char *name; /* For diagnostics and `#pragma once`. Default: as it was written. */
    const char *text;
    size_t size; /* Zero: up to the NUL. */
} kiln_include_answer;

/* Asked about every #include, even under a false condition. Return false to leave it to the disk. The answer is copied
 * before the next call. */
typedef bool (*kiln_include_callback)(void *user, const kiln_include_request *request, kiln_include_answer *answer);

#ifdef __cplusplus
}
#endif

#endif
