#include "pipeline/compiler/identify_parts.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"

static const struct {
    const char *usual_name; /* Looked for when there is no program. */
    const char *patterns[2];
} libraries[KILN_COMPILER_COUNT] = {
    [KILN_COMPILER_SLANGC] = {NULL, {"libslang-compiler.*", "libslang.so"}},
    [KILN_COMPILER_DXC] = {"libdxcompiler.so", {"libdxcompiler*.so*", "libdxcompiler*.dylib"}},
    [KILN_COMPILER_GLSLC] = {"libshaderc_shared.so", {"libshaderc.so*", "libshaderc_shared.so*"}},
};

bool kiln_is_library(const char *path) {
    static const char *const patterns[] = {"*.so", "*.so.*", "*.dylib", "*.dll", "*.DLL"};
    return kiln_glob_match_any(patterns, KILN_COUNT(patterns), kiln_path_name(path));
}

bool kiln_is_library_of(kiln_compiler_id compiler, const char *name) {
    const char *const *patterns = libraries[compiler].patterns;
    return *patterns && kiln_glob_match_any(patterns, KILN_COUNT(libraries->patterns), name);
}

static void add_places(const char *name, kiln_arena *arena, kiln_text_list *places) {
    bool is_library = kiln_is_library(name);
    kiln_path_list_places(arena, is_library ? "LD_LIBRARY_PATH" : "PATH", name, places);
    const char *sdk = kiln_getenv("VULKAN_SDK");
    if (sdk)
        KILN_PUSH(*places, kiln_arena_format(arena, "%s/%s/%s", kiln_path_absolute(arena, sdk),
                                             is_library ? "lib" : "bin", name));
}

const char *kiln_external_locate(const kiln_external_request *request, kiln_inputs *tried, kiln_arena *arena,
                                 const kiln_reporter *reporter) {
    const char *kind = kiln_compiler_name(request->compiler);
    char *variable = kiln_arena_format(arena, "KILN_%s", kind);
    for (char *c = variable; *c; c++)
        *c = kiln_to_upper(*c);
    const char *named = request->program ? request->program : kiln_getenv(variable);
    kiln_text_list places = {0};
    if (named && strchr(named, '/'))
        KILN_PUSH(places, kiln_path_absolute(arena, named));
    else
        add_places(named ? named : kind, arena, &places);
    if (!named && libraries[request->compiler].usual_name)
        add_places(libraries[request->compiler].usual_name, arena, &places);

    const char *found = kiln_file_first_of(&places, false);
    kiln_buffer bytes = {0}, missed = {0};
    for (size_t i = 0; i < places.count && places.items[i] != found; i++) {
        kiln_inputs_read(tried, places.items[i], &bytes);
        kiln_buffer_format(&missed, "%s%s", i ? ", " : "", places.items[i]);
    }
    const char *looked = missed.size ? missed.data : "it nowhere, since neither LD_LIBRARY_PATH nor VULKAN_SDK is set";
    if (!found && request->compiler == KILN_COMPILER_COMMAND)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.missing", request->where,
                    "cannot find the program '%s' (looked for %s)", named, looked);
    else if (!found)
        kiln_report(reporter, KILN_SEVERITY_ERROR, "compiler.missing", request->where,
                    "cannot find %s; put it on the PATH, or give its path%s in `compiler` or %s (looked for %s)", kind,
                    request->compiler == KILN_COMPILER_SLANGC ? "" : ", or its library's,", variable, looked);
    kiln_buffer_free(&bytes);
    kiln_buffer_free(&missed);
    free(places.items);
    return found;
}
