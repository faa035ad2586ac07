/* How to compile a source, apart from its defines. */
#ifndef KILN_COMPILER_OPTIONS_H
#define KILN_COMPILER_OPTIONS_H

#include "core/report.h"
#include "pipeline/compiler/blob.h"
#include "system/file.h"

#include <kiln/options.h>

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

typedef enum kiln_compiler_id {
    KILN_COMPILER_DEFAULT,
    KILN_COMPILER_SHADERC,
    KILN_COMPILER_SLANGC,
    KILN_COMPILER_DXC,
    KILN_COMPILER_FXC,
    KILN_COMPILER_GLSLC,
    KILN_COMPILER_COMMAND, /* The project's own. */
    KILN_COMPILER_COUNT,
} kiln_compiler_id;

const char *kiln_compiler_name(kiln_compiler_id compiler);
/* By the start of the file's name, so "dxc", "tools/dxc.exe" and "libdxcompiler.so" are all dxc. DEFAULT if that tells
 * nothing. */
kiln_compiler_id kiln_compiler_from_path(const char *path);

/* Settings that are passed to a compiler only when someone asks for them, as bits. */
typedef enum kiln_asked {
    KILN_ASKED_LEVEL = 1 << 0,
    KILN_ASKED_ENVIRONMENT = 1 << 1,
    KILN_ASKED_ENTRY = 1 << 2,
    KILN_ASKED_STAGE = 1 << 3,
    KILN_ASKED_PROFILE = 1 << 4,
    KILN_ASKED_FORMAT = 1 << 5,
    KILN_ASKED_SHIFT_B = 1 << 6, /* And t, s and u. */
    KILN_ASKED_SHIFTS = 15 << 6,
} kiln_asked;

typedef struct kiln_options {
    kiln_language language;
    kiln_stage stage;
    const char *entry;
    const char *output_entry; /* If the compiler gives the entry point another name. Otherwise null or empty. */
    const char *profile;      /* A forced GLSL version such as "450core", a shader model such as "6_5", or empty. */
    kiln_environment environment;
    uint32_t spirv_version; /* Minor version plus one, so that zero can mean the environment's own. */
    kiln_optimization optimization;
    bool debug, reflect;
    uint32_t shifts[KILN_SHIFT_COUNT];
    uint32_t switches;
    kiln_code_format format;
    const char *format_version; /* Of MSL, GLSL ES or HLSL source; otherwise empty. */
    bool debug_apart;           /* With `debug`: the info goes beside the code, not in it. */
    const char *varyings;       /* For paired stages; see spirv/varyings.h. Otherwise empty. */
    bool forbids_aliases;       /* No two resources may share a binding, as in a material's shader. */

    kiln_compiler_id compiler;
    /* The next ones are for external compilers. */
    kiln_digest compiler_identity;
    kiln_span arguments, include_folders; /* Texts, from kiln_put_text. */
    kiln_span debug_arguments;            /* With `debug_apart`: added for the compile that makes the debug info. */
    bool given_whole;                     /* The caller wrote all the arguments; the fields above add none. */
    bool splits;                          /* Its library can run the optimiser apart, to the same bytes. */
    bool stays_local;                     /* Its sources name files by absolute or computed paths. */
    bool plain;                           /* Start the program, even if its library could be kept warm. */

    /* The rest only decides the arguments and the route, and is not encoded. */
    bool preprocesses_without_target; /* As fxc and older releases of dxc do. */
    uint32_t asked_by_keys;           /* kiln_asked bits. */
    uint32_t asked_by_args;           /* `args` say these in the compiler's own words, so Kiln adds nothing for them. */
} kiln_options;

/* Applies one of the embedded compiler's `args`. */
kiln_result kiln_options_add_argument(kiln_options *options, const char *argument, kiln_location where,
                                      const kiln_reporter *reporter);
/* The switch that one of those sets, or zero. */
uint32_t kiln_switch_from_argument(const char *argument);
/* Appends glslc's words for the switches. */
void kiln_switches_for_glslc(uint32_t switches, kiln_text_list *arguments);
/* Applies glslc's -O, -Os or -O0. False for any other word. */
bool kiln_options_read_level(kiln_options *options, const char *argument);
const char *kiln_options_glslc_level(const kiln_options *options);

/* Fills the language and the compiler, which is enough to find the compiler and the sources. */
kiln_result kiln_options_choose_compiler(kiln_options *options, const char *source_name, kiln_location where,
                                         const kiln_reporter *reporter);
/* Does that too, fills what is still zero from the source's name, the profile and the defaults, and checks the whole.
 */
kiln_result kiln_options_complete(kiln_options *options, const char *source_name, kiln_location where,
                                  const kiln_reporter *reporter);
/* The stage that "ps_6_5" names, or UNKNOWN. */
kiln_stage kiln_stage_from_profile(const char *profile);
/* "a.frag", "a.frag.hlsl", "a.ps.hlsl" and "a_ps.hlsl" are all pixel shaders. */
kiln_stage kiln_stage_from_file_name(const char *source_name);
/* Whether the profile asks for all the entry points of a source, or for a root signature. Neither has a stage. */
bool kiln_options_have_no_stage(const kiln_options *options);
bool kiln_options_make_root_signature(const kiln_options *options);
/* Whether the compiler's own output is SPIR-V, which may then be translated. */
bool kiln_options_make_spirv(const kiln_options *options);
/* The latest SPIR-V 1.x that the target takes. */
uint32_t kiln_options_spirv_minor(const kiln_options *options);
bool kiln_options_need_names(const kiln_options *options);
/* What the entry point is called in the output. */
const char *kiln_options_output_entry(const kiln_options *options);
/* Whether the optimiser run alone on the front end's module gives exactly what one whole compile gives. */
bool kiln_options_can_split(const kiln_options *options);

kiln_blob *kiln_options_encode(const kiln_options *options);
/* For compiling with no short cut at all. */
kiln_blob *kiln_options_encode_plain(const kiln_options *options);
kiln_options kiln_take_options(kiln_cursor *cursor);
/* False if these encoded options are for the embedded compiler. */
bool kiln_options_compiler(kiln_span encoded, kiln_digest *identity);
/* False where they could name a file or a command: such a task stays on this machine, and a farm's worker refuses it.
 */
bool kiln_options_may_travel(kiln_span encoded);

/* Knows the names of GLSL, HLSL and Vulkan, in any case. */
kiln_stage kiln_stage_from_name(const char *name);
/* "vert", "frag" and so on, which glslc and glslangValidator both take. Empty for UNKNOWN. */
const char *kiln_stage_glsl_name(kiln_stage stage);

#endif
