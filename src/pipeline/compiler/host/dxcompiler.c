/* dxc's library. It reads the arguments itself. */
#include "pipeline/compiler/host/com.h"

#include "core/text.h"
#include "system/decode.h"

typedef struct guid {
    uint32_t first;
    uint16_t second, third;
    uint8_t rest[8];
} guid;

static const guid compiler_class = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const guid utils_class = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
static const guid compiler_id = {0x8c210bf3, 0x011f, 0x4422, {0x8d, 0x70, 0x6f, 0x9a, 0xcb, 0x8d, 0xb6, 0x17}};
static const guid compiler3_id = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const guid utils_id = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}};
static const guid result_id = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};
static const guid blob_id = {0x8ba5fb08, 0x5195, 0x40e2, {0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02}};
static const guid version_id = {0xb04f5b50, 0x2059, 0x4f12, {0xa8, 0xff, 0xa1, 0xe0, 0xcd, 0xe1, 0xcc, 0x7e}};
static const guid version3_id = {0x5e13e843, 0x9d25, 0x473c, {0x9a, 0xd2, 0x03, 0xb2, 0xd0, 0xb4, 0x4b, 0x1e}};

/* Methods, numbered from the end of IUnknown's. */
enum {
    COMPILER_PREPROCESS = 1,
    COMPILER3_COMPILE = 0,
    UTILS_CREATE_BLOB = 3,
    RESULT_GET_STATUS = 0,
    RESULT_GET_RESULT = 1,
    RESULT_GET_ERRORS = 2,
    RESULT_GET_OUTPUT = 4,
    VERSION_GET = 0,
    VERSION3_GET_CUSTOM = 0,
};

enum {
    CODE_PAGE_UTF8 = 65001,
    OUTPUT_PDB = 3,
    OUTPUT_REFLECTION = 8,
    /* Before 1.7.2212, IUnknown had a virtual destructor on Linux, which takes two more slots. */
    OLD_UNKNOWN_SLOTS = KILN_COM_UNKNOWN_SLOTS + 2
};

typedef struct dxc {
    kiln_hresult (*create)(const guid *class_id, const guid *interface_id, void **out);
    int unknown_slots;
    void *utils;
} dxc;

typedef struct source_buffer {
    const void *data;
    size_t size;
    uint32_t code_page;
} source_buffer;

/* An IDxcIncludeHandler. It lives on the stack, so it counts no references. */
typedef struct dxc_includer {
    const kiln_plugin_function *methods;
    const dxc *library;
    kiln_host_call *call;
} dxc_includer;

#define METHOD(library, object, number, ...) \
    ((kiln_hresult(*)(void *, __VA_ARGS__))kiln_com_slot(object, (library)->unknown_slots + (number)))

static void *create_blob(const dxc *library, kiln_span text) {
    void *blob = NULL;
    METHOD(library, library->utils, UTILS_CREATE_BLOB, const void *, uint32_t, uint32_t, void **)
    (library->utils, text.data, (uint32_t)text.size, CODE_PAGE_UTF8, &blob);
    return blob;
}

static kiln_hresult offer_no_interface(dxc_includer *self, const guid *id, void **out) {
    (void)self;
    (void)id;
    *out = NULL;
    return KILN_E_NOINTERFACE;
}

static uint32_t count_nothing(dxc_includer *self) {
    (void)self;
    return 1;
}

static kiln_hresult load_source(dxc_includer *self, const wchar_t *path, void **out) {
    const kiln_host_file *file = kiln_host_find_file(self->call, kiln_text_from_wide(&self->call->arena, path));
    *out = file ? create_blob(self->library, file->text) : NULL;
    return *out ? 0 : KILN_E_FILE_NOT_FOUND;
}

static void get_version(const dxc *library, void *info, uint32_t version[2]) {
    METHOD(library, info, VERSION_GET, uint32_t *, uint32_t *)(info, &version[0], &version[1]);
}

static const char *open_library(const kiln_plugin *plugin, void **state) {
    dxc *library = *state = KILN_NEW(dxc, 1);
    void *info = NULL;
    if (!kiln_host_find_function(plugin, "DxcCreateInstance", &library->create))
        return "it has no DxcCreateInstance";
    if (library->create(&utils_class, &utils_id, &library->utils) < 0 ||
        library->create(&compiler_class, &version_id, &info) < 0)
        return "it is older than 1.5";
    /* Where IUnknown is the old one, this calls the destructor, which leaves the version alone. */
    uint32_t version[2] = {0};
    library->unknown_slots = KILN_COM_UNKNOWN_SLOTS;
    get_version(library, info, version);
    if (!version[0])
        library->unknown_slots = OLD_UNKNOWN_SLOTS;
    return NULL;
}

static void tell_version(const dxc *library, kiln_buffer *out) {
    void *info = NULL, *more = NULL;
    uint32_t version[2] = {0};
    char *custom = NULL;
    if (library->create(&compiler_class, &version_id, &info) >= 0)
        get_version(library, info, version);
    if (library->create(&compiler_class, &version3_id, &more) >= 0)
        METHOD(library, more, VERSION3_GET_CUSTOM, char **)(more, &custom);
    kiln_buffer_format(out, "%u.%u(%s)", (unsigned)version[0], (unsigned)version[1], custom ? custom : "");
    kiln_com_release(info);
    kiln_com_release(more);
}

/* Gives an IDxcOperationResult, or null. */
static void *call_library(const dxc *library, kiln_host_call *call, const wchar_t **arguments, uint32_t count) {
    kiln_plugin_function methods[OLD_UNKNOWN_SLOTS + 1] = {(kiln_plugin_function)offer_no_interface,
                                                           (kiln_plugin_function)count_nothing,
                                                           (kiln_plugin_function)count_nothing};
    methods[library->unknown_slots] = (kiln_plugin_function)load_source;
    dxc_includer handler = {methods, library, call};
    const kiln_host_file *source = call->request.files;
    const char *name =
        strchr("-@", *source->name) ? kiln_arena_format(&call->arena, "./%s", source->name) : source->name;
    arguments[count] = kiln_wide_from_text(&call->arena, name);
    bool preprocesses = call->request.action == KILN_HOST_PREPROCESS;
    void *compiler = NULL, *result = NULL;
    if (library->create(&compiler_class, preprocesses ? &compiler_id : &compiler3_id, &compiler) < 0)
        return NULL;
    if (preprocesses) {
        /* Through the first interface, since the arguments that ask for it have changed between releases. */
        void *text = create_blob(library, source->text);
        METHOD(library, compiler, COMPILER_PREPROCESS, void *, const wchar_t *, const wchar_t **, uint32_t, void *,
               uint32_t, dxc_includer *, void **)
        (compiler, text, arguments[count], arguments, count, NULL, 0, &handler, &result);
        kiln_com_release(text);
    } else {
        source_buffer text = {source->text.data, source->text.size, CODE_PAGE_UTF8};
        METHOD(library, compiler, COMPILER3_COMPILE, source_buffer *, const wchar_t **, uint32_t, dxc_includer *,
               const guid *, void **)
        (compiler, &text, arguments, count + 1, &handler, &result_id, &result);
    }
    kiln_com_release(compiler);
    return result;
}

static void read_result(const dxc *library, void *result, int side_kind, kiln_host_call *call) {
    kiln_hresult status = KILN_E_FAIL;
    void *errors = NULL, *output = NULL, *side = NULL, *side_name = NULL;
    bool preprocesses = call->request.action == KILN_HOST_PREPROCESS;
    METHOD(library, result, RESULT_GET_STATUS, kiln_hresult *)(result, &status);
    METHOD(library, result, RESULT_GET_ERRORS, void **)(result, &errors);
    if (status >= 0)
        METHOD(library, result, RESULT_GET_RESULT, void **)(result, &output);
    if (status >= 0 && side_kind && !preprocesses)
        METHOD(library, result, RESULT_GET_OUTPUT, int, const guid *, void **, void **)
    (result, side_kind, &blob_id, &side, &side_name);
    call->reply.status = status >= 0 ? KILN_HOST_SUCCEEDED : KILN_HOST_FAILED;
    kiln_com_take_blob(errors, library->unknown_slots, true, &call->reply.messages);
    kiln_com_take_blob(output, library->unknown_slots, preprocesses, &call->reply.output);
    kiln_com_take_blob(side, library->unknown_slots, false, &call->reply.side_output);
    kiln_com_release(side_name);
}

static void answer(void *state, kiln_host_call *call) {
    /* dxc's program carries these out itself, and raises old profiles to model 6. */
    static const char *const for_program[] = {"?dumpbin",
                                              "?link",
                                              "?recompile",
                                              "?extractrootsignature",
                                              "?verifyrootsignature*",
                                              "?setrootsignature*",
                                              "?setprivate*",
                                              "?getprivate*",
                                              "?external*",
                                              "?s_4_?",
                                              "?s_5_?"};
    const dxc *library = state;
    const kiln_host_request *request = &call->request;
    if (request->action == KILN_HOST_TELL_VERSION) {
        tell_version(library, &call->reply.output);
        return;
    }
    const wchar_t **arguments = KILN_ARENA_NEW(&call->arena, const wchar_t *, request->argument_count + 1);
    uint32_t count = 0;
    int side_kind = 0;
    for (size_t i = 0; i < request->argument_count; i++) {
        const char *word = request->arguments[i];
        if (kiln_glob_match_any(for_program, KILN_COUNT(for_program), word)) {
            kiln_host_decline(call, word);
            return;
        }
        side_kind = kiln_glob_match("?Fd", word) ? OUTPUT_PDB : side_kind;
        side_kind = kiln_glob_match("?Fre", word) ? OUTPUT_REFLECTION : side_kind;
        if (*word && !kiln_glob_match("?nologo", word))
            arguments[count++] = kiln_wide_from_text(&call->arena, word);
    }
    void *result = call_library(library, call, arguments, count);
    call->reply.status = KILN_HOST_FAILED;
    if (result)
        read_result(library, result, side_kind, call);
    kiln_com_release(result);
}

const kiln_library_driver kiln_dxcompiler_driver = {"dxc", open_library, answer};
