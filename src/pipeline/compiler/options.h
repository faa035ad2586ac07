/* How to compile a source, apart from its defines. */
#ifndef KILN_COMPILER_OPTIONS_H
#define KILN_COMPILER_OPTIONS_H

#include "core/buffer.h"
#include "core/report.h"
#include "pipeline/compiler/blob.h"
#include "system/file.h"

#include <kiln/build.h>

enum {
    KILN_SHIFT_COUNT = 4
};
#define KILN_SHIFT_LETTERS "btsu"

/* The embedded compiler's `args`, as bits. */
typedef enum kiln_switch {
    KILN_SWITCH_WARNINGS_AS_ERRORS = 1 << 0,
    KILN_SWITCH_NO_WARNINGS = 1 << 1,
    KILN_SWITCH_INVERT_Y = 1 << 2,
    KILN_SWITCH_NAN_CLAMP = 1 << 3,
    KILN_SWITCH_HLSL_OFFSETS = 1 << 4,
    KILN_SWITCH_HLSL_FUNCTIONALITY1 = 1 << 5,
    KILN_SWITCH_16BIT_TYPES = 1 << 6,
    KILN_SWITCH_AUTO_BINDINGS = 1 << 7,
    KILN_SWITCH_AUTO_LOCATIONS = 1 << 8,
    KILN_SWITCH_COMBINED_SAMPLERS = 1 << 9,
} kiln_switch;

typedef struct kiln_options {
    kiln_language language;
    kiln_stage stage;
    const char *entry;
    const char *profile; /* GLSL's forced version, such as "450core"; otherwise empty. */
    kiln_environment_id environment;
    uint32_t spirv_version; /* Minor version plus one, so that zero can mean the environment's own. */
    kiln_optimization optimization;
    bool debug, reflect;
    uint32_t shifts[KILN_SHIFT_COUNT];
    uint32_t switches;
    kiln_code_format format;
} kiln_options;

/* Applies one of `args`. */
kiln_result kiln_options_add_argument(kiln_options *options, const char *argument, kiln_location where,
                                      const kiln_reporter *reporter);
/* Fills what is still zero from the source's name, the profile and the defaults, and checks the whole. */
kiln_result kiln_options_complete(kiln_options *options, const char *source_name, kiln_location where,
                                  const kiln_reporter *reporter);
/* What the entry point is called in the output. */
const char *kiln_options_output_entry(const kiln_options *options);
/* Whether the optimiser run alone on the front end's module gives exactly what one whole compile gives. */
bool kiln_options_can_split(const kiln_options *options);

kiln_blob *kiln_options_encode(const kiln_options *options);
kiln_options kiln_take_options(kiln_cursor *cursor);
/* Appends the arguments that make glslc do the same. */
void kiln_options_for_glslc(const kiln_options *options, kiln_arena *arena, kiln_text_list *arguments);

/* Knows the names of GLSL, HLSL and Vulkan, in any case. */
kiln_stage kiln_stage_from_name(const char *name);

#endif
