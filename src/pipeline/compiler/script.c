#include "pipeline/compiler/identify_parts.h"

#include "core/text.h"
#include "system/path.h"
#include "system/process.h"

enum {
    DEEPEST_SCRIPT = 4,
    DEEPEST_FOLDER = 8
};

typedef struct script_reader {
    bool searches_path;
    kiln_inputs *inputs;
    kiln_arena *arena;
    kiln_text_list *files;
    kiln_table seen;
} script_reader;

static bool has_script_name(const char *path) {
    static const char *const patterns[] = {"*.sh", "*.bash", "*.py", "*.pl", "*.js", "*.env", "*.conf", "*.cfg"};
    return kiln_glob_match_any(patterns, KILN_COUNT(patterns), kiln_path_name(path));
}

static bool has_header_name(const char *name) {
    static const char *const patterns[] = {"*.h", "*.inc", "*.inl", "*.glsl", "*.hlsl", "*.hlsli", "*.fxh", "*.slang"};
    return kiln_glob_match_any(patterns, KILN_COUNT(patterns), name);
}

static void add_headers(script_reader *r, const char *folder, int depth) {
    kiln_text_list names = {0};
    kiln_inputs_list_folder(r->inputs, folder, r->arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = kiln_path_join(r->arena, folder, names.items[i]);
        if (has_header_name(names.items[i]))
            KILN_PUSH(*r->files, path);
        else if (depth < DEEPEST_FOLDER && kiln_file_stat(path).kind == KILN_FILE_FOLDER)
            add_headers(r, path, depth + 1);
    }
    free(names.items);
}

static void read_words(script_reader *r, const char *folder, const char *text, int depth);

/* Only code counts. Any other file that a script names may well be its log. */
static bool add_if_code(script_reader *r, const char *path, int depth) {
    bool is_new = kiln_file_stat(path).kind == KILN_FILE_REGULAR &&
                  kiln_table_add(&r->seen, kiln_span_of(kiln_path_normal(r->arena, path)));
    kiln_buffer bytes = {0};
    if (!is_new || kiln_file_read(path, &bytes, NULL))
        return false;
    bool is_script = kiln_starts_with(kiln_buffer_text(&bytes), "#!") || has_script_name(path);
    bool is_code = is_script || kiln_is_machine_code(kiln_buffer_span(&bytes)) || kiln_ends_with(path, ".exe");
    if (is_code)
        KILN_PUSH(*r->files, path);
    const char *real = is_script && depth < DEEPEST_SCRIPT ? kiln_path_real(r->arena, path) : NULL;
    if (real)
        read_words(r, kiln_path_folder(r->arena, real), bytes.data, depth + 1);
    kiln_buffer_free(&bytes);
    return is_code;
}

static void add_program(script_reader *r, const char *name) {
    kiln_text_list places = {0};
    kiln_path_list_places(r->arena, "PATH", name, &places);
    const char *program = kiln_file_first_of(&places, false);
    if (program)
        add_if_code(r, program, DEEPEST_SCRIPT);
    free(places.items);
}

static bool is_path_char(char c) {
    return kiln_is_word_char(c) || (c && strchr("./+-", c));
}

static void read_words(script_reader *r, const char *folder, const char *text, int depth) {
    bool awaits_folder = false;
    for (const char *at = text; *at;) {
        const char *start = at;
        while (is_path_char(*at))
            at++;
        if (at == start) {
            awaits_folder &= *at != '\n';
            at += *at == '#' && (at == text || at[-1] == '\n') ? strcspn(at, "\n") : 1;
            continue;
        }
        bool is_option = kiln_starts_with(start, "-I");
        awaits_folder |= is_option;
        /* What follows a variable, as in "$here/lib.sh", most likely starts at the script's folder. */
        bool follows_variable = start > text && strchr("$)}\"", start[-1]) && memchr(start, '/', (size_t)(at - start));
        const char *word = kiln_arena_copy(r->arena, start, (size_t)(at - start));
        word += is_option ? strlen("-I") : 0;
        const char *path = kiln_path_join(r->arena, folder, word);
        if (follows_variable && kiln_file_stat(path).kind == KILN_FILE_MISSING)
            path = kiln_arena_format(r->arena, "%s%s", folder, strchr(word, '/'));
        if (awaits_folder && strlen(word) > 1 && kiln_file_stat(path).kind == KILN_FILE_FOLDER) {
            add_headers(r, path, 0);
            awaits_folder = false;
        } else if (!add_if_code(r, path, depth) && !add_if_code(r, kiln_arena_format(r->arena, "%s.py", path), depth) &&
                   r->searches_path && *word && !strchr(word, '/')) {
            add_program(r, word);
        }
    }
}

void kiln_list_files_of_script(const char *path, bool searches_path, kiln_inputs *inputs, kiln_arena *arena,
                               kiln_text_list *files) {
    script_reader r = {searches_path, inputs, arena, files, {0}};
    add_if_code(&r, path, 0);
    kiln_table_free(&r.seen);
}
