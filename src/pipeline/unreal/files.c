#include "pipeline/unreal/files.h"

#include "core/text.h"
#include "system/path.h"

#define EXTENSION ".ushaderbytecode"

/* The file's name less its extension and, if it has one, its prefix. */
static char *stem_of(kiln_arena *arena, const char *path, bool *is_regular) {
    static const char *const prefixes[] = {"ShaderArchive-", "ShaderCode-"};
    char *stem = kiln_arena_text(arena, kiln_path_name(path));
    *is_regular = false;
    if (!kiln_ends_with(stem, EXTENSION))
        return stem;
    stem[strlen(stem) - strlen(EXTENSION)] = '\0';
    for (size_t i = 0; i < KILN_COUNT(prefixes); i++) {
        *is_regular = kiln_starts_with(stem, prefixes[i]);
        if (*is_regular)
            return stem + strlen(prefixes[i]);
    }
    return stem;
}

/* Tells the PCD3D_SM5 of Game-PCD3D_SM5-PCD3D_SM5 from the Game of My-Game-PCD3D_SM5. */
static bool is_format(const char *word) {
    for (const char *c = word; *c; c++)
        if (!kiln_is_word_char(*c) || *c != kiln_to_upper(*c))
            return false;
    return strchr(word, '_');
}

kiln_unreal_name kiln_unreal_name_of(kiln_arena *arena, const char *path) {
    bool is_regular;
    char *stem = stem_of(arena, path, &is_regular), *hyphen = strrchr(stem, '-');
    if (!is_regular || !hyphen || hyphen == stem || !hyphen[1])
        return (kiln_unreal_name){0};
    *hyphen = '\0';
    char *earlier = strrchr(stem, '-');
    if (earlier && earlier != stem && is_format(earlier + 1)) {
        *hyphen = '-';
        hyphen = earlier;
        *hyphen = '\0';
    }
    return (kiln_unreal_name){stem, hyphen + 1};
}

const char *kiln_unreal_archive_name(kiln_arena *arena, kiln_unreal_name name) {
    return kiln_arena_format(arena, "ShaderArchive-%s-%s" EXTENSION, name.library, name.format);
}

const char *kiln_unreal_assetinfo_name(kiln_arena *arena, const char *archive_path) {
    bool is_regular;
    return kiln_arena_format(arena, "ShaderAssetInfo-%s.assetinfo.json", stem_of(arena, archive_path, &is_regular));
}

/* A way from the archive's folder, if that is called `from`. The condition keeps another cook's files out. */
typedef struct relative_place {
    const char *from, *way;
} relative_place;

static const char *find(kiln_arena *arena, const char *archive_path, const relative_place *places, size_t count,
                        const char *name) {
    const char *folder = kiln_path_folder(arena, archive_path), *real = kiln_path_real(arena, folder);
    for (size_t i = 0; real && i < count; i++) {
        if (places[i].from && !kiln_text_equal_any_case(places[i].from, kiln_path_name(real)))
            continue;
        const char *path = kiln_path_join(arena, folder, kiln_arena_format(arena, "%s%s", places[i].way, name));
        if (kiln_file_stat(path).kind != KILN_FILE_MISSING)
            return path;
    }
    return NULL;
}

const char *kiln_unreal_find_assetinfo(kiln_arena *arena, const char *archive_path) {
    static const relative_place places[] = {
        {NULL, ""}, {"Content", "../Metadata/ShaderLibrarySource/"}, {"ShaderLibrarySource", "../../Content/"}};
    return find(arena, archive_path, places, KILN_COUNT(places), kiln_unreal_assetinfo_name(arena, archive_path));
}

const char *kiln_unreal_find_registry(kiln_arena *arena, const char *archive_path) {
    static const relative_place places[] = {
        {NULL, ""},
        {"Content", "../"},
        {"ShaderLibrarySource", "../../"},
        {NULL, "Development"},
        {"Content", "../Metadata/Development"},
        {"ShaderLibrarySource", "../Development"},
    };
    return find(arena, archive_path, places, KILN_COUNT(places), "AssetRegistry.bin");
}

kiln_result kiln_unreal_refuse_lfs(const char *path, const char *head, const kiln_reporter *reporter) {
    if (!kiln_starts_with(head, "version https://git-lfs"))
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_INPUT, "unreal.lfs", KILN_IN_FILE(path),
                     "this is a Git LFS pointer, not the file itself; run `git lfs pull`");
}

kiln_result kiln_unreal_read_file(const char *path, const kiln_reporter *reporter, kiln_buffer *bytes) {
    int error = kiln_file_read(path, bytes, NULL);
    if (error)
        return kiln_unreal_read_failed(path, error, reporter);
    return kiln_unreal_refuse_lfs(path, kiln_buffer_text(bytes), reporter);
}
