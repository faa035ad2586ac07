#include "pipeline/compiler/identify.h"

#include "core/text.h"
#include "pipeline/compiler/environment.h"
#include "pipeline/compiler/identify_parts.h"
#include "pipeline/compiler/probe.h"
#include "system/host.h"
#include "system/path.h"
#include "system/process.h"

enum {
    PROBE_TIME_LIMIT_MS = 120000,
    LONGEST_QUOTE = 300,
    LARGEST_COPIED_FILE = 8 << 20
};

kiln_digest kiln_external_key(const kiln_external_request *request, const char *path) {
    kiln_key key = kiln_memo_key(kiln_compiler_name(request->compiler), path);
    kiln_key_add(&key, "variables", request->variables);
    if (request->compiler == KILN_COMPILER_COMMAND && kiln_getenv("PATH"))
        kiln_key_add_text(&key, "PATH", kiln_getenv("PATH"));
    for (size_t i = 0; i < request->companion_count; i++) {
        kiln_key_add_text(&key, request->companions[i].word, request->companions[i].path);
        kiln_key_add_text(&key, "name", request->companions[i].name);
    }
    return kiln_key_end(&key);
}

bool kiln_external_has_program(const kiln_external *external) {
    return !external->library || !kiln_text_equal(external->path, external->library);
}

typedef struct examination {
    const kiln_external_request *request;
    const kiln_reporter *reporter;
    kiln_external *external;
    kiln_text_list library_folders;
    kiln_table parts;  /* The digests of its files, each once. */
    kiln_buffer bytes; /* Of the file that was read last. */
} examination;

static void add_part(examination *e, const char *path) {
    kiln_inputs *files = &e->external->files;
    if (kiln_table_find(&files->by_path, kiln_span_of(path)) || kiln_inputs_read(files, path, &e->bytes) != 0)
        return;
    kiln_table_add(&e->parts, kiln_digest_span(&kiln_inputs_at(files, kiln_inputs_count(files) - 1)->digest));
}

/* These differ between machines that have the same compiler, and have no say in its output. */
static bool belongs_to_system(const char *name) {
    static const char *const patterns[] = {"libc.*",       "libm.*",      "libdl.*",    "librt.*",    "libz.*",
                                           "libpthread.*", "libstdc++.*", "libgcc_s.*", "libtinfo.*", "ld-*"};
    return kiln_glob_match_any(patterns, KILN_COUNT(patterns), name);
}

static void note_if_compiler_library(examination *e, const char *path) {
    if (!*e->external->library && !e->external->is_wrapper &&
        kiln_is_library_of(e->request->compiler, kiln_path_name(path)))
        e->external->library = path;
}

/* Compilers open these by name while they run, so the loader does not list them. slangc also looks for
 * includes and imports in its own folder. */
static void add_loadable_parts(examination *e, const char *folder) {
    static const char *const for_slang[] = {"libslang-*.so*", "libslang.so", "slang*.dll", "libslang*.dylib", "*.slang",
                                            "*.slang-module", "*.h",         "*.hlsl",     "*.hlsli"};
    static const char *const for_direct3d[] = {"*dxcompiler*", "libdxil*", "dxil.dll", "d3dcompiler*"};
    kiln_external *external = e->external;
    kiln_compiler_id compiler = e->request->compiler;
    kiln_text_list names = {0};
    kiln_inputs_list_folder(&external->files, folder, &external->arena, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *path = kiln_path_join(&external->arena, folder, name);
        /* slangc's own library is the one that it is linked to. */
        if (compiler != KILN_COMPILER_SLANGC)
            note_if_compiler_library(e, path);
        if ((compiler == KILN_COMPILER_SLANGC && kiln_glob_match_any(for_slang, KILN_COUNT(for_slang), name)) ||
            (compiler != KILN_COMPILER_GLSLC && kiln_glob_match_any(for_direct3d, KILN_COUNT(for_direct3d), name)))
            add_part(e, path);
    }
    free(names.items);
}

/* What the loader brings in with a program or a library. A folder of each goes into `folders`. */
static kiln_result add_linked_libraries(examination *e, const char *path, kiln_table *folders) {
    kiln_arena *arena = &e->external->arena;
    const char *real = kiln_path_real(arena, path);
    kiln_text_list libraries = {0};
    const char *fault = kiln_linked_libraries(real ? real : path, arena, &libraries);
    for (size_t i = 0; i < libraries.count; i++) {
        const char *name = kiln_path_name(libraries.items[i]);
        if (belongs_to_system(name))
            continue;
        add_part(e, libraries.items[i]);
        note_if_compiler_library(e, libraries.items[i]);
        kiln_table_add(folders, kiln_span_of(kiln_path_folder(arena, libraries.items[i])));
        /* One that appears in these folders would be loaded instead. */
        for (size_t j = 0; j < e->library_folders.count; j++)
            add_part(e, kiln_path_join(arena, e->library_folders.items[j], name));
    }
    free(libraries.items);
    return fault ? KILN_FAIL(e->reporter, KILN_ERROR_NOT_FOUND, "compiler.wrong", e->request->where,
                             "cannot tell which libraries %s loads: %s", path, fault)
                 : KILN_OK;
}

static kiln_result add_libraries(examination *e) {
    kiln_external *external = e->external;
    kiln_arena *arena = &external->arena;
    const char *real = kiln_path_real(arena, external->path);
    const char *own_folder = kiln_path_folder(arena, real ? real : external->path);
    kiln_table folders = {0};
    kiln_result result = add_linked_libraries(e, external->path, &folders);
    bool library_is_known = *external->library;
    kiln_table_add(&folders, kiln_span_of(own_folder));
    kiln_table_add(&folders, kiln_span_of(kiln_path_join(arena, kiln_path_folder(arena, own_folder), "lib")));
    for (size_t i = 0; i < e->library_folders.count; i++)
        kiln_table_add(&folders, kiln_span_of(e->library_folders.items[i]));
    for (size_t i = 0; i < folders.count && e->request->compiler != KILN_COMPILER_COMMAND; i++)
        add_loadable_parts(e, kiln_arena_text(arena, folders.entries[i].key.data));
    if (!result && !library_is_known && *external->library) {
        add_part(e, external->library);
        result = add_linked_libraries(e, external->library, &folders);
    }
    kiln_table_free(&folders);
    return result;
}

static kiln_result add_companions(examination *e, kiln_key *key) {
    kiln_external *external = e->external;
    kiln_arena *arena = &external->arena;
    kiln_table folders = {0};
    kiln_result result = KILN_OK;
    external->companions = KILN_ARENA_NEW(arena, kiln_companion, e->request->companion_count);
    for (size_t i = 0; i < e->request->companion_count && !result; i++) {
        const kiln_companion *from = &e->request->companions[i];
        kiln_companion *to = &external->companions[external->companion_count++];
        kiln_inputs_read(&external->files, from->path, &e->bytes);
        kiln_span bytes = kiln_buffer_span(&e->bytes);
        bool is_linked = kiln_is_machine_code(bytes) || bytes.size > LARGEST_COPIED_FILE;
        *to = (kiln_companion){kiln_arena_text(arena, from->word), kiln_arena_text(arena, from->path),
                               kiln_arena_text(arena, from->name),
                               is_linked ? KILN_PLACED_AS_LINK : KILN_PLACED_AS_COPY, kiln_digest_of(bytes)};
        kiln_key_add_digest(key, from->word, &to->digest);
        kiln_key_add_text(key, "name", kiln_path_is_absolute(from->word) ? "" : from->name);
        /* A library in `compiler_files` may rely on the program that loads it for what it needs. */
        if (kiln_is_machine_code(bytes) && !kiln_is_library(from->path))
            result = add_linked_libraries(e, from->path, &folders);
    }
    kiln_table_free(&folders);
    return result;
}

/* A wrapper's version tells what it starts from the PATH. A command has none to ask for. */
static void add_files_of_scripts(examination *e) {
    kiln_external *external = e->external;
    bool is_command = external->compiler == KILN_COMPILER_COMMAND;
    kiln_text_list files = {0};
    if (is_command || external->is_wrapper)
        kiln_list_files_of_script(external->path, is_command, &external->files, &external->arena, &files);
    for (size_t i = 0; is_command && i < external->companion_count; i++)
        kiln_list_files_of_script(external->companions[i].path, true, &external->files, &external->arena, &files);
    for (size_t i = 0; i < files.count; i++)
        add_part(e, files.items[i]);
    free(files.items);
}

static kiln_result read_version(const kiln_external_request *request, const kiln_reporter *reporter,
                                kiln_external *external, kiln_buffer *answer) {
    bool is_right = kiln_ask_version(external, answer);
    const char *text = kiln_buffer_text(answer);
    external->version = kiln_version_in(text, &external->arena);
    if (is_right)
        return KILN_OK;
    return KILN_FAIL(reporter, KILN_ERROR_VERSION, "compiler.wrong", request->where,
                     "%s is not a working %s: %s gives '%.*s'", external->path, kiln_compiler_name(request->compiler),
                     kiln_version_option(request->compiler), (int)KILN_MIN(strcspn(text, "\n"), (size_t)LONGEST_QUOTE),
                     text);
}

/* A program whose library will not do is run for each job. A library alone must work. */
static kiln_result probe_library(examination *e, const char *worker) {
    kiln_external *external = e->external;
    kiln_arena *arena = &external->arena;
    const char *kind = kiln_compiler_name(external->compiler);
    bool is_dll = kiln_glob_match_any((const char *[]){"*.dll", "*.DLL"}, 2, external->library);
    const char *host =
        kiln_path_join(arena, kiln_path_folder(arena, worker), is_dll ? KILN_HOST_NAME "-win64.exe" : KILN_HOST_NAME);
    add_part(e, host);
    kiln_buffer answer = {0};
    bool answered =
        kiln_process_ask((const char *[]){worker, "--probe", kind, external->library, host, external->path, NULL},
                         kiln_compiler_environment(external->variables, arena), PROBE_TIME_LIMIT_MS, &answer);
    const char *verdict = kiln_buffer_keep(&answer, arena).data, *line_end = strchr(verdict, '\n');
    const char *rest =
        answered && line_end ? kiln_arena_copy(arena, line_end + 1, strcspn(line_end + 1, "\n")) : verdict;
    if (answered && kiln_starts_with(verdict, KILN_PROBE_WORKS)) {
        external->host = host;
        external->splits = kiln_starts_with(verdict, KILN_PROBE_SPLITS);
        external->version = *external->version ? external->version : kiln_version_in(rest, arena);
        return KILN_OK;
    }
    if (!kiln_external_has_program(external))
        return KILN_FAIL(e->reporter, KILN_ERROR_VERSION, "compiler.wrong", e->request->where,
                         "%s is not a working library of %s: %s", external->path, kind, rest);
    external->library = "";
    return KILN_OK;
}

static int compare_digests(const void *a, const void *b) {
    return memcmp(((const kiln_table_entry *)a)->key.data, ((const kiln_table_entry *)b)->key.data, KILN_DIGEST_SIZE);
}

static void read_program(examination *e) {
    kiln_external *external = e->external;
    add_part(e, external->path);
    kiln_span bytes = kiln_buffer_span(&e->bytes);
    bool is_known = external->compiler != KILN_COMPILER_COMMAND;
    external->is_wrapper = is_known && kiln_starts_with(bytes.data, "#!");
    if (is_known && external->compiler != KILN_COMPILER_SLANGC && kiln_is_library(external->path)) {
        external->library = external->path;
        external->version = kiln_starts_with(bytes.data, "MZ") ? kiln_version_of_dll(bytes, &external->arena) : "";
    }
    kiln_buffer variables = {0};
    if (external->is_wrapper)
        kiln_put_variables_of_script(&variables, bytes);
    kiln_buffer_add(&variables, e->request->variables.data, e->request->variables.size);
    external->variables = kiln_buffer_keep(&variables, &external->arena);
}

/* All that follows from the compiler's files, and so can be remembered. */
static kiln_result examine(const kiln_external_request *request, const char *path, const char *worker,
                           const kiln_reporter *reporter, kiln_external *external) {
    external->compiler = request->compiler;
    external->path = kiln_arena_text(&external->arena, path);
    external->version = external->library = external->host = external->own_folder = "";
    examination e = {request, reporter, external, .parts = {0}};
    kiln_path_list_places(&external->arena, "LD_LIBRARY_PATH", NULL, &e.library_folders);
    kiln_key key = kiln_key_begin(kiln_compiler_name(request->compiler));
    read_program(&e);
    kiln_key_add_digest(&key, "program", &kiln_inputs_at(&external->files, 0)->digest);
    kiln_result result = add_libraries(&e);
    if (!result)
        result = add_companions(&e, &key);
    add_files_of_scripts(&e);
    if (!result && request->compiler != KILN_COMPILER_COMMAND && !external->is_wrapper &&
        kiln_external_has_program(external)) {
        kiln_buffer_truncate(&e.bytes, 0);
        result = read_version(request, reporter, external, &e.bytes);
    }
    if (!result && *external->library && request->compiler != KILN_COMPILER_SLANGC)
        result = probe_library(&e, worker);
    kiln_sort(e.parts.entries, e.parts.count, sizeof(kiln_table_entry), compare_digests);
    for (size_t i = 0; i < e.parts.count; i++)
        kiln_key_add(&key, "part", e.parts.entries[i].key);
    external->identity = kiln_key_end(&key);
    free(e.library_folders.items);
    kiln_table_free(&e.parts);
    kiln_buffer_free(&e.bytes);
    return result;
}

static kiln_result recall_or_examine(const kiln_external_request *request, const char *path, const char *worker,
                                     kiln_store *store, const kiln_reporter *reporter, kiln_external *external) {
    kiln_digest which = kiln_external_key(request, path);
    kiln_key memo_key = kiln_key_begin("what is known of a compiler");
    kiln_key_add_digest(&memo_key, "compiler", &which);
    kiln_key_add_text(&memo_key, KILN_VERSION, worker);
    kiln_digest key = kiln_key_end(&memo_key);
    kiln_buffer facts = {0};
    if (kiln_memo_recall(store, &key, &facts, &external->files)) {
        kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&facts));
        kiln_take_external(&cursor, external);
        kiln_buffer_free(&facts);
        if (!cursor.failed)
            return KILN_OK;
        kiln_external_free(external);
    }
    kiln_result result = examine(request, path, worker, reporter, external);
    if (!result) {
        kiln_external without_files = *external;
        without_files.files = (kiln_inputs){0};
        kiln_put_external(&facts, &without_files);
        kiln_memo_save(store, &key, kiln_buffer_span(&facts), &external->files);
    }
    kiln_buffer_free(&facts);
    return result;
}

static kiln_digest digest_circumstances(const kiln_external *external, const kiln_buffer *version_answer) {
    kiln_key key = kiln_key_begin("what a compiler is run with");
    kiln_key_add_variables(&key, external->variables);
    kiln_key_add(&key, "version", kiln_buffer_span(version_answer));
    return kiln_key_end(&key);
}

kiln_result kiln_external_identify(const kiln_external_request *request, const char *path, const char *worker,
                                   kiln_store *store, const kiln_reporter *reporter, kiln_external *external) {
    *external = (kiln_external){0};
    kiln_result result = recall_or_examine(request, path, worker, store, reporter, external);
    kiln_buffer answer = {0};
    if (!result && external->is_wrapper)
        result = read_version(request, reporter, external, &answer);
    external->circumstances = digest_circumstances(external, &answer);
    kiln_buffer_free(&answer);
    kiln_key key = kiln_key_begin("external compiler");
    kiln_key_add_digest(&key, "files", &external->identity);
    kiln_key_add_digest(&key, "circumstances", &external->circumstances);
    external->identity = kiln_key_end(&key);
    if (!result && external->compiler == KILN_COMPILER_SLANGC)
        external->own_folder = kiln_find_slang_folder(external, store);
    return result;
}

bool kiln_external_is_current(const kiln_external *external) {
    kiln_buffer answer = {0};
    bool answers = !external->is_wrapper || kiln_ask_version(external, &answer);
    kiln_digest now = digest_circumstances(external, &answer);
    kiln_buffer_free(&answer);
    return answers && kiln_digest_equal(&now, &external->circumstances);
}
