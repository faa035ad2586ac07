#include "pipeline/compiler/identify.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"
#include "system/process.h"

enum {
    ANSWER_TIME_LIMIT_MS = 30000
};

static const char *variable_or_empty(const char *name) {
    const char *value = kiln_getenv(name);
    return value ? value : "";
}

const char *kiln_external_locate(const kiln_external_request *request, kiln_inputs *tried, kiln_arena *arena,
                                 const kiln_reporter *reporter) {
    const char *kind = kiln_compiler_name(request->compiler);
    char *variable = kiln_arena_format(arena, "KILN_%s", kind);
    for (char *c = variable; *c; c++)
        *c = kiln_to_upper(*c);
    const char *program = request->program ? request->program : kiln_getenv(variable);
    program = program ? program : kind;
    kiln_text_list places = {0};
    if (strchr(program, '/')) {
        KILN_PUSH(places, kiln_path_absolute(arena, program));
    } else {
        const char *list = variable_or_empty("PATH");
        for (const char *folder; (folder = kiln_next_in_path_list(&list, arena));)
            KILN_PUSH(places, kiln_path_join(arena, folder, program));
        if (kiln_getenv("VULKAN_SDK"))
            KILN_PUSH(places, kiln_arena_format(arena, "%s/bin/%s",
                                                kiln_path_absolute(arena, kiln_getenv("VULKAN_SDK")), program));
    }
    const char *found = NULL;
    kiln_buffer bytes = {0}, missed = {0};
    for (size_t i = 0; i < places.count && !found; i++) {
        if (kiln_file_stat(places.items[i]).kind == KILN_FILE_REGULAR) {
            found = places.items[i];
        } else {
            kiln_inputs_read(tried, places.items[i], &bytes);
            kiln_buffer_format(&missed, "%s%s", i ? ", " : "", places.items[i]);
        }
    }
    if (!found && request->compiler == KILN_COMPILER_COMMAND)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.missing", request->where,
                    "cannot find the program '%s' (looked for %s)", program, kiln_buffer_text(&missed));
    else if (!found)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.missing", request->where,
                    "cannot find %s; put it on the PATH, or give its path in `compiler` or %s (looked for %s)", kind,
                    variable, kiln_buffer_text(&missed));
    kiln_buffer_free(&bytes);
    kiln_buffer_free(&missed);
    free(places.items);
    return found;
}

kiln_digest kiln_external_key(const kiln_external_request *request, const char *path) {
    kiln_key key = kiln_key_begin("what is in a compiler");
    kiln_key_add_text(&key, "kiln", KILN_VERSION);
    kiln_key_add_text(&key, kiln_compiler_name(request->compiler), path);
    kiln_key_add_text(&key, "libraries", variable_or_empty("LD_LIBRARY_PATH"));
    kiln_key_add_text(&key, "preloaded", variable_or_empty("LD_PRELOAD"));
    for (size_t i = 0; i < request->companion_count; i++)
        kiln_key_add_text(&key, request->companions[i].word, request->companions[i].path);
    return kiln_key_end(&key);
}

typedef struct inquiry {
    kiln_external *external;
    kiln_table parts; /* The digests of its files, each once. */
    kiln_buffer bytes;
} inquiry;

static void add_part(inquiry *q, const char *path) {
    kiln_inputs *files = &q->external->files;
    if (kiln_table_find(&files->by_path, kiln_span_of(path)) || kiln_inputs_read(files, path, &q->bytes) != 0)
        return;
    kiln_table_insert(&q->parts, kiln_digest_span(&kiln_inputs_at(files, kiln_inputs_count(files) - 1)->digest), NULL);
}

/* These differ between machines that have the same compiler, and have no say in its output. */
static bool belongs_to_system(const char *name) {
    static const char *const prefixes[] = {"libc.",       "libm.",      "libdl.",    "librt.",    "libz.",
                                           "libpthread.", "libstdc++.", "libgcc_s.", "libtinfo.", "ld-linux"};
    for (size_t i = 0; i < KILN_COUNT(prefixes); i++)
        if (kiln_starts_with(name, prefixes[i]))
            return true;
    return false;
}

/* Compilers open these by name while they run, so the loader does not list them. slangc also looks for
 * includes and imports in its own folder. */
static void add_loadable_parts(inquiry *q, const char *folder) {
    static const char *const patterns[] = {"libslang-*.so*", "libslang.so",  "slang*.dll", "*.slang",
                                           "*.slang-module", "*dxcompiler*", "libdxil*",   "dxil.dll",
                                           "d3dcompiler*",   "*.h",          "*.hlsl",     "*.hlsli"};
    kiln_external *external = q->external;
    if (kiln_table_find(&external->files.by_path, kiln_span_of(folder)))
        return;
    kiln_text_list names = {0};
    kiln_inputs_list_folder(&external->files, folder, &external->arena, &names);
    for (size_t i = 0; i < names.count; i++)
        if (kiln_glob_match_any(patterns, KILN_COUNT(patterns), names.items[i]))
            add_part(q, kiln_path_join(&external->arena, folder, names.items[i]));
    free(names.items);
}

static void add_libraries(inquiry *q, const kiln_external_request *request, const char *real) {
    kiln_arena *arena = &q->external->arena;
    bool is_known = request->compiler != KILN_COMPILER_COMMAND;
    kiln_text_list libraries = {0};
    kiln_program_libraries(real, arena, &libraries);
    for (size_t i = 0; i < libraries.count; i++) {
        const char *name = kiln_path_name(libraries.items[i]);
        if (belongs_to_system(name))
            continue;
        add_part(q, libraries.items[i]);
        if (request->compiler == KILN_COMPILER_SLANGC &&
            (kiln_starts_with(name, "libslang-compiler.") || kiln_text_equal(name, "libslang.so")))
            q->external->slang_library = libraries.items[i];
        if (is_known)
            add_loadable_parts(q, kiln_path_folder(arena, libraries.items[i]));
    }
    free(libraries.items);
    if (!is_known)
        return;
    add_loadable_parts(q, kiln_path_folder(arena, real));
    add_loadable_parts(q, kiln_path_join(arena, kiln_path_folder(arena, kiln_path_folder(arena, real)), "lib"));
    const char *list = variable_or_empty("LD_LIBRARY_PATH");
    for (const char *folder; (folder = kiln_next_in_path_list(&list, arena));)
        add_loadable_parts(q, folder);
}

/* The first word that starts with a digit, or with "v" and a digit. */
static const char *version_in(const char *text, kiln_arena *arena) {
    for (const char *at = text; *at; at += strspn(at, " \r\n")) {
        at += *at == 'v' && kiln_is_digit(at[1]);
        if (kiln_is_digit(*at))
            return kiln_arena_copy(arena, at, strspn(at, "0123456789."));
        at += strcspn(at, " \r\n");
    }
    return "";
}

static kiln_result ask_version(const kiln_external_request *request, const kiln_reporter *reporter,
                               kiln_external *external) {
    bool is_slang = request->compiler == KILN_COMPILER_SLANGC;
    if (!is_slang && request->compiler != KILN_COMPILER_DXC)
        return KILN_OK;
    const char *option = is_slang ? "-version" : "--version";
    kiln_buffer answer = {0};
    bool answered =
        kiln_process_ask((const char *[]){external->path, option, NULL}, NULL, ANSWER_TIME_LIMIT_MS, &answer);
    const char *text = kiln_buffer_text(&answer);
    external->version = version_in(text, &external->arena);
    bool is_right = answered && (is_slang ? *external->version || kiln_starts_with(text, "unknown")
                                          : strstr(text, "dxcompiler") != NULL);
    if (!is_right)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.wrong", request->where,
                    "%s is not a working %s: %s gives '%.*s'", external->path, kiln_compiler_name(request->compiler),
                    option, (int)KILN_MIN(strcspn(text, "\n"), (size_t)300), text);
    kiln_buffer_free(&answer);
    return is_right ? KILN_OK : KILN_ERROR_VERSION;
}

static int compare_digests(const void *a, const void *b) {
    return memcmp(((const kiln_table_entry *)a)->key.data, ((const kiln_table_entry *)b)->key.data, KILN_DIGEST_SIZE);
}

static kiln_result inquire(const kiln_external_request *request, const char *path, const kiln_reporter *reporter,
                           kiln_external *external) {
    kiln_arena *arena = &external->arena;
    external->path = kiln_arena_text(arena, path);
    external->version = external->slang_library = "";
    inquiry q = {.external = external};
    kiln_key key = kiln_key_begin(kiln_compiler_name(request->compiler));
    add_part(&q, path);
    kiln_key_add_digest(&key, "program", &kiln_inputs_at(&external->files, 0)->digest);
    external->companions = KILN_ARENA_NEW(arena, kiln_companion, request->companion_count);
    for (const kiln_companion *from = request->companions; from < request->companions + request->companion_count;
         from++) {
        external->companions[external->companion_count++] =
            (kiln_companion){kiln_arena_text(arena, from->word), kiln_arena_text(arena, from->path)};
        add_part(&q, from->path);
        const kiln_input *file = kiln_table_find(&external->files.by_path, kiln_span_of(from->path))->pointer;
        kiln_key_add_digest(&key, from->word, &file->digest);
    }
    const char *real = kiln_path_real(arena, path);
    add_libraries(&q, request, real ? real : path);
    kiln_sort(q.parts.entries, q.parts.count, sizeof(kiln_table_entry), compare_digests);
    for (size_t i = 0; i < q.parts.count; i++)
        kiln_key_add(&key, "part", q.parts.entries[i].key);
    external->identity = kiln_key_end(&key);
    kiln_table_free(&q.parts);
    kiln_buffer_free(&q.bytes);
    return ask_version(request, reporter, external);
}

kiln_result kiln_external_identify(const kiln_external_request *request, const char *path, kiln_store *store,
                                   const kiln_reporter *reporter, kiln_external *external) {
    *external = (kiln_external){0};
    kiln_digest key = kiln_external_key(request, path);
    kiln_buffer memo = {0};
    bool known = kiln_store_get(store, &key, &memo), worth_saving = false;
    if (known) {
        kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&memo));
        kiln_take_external(&cursor, external);
        known = !cursor.failed && kiln_inputs_unchanged(&external->files, &worth_saving);
    }
    if (!known)
        kiln_external_free(external);
    kiln_result result = known ? KILN_OK : inquire(request, path, reporter, external);
    if (!result && (!known || worth_saving)) {
        kiln_buffer_truncate(&memo, 0);
        kiln_put_external(&memo, external);
        kiln_store_put(store, &key, kiln_buffer_span(&memo));
    }
    kiln_buffer_free(&memo);
    return result;
}

void kiln_external_free(kiln_external *external) {
    kiln_inputs_free(&external->files);
    kiln_arena_free(&external->arena);
    *external = (kiln_external){0};
}

void kiln_put_external(kiln_buffer *buffer, const kiln_external *external) {
    kiln_put_digest(buffer, &external->identity);
    kiln_put_text(buffer, external->path);
    kiln_put_text(buffer, external->version);
    kiln_put_text(buffer, external->slang_library);
    kiln_put_number(buffer, external->companion_count);
    for (size_t i = 0; i < external->companion_count; i++) {
        kiln_put_text(buffer, external->companions[i].word);
        kiln_put_text(buffer, external->companions[i].path);
    }
    kiln_put_inputs(buffer, &external->files);
}

void kiln_take_external(kiln_cursor *cursor, kiln_external *external) {
    kiln_arena *arena = &external->arena;
    external->identity = kiln_take_digest(cursor);
    external->path = kiln_arena_text(arena, kiln_take_text(cursor));
    external->version = kiln_arena_text(arena, kiln_take_text(cursor));
    external->slang_library = kiln_arena_text(arena, kiln_take_text(cursor));
    external->companion_count = kiln_take_count(cursor);
    external->companions = KILN_ARENA_NEW(arena, kiln_companion, external->companion_count);
    for (size_t i = 0; i < external->companion_count; i++) {
        external->companions[i].word = kiln_arena_text(arena, kiln_take_text(cursor));
        external->companions[i].path = kiln_arena_text(arena, kiln_take_text(cursor));
    }
    kiln_take_inputs(cursor, &external->files);
}

void kiln_inputs_merge(kiln_inputs *to, const kiln_inputs *from) {
    kiln_buffer bytes = {0};
    kiln_put_inputs(&bytes, from);
    kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&bytes));
    bool was_torn = to->torn;
    kiln_take_inputs(&cursor, to);
    to->torn |= was_torn;
    kiln_buffer_free(&bytes);
}
