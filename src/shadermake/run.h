/* One run of kiln-shadermake. */
#ifndef KILN_SHADERMAKE_RUN_H
#define KILN_SHADERMAKE_RUN_H

#include "content/store/claims.h"
#include "pipeline/build/builder.h"
#include "shadermake/config.h"

/* As ShaderMake names them. */
typedef struct kiln_shadermake_flags {
    const char *platform, *config, *out, *compiler, *model, *project, *source_dir, *extension, *memory_layout,
        *vulkan_version;
    bool binary, header, binary_blob, header_blob;
    bool warnings_as_errors, all_resources_bound, pdb, embed_pdb, strip_reflection, row_major, hlsl2021, slang,
        slang_hlsl;
    bool force, ignore_config_dir, serial, flatten, keep_going, colorize, verbose, compact_progress, no_shifts;
    long optimization, shifts[KILN_SHIFT_COUNT];
    kiln_text_list compiler_options, includes, defines, spirv_extensions;
    kiln_code_format format;
} kiln_shadermake_flags;

typedef struct kiln_shadermake_job {
    const kiln_config_line *line;
    const char *base, *name; /* Under the output folder, without an extension: its blob's, and its own. */
    const char *key;         /* The line's defines, sorted whole, which its name and its header hold. */
    kiln_job *job;
    const kiln_product *product; /* Null unless it compiled. */
} kiln_shadermake_job;

typedef struct kiln_shadermake_run {
    kiln_shadermake_flags flags;
    kiln_reporter reporter;
    const char *root; /* The config's folder, as a real path. */
    kiln_config config;
    KILN_ARRAY(kiln_shadermake_job) jobs;
    kiln_claims inputs; /* Compiling fills it. */
    bool only_checks;   /* While outputs are compared with those, before the first is written. */
    kiln_arena arena;
} kiln_shadermake_run;

/* jobs.c: names each line's outputs, and refuses lines whose outputs collide. */
kiln_result kiln_shadermake_plan(kiln_shadermake_run *run);
/* settings.c: what ShaderMake would tell the compiler. The result lives in the run's arena. */
kiln_result kiln_shadermake_settings(kiln_shadermake_run *run, const kiln_config_line *line, kiln_settings *settings);
/* compile.c: fails if any job does. */
kiln_result kiln_shadermake_compile(kiln_shadermake_run *run, kiln_builder *builder);
/* outputs.c: writes what compiled, and each blob that is whole. */
kiln_result kiln_shadermake_write(kiln_shadermake_run *run, bool with_blobs);

/* jobs.c: the line's defines in one text, sorted whole or as a blob's reader sorts them, by name. */
const char *kiln_shadermake_key(const kiln_config_line *line, bool by_name, kiln_arena *arena);

#endif
