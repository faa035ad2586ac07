#include "pipeline/material/files.h"

#include "core/text.h"
#include "system/path.h"

enum {
    MOST_PATTERN_PARTS = 64
};

typedef struct glob_search {
    kiln_material_files *files;
    const kiln_node *pattern;
    kiln_text_list *paths;
    kiln_table entered; /* Links can lead in a circle. */
} glob_search;

static bool is_new_folder(glob_search *s, const char *disk_path, const char *rest) {
    const char *real = kiln_path_real(&s->files->arena, disk_path);
    return !real ||
           kiln_table_add(&s->entered, kiln_span_of(kiln_arena_format(&s->files->arena, "%s\n%s", real, rest)));
}

static void warn_if_nearly_matching(glob_search *s, const char *folder, const char *part, const char *name) {
    kiln_arena arena = {0};
    const char *plain = kiln_in_lower_case(&arena, name);
    if (kiln_ends_with(plain, ".yml"))
        plain = kiln_arena_format(&arena, "%.*saml", (int)strlen(plain) - 2, plain);
    if (kiln_glob_match(kiln_in_lower_case(&arena, part), plain))
        kiln_report(s->files->reporter, KILN_SEVERITY_WARNING, "material.near-match", s->pattern->where,
                    "'%s' is left out: '%s' would match it but for its letter case or its ending",
                    kiln_path_join(&arena, folder, name), part);
    kiln_arena_free(&arena);
}

static bool descend(glob_search *s, const char *folder, const char *rest) {
    kiln_arena *arena = &s->files->arena;
    size_t length = strcspn(rest, "/");
    const char *part = kiln_arena_copy(arena, rest, length), *after = rest + length + strspn(rest + length, "/");
    if (*after && !strpbrk(part, "*?"))
        return descend(s, length ? kiln_path_join(arena, folder, part) : "/", after);
    bool is_deep = kiln_text_equal(part, "**");
    const char *disk_path = kiln_path_join(arena, s->files->root, folder);
    if (is_deep && !is_new_folder(s, disk_path, rest))
        return true;
    kiln_text_list names = {0};
    int error = kiln_inputs_list_folder(s->files->inputs, disk_path, arena, &names);
    bool ok = !error || kiln_os_error_is_missing(error) ||
              kiln_node_fail(s->pattern, s->files->reporter, "material.unreadable", "cannot list '%s': %s", folder,
                             kiln_os_error_text(error));
    if (ok && is_deep)
        ok = descend(s, folder, *after ? after : "*");
    for (size_t i = 0; i < names.count && ok; i++) {
        const char *name = names.items[i];
        /* As in a shell, which keeps editors' lock and backup files out. */
        if (*name == '.' && *part != '.')
            continue;
        if (!kiln_glob_match(part, name)) {
            if (!*after)
                warn_if_nearly_matching(s, folder, part, name);
            continue;
        }
        const char *path = kiln_path_join(arena, folder, name);
        bool is_folder = kiln_file_stat(kiln_path_join(arena, disk_path, name)).kind == KILN_FILE_FOLDER;
        /* The default output folder changes with every build, which would then never be up to date. */
        if (is_deep && kiln_text_equal(path, "build"))
            continue;
        if (is_folder && (is_deep || *after))
            ok = descend(s, path, is_deep ? rest : after);
        else if (!is_folder && !is_deep && !*after)
            KILN_PUSH(*s->paths, kiln_path_from_root(arena, s->files->root, path));
    }
    free(names.items);
    return ok;
}

static bool check_pattern(const kiln_node *pattern, const char *text, const kiln_reporter *reporter) {
    size_t parts = 1;
    for (const char *c = text; *c; c++)
        parts += *c == '/';
    if (parts > MOST_PATTERN_PARTS)
        return kiln_node_fail(pattern, reporter, "material.limit", "a pattern can have %d parts", MOST_PATTERN_PARTS);
    /* Each match would lead back to the same folder, and multiply the search. */
    return !strstr(strpbrk(text, "*?"), "/../") ||
           kiln_node_fail(pattern, reporter, "material.pattern", "'..' cannot follow a wildcard");
}

kiln_result kiln_material_glob(kiln_material_files *files, const char *folder, const kiln_node *pattern,
                               kiln_text_list *paths) {
    if (!strpbrk(pattern->text, "*?")) {
        KILN_PUSH(*paths, kiln_material_path(files, folder, pattern->text));
        return KILN_OK;
    }
    glob_search s = {.files = files, .pattern = pattern, .paths = paths};
    size_t before = paths->count;
    const char *text = kiln_path_with_slashes(&files->arena, pattern->text);
    bool ok = check_pattern(pattern, text, files->reporter) && descend(&s, folder, text);
    kiln_table_free(&s.entered);
    if (ok && paths->count == before)
        kiln_report(files->reporter, KILN_SEVERITY_WARNING, "material.no-match", pattern->where, "no file matches '%s'",
                    pattern->text);
    return ok ? KILN_OK : KILN_ERROR_INPUT;
}
