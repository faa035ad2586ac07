#include "shadermake/run.h"

#include "core/text.h"
#include "core/words.h"
#include "pipeline/source/defines.h"
#include "system/path.h"

enum {
    SHIFTED_SPACES = 8
};

typedef struct builder {
    const kiln_shadermake_flags *flags;
    const kiln_config_line *line;
    kiln_arena *arena;
    kiln_text_list arguments, defines, folders;
} builder;

#define ADD_IF(condition, ...) add_all(b, (condition) ? (const char *[]){__VA_ARGS__, NULL} : NULL)
#define ADD(...) ADD_IF(true, __VA_ARGS__)

static void add_all(builder *b, const char *const *words) {
    for (; words && *words; words++)
        KILN_PUSH(b->arguments, *words);
}

static void add_shifts(builder *b) {
    for (int space = 0; space < SHIFTED_SPACES && !b->flags->no_shifts; space++)
        for (const char *letter = "stbu"; *letter; letter++)
            ADD(kiln_arena_format(b->arena, "-fvk-%c-shift", *letter),
                kiln_arena_format(b->arena, "%ld",
                                  b->flags->shifts[strchr(KILN_SHIFT_LETTERS, *letter) - KILN_SHIFT_LETTERS]),
                kiln_arena_format(b->arena, "%d", space));
}

static void for_slangc(builder *b, const char *model, long level) {
    const kiln_shadermake_flags *flags = b->flags;
    const char *layout = flags->memory_layout ? flags->memory_layout : "";
    ADD_IF(flags->slang_hlsl, "-lang", "hlsl", "-unscoped-enum");
    ADD("-profile", kiln_arena_format(b->arena, "%s_%s", b->line->profile, model), "-target",
        kiln_code_format_name(flags->format));
    ADD_IF(!kiln_text_equal(b->line->profile, "lib"), "-entry", b->line->entry);
    ADD(kiln_arena_format(b->arena, "-O%ld", level));
    ADD_IF(flags->warnings_as_errors, "-warnings-as-errors", "all");
    ADD(flags->row_major ? "-matrix-layout-row-major" : "-matrix-layout-column-major");
    ADD_IF(flags->pdb || flags->embed_pdb, "-g");
    if (flags->format != KILN_CODE_SPIRV)
        return;
    ADD("-fvk-use-entrypoint-name");
    ADD_IF(kiln_text_equal(layout, "scalar"), "-force-glsl-scalar-layout");
    ADD_IF(kiln_text_equal(layout, "gl"), "-fvk-use-gl-layout");
    add_shifts(b);
}

static void for_dxc(builder *b, const char *model, long level) {
    const kiln_shadermake_flags *flags = b->flags;
    model = flags->format == KILN_CODE_DXBC ? "5_0" : model;
    char *minor;
    long major = strtol(model, &minor, 10);
    ADD("-nologo", "-T", kiln_arena_format(b->arena, "%s_%s", b->line->profile, model), "-E", b->line->entry);
    ADD(level ? kiln_arena_format(b->arena, "-O%ld", level) : "-Od");
    ADD_IF(major > 6 || (major == 6 && strtol(minor + 1, NULL, 10) >= 2), "-enable-16bit-types");
    ADD_IF(flags->warnings_as_errors, "-WX");
    ADD_IF(flags->all_resources_bound, "-all_resources_bound");
    ADD_IF(flags->row_major, "-Zpr");
    ADD_IF(flags->hlsl2021, "-HV", "2021");
    ADD_IF(flags->pdb || flags->embed_pdb, "-Zi", "-Zsb");
    ADD_IF(flags->embed_pdb, "-Qembed_debug");
    if (flags->format != KILN_CODE_SPIRV) {
        ADD_IF(flags->strip_reflection, "-Qstrip_reflect");
        return;
    }
    ADD("-spirv", kiln_arena_format(b->arena, "-fspv-target-env=vulkan%s", flags->vulkan_version));
    if (flags->memory_layout)
        ADD(kiln_arena_format(b->arena, "-fvk-use-%s-layout", flags->memory_layout));
    ADD("-fspv-extension=SPV_EXT_descriptor_indexing", "-fspv-extension=KHR");
    for (size_t i = 0; i < flags->spirv_extensions.count; i++)
        ADD(kiln_arena_format(b->arena, "-fspv-extension=%s", flags->spirv_extensions.items[i]));
    add_shifts(b);
}

/* Defines and folders among raw options are taken out, to be tracked like the others. */
static void add_raw_options(builder *b, const kiln_text_list *texts) {
    kiln_text_list words = {0};
    for (size_t i = 0; i < texts->count; i++)
        kiln_words_split(texts->items[i], KILN_QUOTING_SHELL, b->arena, &words);
    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i];
        if (!kiln_starts_with(word, "-D") && !kiln_starts_with(word, "-I")) {
            ADD(word);
            continue;
        }
        const char *value = word[2] || i + 1 == words.count ? word + 2 : words.items[++i];
        if (word[1] == 'D')
            KILN_PUSH(b->defines, value);
        else
            KILN_PUSH(b->folders, kiln_path_absolute(b->arena, value));
    }
    free(words.items);
}

/* Paths are kept relative to the config, so that other checkouts share the cache. */
static const char *from_root(kiln_shadermake_run *run, const char *path, bool starts_at_working_folder) {
    path = kiln_path_with_slashes(&run->arena, path);
    path = starts_at_working_folder ? kiln_path_absolute(&run->arena, path) : path;
    const char *real = kiln_path_is_absolute(path) ? kiln_path_real(&run->arena, path) : NULL;
    return real ? kiln_path_relative(&run->arena, run->root, real) : path;
}

static kiln_result fill(kiln_shadermake_run *run, const builder *b, kiln_settings *settings) {
    const kiln_shadermake_flags *flags = b->flags;
    kiln_location where = b->line->where;
    const char *source_dir = flags->source_dir ? from_root(run, flags->source_dir, flags->ignore_config_dir)
                                               : from_root(run, ".", flags->ignore_config_dir);
    bool has_pdb_file = flags->pdb && !flags->slang && flags->format != KILN_CODE_SPIRV;
    *settings = (kiln_settings){.source = kiln_path_join(b->arena, source_dir, b->line->source),
                                .source_where = where,
                                .where = where,
                                .include_folders = KILN_ARENA_NEW(b->arena, const char *, b->folders.count),
                                .include_folder_count = b->folders.count,
                                .defines = KILN_ARENA_NEW(b->arena, kiln_define, b->defines.count),
                                .compiler = {kiln_path_absolute(b->arena, flags->compiler), ".", KILN_NOWHERE},
                                .args = KILN_ARENA_NEW(b->arena, kiln_word, b->arguments.count),
                                .arg_count = b->arguments.count,
                                .options = {.language = KILN_LANGUAGE_HLSL,
                                            .entry = b->line->entry,
                                            .profile = "",
                                            .format_version = "",
                                            .varyings = "",
                                            .format = flags->format,
                                            .debug = has_pdb_file,
                                            .debug_apart = has_pdb_file,
                                            .given_whole = true,
                                            .compiler = flags->slang                      ? KILN_COMPILER_SLANGC
                                                        : flags->format == KILN_CODE_DXBC ? KILN_COMPILER_FXC
                                                                                          : KILN_COMPILER_DXC}};
    for (size_t i = 0; i < b->folders.count; i++)
        settings->include_folders[i] = from_root(run, b->folders.items[i], flags->ignore_config_dir);
    const char *working_folder = kiln_path_absolute(b->arena, ".");
    for (size_t i = 0; i < b->arguments.count; i++)
        settings->args[i] = (kiln_word){b->arguments.items[i], working_folder, where};
    for (size_t i = 0; i < b->defines.count; i++) {
        /* Of two definitions slangc keeps the first, and dxc the last. */
        const char *text = b->defines.items[flags->slang ? b->defines.count - 1 - i : i];
        size_t length = strcspn(text, "=");
        /* Each compiler has its own idea of a macro with no value. */
        const char *implied = flags->slang ? "" : "1";
        kiln_define define = {kiln_arena_copy(b->arena, text, length), text[length] ? text + length + 1 : implied};
        KILN_TRY(kiln_define_check(&define, where, &run->reporter));
        kiln_defines_set(settings->defines, &settings->define_count, define);
    }
    return KILN_OK;
}

/* ShaderMake hands them to a shell, so configs have them quoted for one. */
static void add_defines(builder *b, const kiln_text_list *defines) {
    for (size_t i = 0; i < defines->count; i++) {
        kiln_text_list words = {0};
        kiln_words_split(defines->items[i], KILN_QUOTING_SHELL, b->arena, &words);
        KILN_PUSH(b->defines, words.count == 1 ? words.items[0] : defines->items[i]);
        free(words.items);
    }
}

kiln_result kiln_shadermake_settings(kiln_shadermake_run *run, const kiln_config_line *line, kiln_settings *settings) {
    const kiln_shadermake_flags *flags = &run->flags;
    builder b = {.flags = flags, .line = line, .arena = &run->arena};
    add_defines(&b, &line->defines);
    add_defines(&b, &flags->defines);
    for (size_t i = 0; i < flags->includes.count; i++)
        KILN_PUSH(b.folders, flags->includes.items[i]);
    long level = line->optimization == KILN_GLOBAL_LEVEL ? flags->optimization : line->optimization;
    (flags->slang ? for_slangc : for_dxc)(&b, line->model ? line->model : flags->model,
                                          level < 0 || level > 3 ? 3 : level);
    add_raw_options(&b, &flags->compiler_options);
    if (flags->format != KILN_CODE_DXBC)
        add_raw_options(&b, flags->format == KILN_CODE_DXIL ? &line->dxil_options : &line->spirv_options);
    kiln_result result = fill(run, &b, settings);
    free(b.arguments.items);
    free(b.defines.items);
    free(b.folders.items);
    return result;
}
