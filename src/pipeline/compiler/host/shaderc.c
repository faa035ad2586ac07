#include "pipeline/compiler/host/shaderc.h"

enum {
    INFER_STAGE = 6,
    INCLUDE_RELATIVE = 0,
    /* The program has no limit, and runs until its memory is gone. */
    DEEPEST_INCLUDE = 200
};

/* A shaderc_include_result. */
typedef struct included {
    const char *name;
    size_t name_size;
    const char *text;
    size_t text_size;
    void *user;
} included;

typedef included *(*include_callback)(void *user, const char *name, int type, const char *includer, size_t depth);
typedef void *(*compile_function)(void *compiler, const char *text, size_t size, int stage, const char *name,
                                  const char *entry, void *options);

typedef struct shaderc {
    const kiln_plugin *plugin;
    void *compiler; /* It keeps the built-in tables, which take longer to make than most shaders to compile. */
    void *(*create_compiler)(void), *(*create_options)(void);
    void (*set_includer)(void *options, include_callback find, void (*release)(void *, included *), void *user);
    compile_function compile, preprocess;
    int (*status)(void *result);
    const char *(*bytes)(void *result), *(*messages)(void *result);
    size_t (*size)(void *result);
    void (*release_result)(void *result), (*release_options)(void *options);
} shaderc;

typedef struct shaderc_includer {
    kiln_host_call *call;
    const kiln_text_list *folders;
    bool is_too_deep;
} shaderc_includer;

static const char *open_library(const kiln_plugin *plugin, void **state) {
    shaderc *library = *state = KILN_NEW(shaderc, 1);
    library->plugin = plugin;
    const struct {
        void *function;
        const char *name;
    } wanted[] = {
        {&library->create_compiler, "shaderc_compiler_initialize"},
        {&library->create_options, "shaderc_compile_options_initialize"},
        {&library->set_includer, "shaderc_compile_options_set_include_callbacks"},
        {&library->compile, "shaderc_compile_into_spv"},
        {&library->preprocess, "shaderc_compile_into_preprocessed_text"},
        {&library->status, "shaderc_result_get_compilation_status"},
        {&library->bytes, "shaderc_result_get_bytes"},
        {&library->messages, "shaderc_result_get_error_message"},
        {&library->size, "shaderc_result_get_length"},
        {&library->release_result, "shaderc_result_release"},
        {&library->release_options, "shaderc_compile_options_release"},
    };
    for (size_t i = 0; i < KILN_COUNT(wanted); i++)
        if (!kiln_host_find_function(plugin, wanted[i].name, wanted[i].function))
            return "it lacks shaderc's functions";
    library->compiler = library->create_compiler();
    return library->compiler ? NULL : "it does not start";
}

/* Debug info has the name, so it is put together as the program does it. */
static included *find_include(void *user, const char *name, int type, const char *from, size_t depth) {
    shaderc_includer *self = user;
    kiln_host_call *call = self->call;
    self->is_too_deep |= depth > DEEPEST_INCLUDE;
    const char *path = kiln_host_path_beside(call, from, name);
    const kiln_host_file *file = type == INCLUDE_RELATIVE ? kiln_host_find_file(call, path) : NULL;
    for (size_t i = 0; i < self->folders->count && !file; i++) {
        path = kiln_arena_format(&call->arena, "%s/%s", self->folders->items[i], name);
        file = kiln_host_find_file(call, path);
    }
    included *result = KILN_ARENA_NEW(&call->arena, included, 1);
    const char *failure = self->is_too_deep ? "The includes nest without end." : "Cannot find or open include file.";
    if (file && !self->is_too_deep)
        *result = (included){path, strlen(path), file->text.data, file->text.size, NULL};
    else
        *result = (included){"", 0, failure, strlen(failure), NULL};
    return result;
}

static void release_include(void *user, included *result) {
    (void)user;
    (void)result;
}

static void call_library(const shaderc *library, const kiln_glslc_command *command, kiln_host_call *call) {
    const kiln_host_file *source = call->request.files;
    shaderc_includer handler = {call, &command->folders, false};
    library->set_includer(command->options, find_include, release_include, &handler);
    compile_function function = call->request.action == KILN_HOST_PREPROCESS ? library->preprocess : library->compile;
    void *result = function(library->compiler, source->text.data, source->text.size, command->stage, source->name,
                            command->entry, command->options);
    if (!result)
        abort(); /* Only when memory has run out. */
    call->reply.status = library->status(result) ? KILN_HOST_FAILED : KILN_HOST_SUCCEEDED;
    kiln_buffer_add_text(&call->reply.messages, library->messages(result));
    kiln_buffer_add(&call->reply.output, library->bytes(result), library->size(result));
    library->release_result(result);
}

static void answer(void *state, kiln_host_call *call) {
    const shaderc *library = state;
    /* The library cannot tell its version. */
    if (call->request.action == KILN_HOST_TELL_VERSION)
        return;
    kiln_glslc_command command = {.options = library->create_options(), .stage = INFER_STAGE, .entry = "main"};
    const char *unknown = kiln_glslc_read_arguments(library->plugin, call, &command);
    if (unknown)
        kiln_host_decline(call, unknown);
    else if (call->request.action == KILN_HOST_OPTIMIZE)
        kiln_glslc_optimize(library->plugin, &command, call);
    else
        call_library(library, &command, call);
    library->release_options(command.options);
    free(command.folders.items);
}

const kiln_library_driver kiln_shaderc_driver = {"glslc", open_library, answer};
