#include "pipeline/compiler/worker/call.h"

#include "system/path.h"
#include "system/plugin.h"

#include <stdio.h>

/* Slang's own header is C++, and is not there when Kiln is built. */
typedef struct session_desc {
    uint32_t size, api_version, language_version;
    bool enable_glsl;
    uint32_t reserved[16];
} session_desc;

enum {
    OLDEST_LANGUAGE = 2025,
    COMPILE_FAILED = 255
};

struct kiln_slang {
    void *session;
    void *(*create_request)(void *session);
    void (*add_search_path)(void *request, const char *folder);
    void (*act_as_command)(void *request);
    int32_t (*read_arguments)(void *request, const char *const *arguments, int count);
    int32_t (*compile)(void *request);
    const char *(*diagnostics)(void *request);
    int32_t (*load_helper)(void *session, int helper);
    char folder[];
};

/* SLANG_PASS_THROUGH_GLSLANG and SLANG_PASS_THROUGH_SPIRV_OPT, which are one large library. */
static const int helpers[] = {3, 11};

kiln_slang *kiln_slang_open(const kiln_external *slangc) {
    kiln_arena arena = {0};
    kiln_plugin library = {0};
    const char *real = kiln_path_real(&arena, slangc->path);
    if (!real || !*slangc->library || !kiln_plugin_open(&library, slangc->library)) {
        kiln_arena_free(&arena);
        return NULL;
    }
    const char *folder = kiln_path_folder(&arena, real);
    kiln_slang *slang = kiln_alloc(1, sizeof *slang + strlen(folder) + 1);
    memcpy(slang->folder, folder, strlen(folder) + 1);
    kiln_arena_free(&arena);

    int32_t (*create_session)(const session_desc *desc, void **out);
    const struct {
        void *function;
        const char *name;
    } wanted[] = {
        {&create_session, "slang_createGlobalSession2"},
        {&slang->create_request, "spCreateCompileRequest"},
        {&slang->add_search_path, "spAddSearchPath"},
        {&slang->act_as_command, "_Z28spSetCommandLineCompilerModePN5slang15ICompileRequestE"},
        {&slang->read_arguments, "spProcessCommandLineArguments"},
        {&slang->compile, "spCompile"},
        {&slang->diagnostics, "spGetDiagnosticOutput"},
        {&slang->load_helper, "spSessionCheckPassThroughSupport"},
    };
    bool complete = true;
    for (size_t i = 0; i < KILN_COUNT(wanted); i++) {
        kiln_plugin_function function = kiln_plugin_find(&library, wanted[i].name);
        memcpy(wanted[i].function, &function, sizeof function);
        complete &= function != NULL;
    }
    if (!complete ||
        create_session(&(session_desc){sizeof(session_desc), 0, OLDEST_LANGUAGE, true, {0}}, &slang->session) < 0) {
        free(slang);
        return NULL;
    }
    for (size_t i = 0; i < KILN_COUNT(helpers); i++)
        slang->load_helper(slang->session, helpers[i]);
    return slang;
}

int kiln_slang_main(void *user, const char *const *arguments) {
    const kiln_slang *slang = user;
    int count = 0;
    while (arguments[count])
        count++;
    void *request = slang->create_request(slang->session);
    slang->add_search_path(request, slang->folder);
    slang->act_as_command(request);
    bool ok = slang->read_arguments(request, arguments + 1, count - 1) >= 0 && slang->compile(request) >= 0;
    const char *diagnostics = slang->diagnostics(request);
    fputs(diagnostics ? diagnostics : "", stderr);
    return ok ? 0 : COMPILE_FAILED;
}
