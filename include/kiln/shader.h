/* A compiled shader, as a library or a compile job hands it out. */
#ifndef KILN_SHADER_H
#define KILN_SHADER_H

#include <kiln/base.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum kiln_code_format {
    KILN_CODE_SPIRV = 0,
    KILN_CODE_DXIL = 1,
    KILN_CODE_DXBC = 2,
    KILN_CODE_MSL = 3, /* This and the next two are source text. */
    KILN_CODE_GLSL_ES = 4,
    KILN_CODE_HLSL = 5,
    KILN_CODE_OTHER = 6, /* Whatever a project's own command wrote. */
} kiln_code_format;

typedef enum kiln_environment {
    KILN_ENVIRONMENT_DEFAULT = 0,
    KILN_ENVIRONMENT_VULKAN_1_0 = 1,
    KILN_ENVIRONMENT_VULKAN_1_1 = 2,
    KILN_ENVIRONMENT_VULKAN_1_2 = 3,
    KILN_ENVIRONMENT_VULKAN_1_3 = 4,
    KILN_ENVIRONMENT_OPENGL_4_5 = 5,
    KILN_ENVIRONMENT_VULKAN_1_4 = 6,
} kiln_environment;

typedef enum kiln_reflected_kind {
    KILN_REFLECTED_UNIFORM_BUFFER = 0,
    KILN_REFLECTED_STORAGE_BUFFER = 1,
    KILN_REFLECTED_TEXTURE = 2,
    KILN_REFLECTED_SAMPLER = 3,
    KILN_REFLECTED_COMBINED_SAMPLER = 4,
    KILN_REFLECTED_STORAGE_IMAGE = 5,
    KILN_REFLECTED_UNIFORM_TEXEL_BUFFER = 6,
    KILN_REFLECTED_STORAGE_TEXEL_BUFFER = 7,
    KILN_REFLECTED_SUBPASS_INPUT = 8,
    KILN_REFLECTED_ACCELERATION_STRUCTURE = 9,
    KILN_REFLECTED_PUSH_CONSTANTS = 10,
    KILN_REFLECTED_MEMBER = 11, /* Of the nearest buffer or push constants before it. */
    KILN_REFLECTED_INPUT = 12,
    KILN_REFLECTED_OUTPUT = 13,
    KILN_REFLECTED_SPECIALIZATION = 14,
} kiln_reflected_kind;

/* One thing that a shader declares and that survived optimisation. */
typedef struct kiln_reflected {
    kiln_reflected_kind kind;
    const char *name;
    const char *type; /* "float3", "float4x4", "texture2d", or the name of a block or struct. */
    uint32_t set;
    uint32_t binding; /* For inputs and outputs the location; for a specialisation constant its id. */
    uint32_t count;   /* Array elements: 1 for no array, 0 for one sized at run time. */
    uint32_t offset;  /* Of a member, in bytes. For inputs and outputs the first component. */
    uint32_t size;    /* Of a block or member, in bytes, less a last array that is sized at run time. */
} kiln_reflected;

/* Only Kiln makes these, so later versions may add fields at the end. */
typedef struct kiln_shader {
    const void *code;  /* Aligned to 4 bytes, and followed by a NUL for the sake of source text. */
    size_t code_size;  /* In bytes, without that NUL. */
    const char *entry; /* Empty for a library of all a source's entry points. */
    kiln_stage stage;
    kiln_code_format format;
    kiln_environment environment;

    bool has_reflection; /* The rest is zero unless reflection was asked for. */
    const kiln_reflected *reflected;
    uint32_t reflected_count;
    uint32_t group_size[3]; /* Of compute, task and mesh shaders. Zeros if a library's entry points differ. */

    const kiln_specialization *specializations; /* The entry's fixed ones, then those of its axes. */
    uint32_t specialization_count;
} kiln_shader;

/* Accepts null. Safe from any thread. */
void kiln_shader_release(const kiln_shader *shader);

/* As project files and `kiln get --json` write them. Never null. */
const char *kiln_code_format_name(kiln_code_format format);
const char *kiln_environment_name(kiln_environment environment);
const char *kiln_reflected_kind_name(kiln_reflected_kind kind);

#ifdef __cplusplus
}
#endif

#endif
