/* fxc's library, d3dcompiler_47. It takes flags as bits, so the arguments are read here. */
#include "pipeline/compiler/host/com.h"

#include "core/text.h"

/* D3DCOMPILE_*, and D3DCOMPILER_STRIP_*. */
enum {
    DEBUG_INFO = 1 << 0,
    SKIP_OPTIMIZATION = 1 << 2,
    LEVEL_BITS = 3 << 14,
    NAME_BY_SOURCE = 1 << 22,
    NAME_BY_BINARY = 1 << 23,
    STRIP_REFLECTION = 1,
    STRIP_DEBUG = 2,
    STRIP_PRIVATE = 8,
    STRIP_ROOT_SIGNATURE = 16
};

enum {
    BLOB_PDB = 9,
    INCLUDE_LOCAL = 0,
    DEEPEST_INCLUDE = 200
};

static const struct {
    const char *name;
    uint32_t compile, strip;
} switches[] = {
    {"nologo", 0, 0},
    {"Zi", DEBUG_INFO, 0},
    {"Vd", 1 << 1, 0},
    {"Od", SKIP_OPTIMIZATION, 0},
    {"Zpr", 1 << 3, 0},
    {"Zpc", 1 << 4, 0},
    {"Gpp", 1 << 5, 0},
    {"Op", 1 << 8, 0},
    {"Gfa", 1 << 9, 0},
    {"Gfp", 1 << 10, 0},
    {"Ges", 1 << 11, 0},
    {"Gec", 1 << 12, 0},
    {"Gis", 1 << 13, 0},
    {"O0", 1 << 14, 0},
    {"O1", 0, 0},
    {"O2", 3 << 14, 0},
    {"O3", 1 << 15, 0},
    {"WX", 1 << 18, 0},
    {"res_may_alias", 1 << 19, 0},
    {"enable_unbounded_descriptor_tables", 1 << 20, 0},
    {"all_resources_bound", 1 << 21, 0},
    {"Zss", NAME_BY_SOURCE, 0},
    {"Zsb", NAME_BY_BINARY, 0},
    {"Qstrip_reflect", 0, STRIP_REFLECTION},
    {"Qstrip_debug", 0, STRIP_DEBUG},
    {"Qstrip_priv", 0, STRIP_PRIVATE},
    {"Qstrip_rootsignature", 0, STRIP_ROOT_SIGNATURE},
};

typedef struct macro {
    const char *name, *value;
} macro;

typedef struct compilation {
    const kiln_plugin_function *methods; /* It is also the ID3DInclude. */
    kiln_host_call *call;
    const char *entry, *profile;
    uint32_t flags, strip;
    bool wants_pdb;
    KILN_ARRAY(macro) defines;
    kiln_text_list folders;
    const char *open_files[DEEPEST_INCLUDE];
    size_t depth;
} compilation;

typedef struct fxc {
    kiln_hresult (*compile)(const void *text, size_t size, const char *name, const macro *defines,
                            compilation *includer, const char *entry, const char *profile, uint32_t flags,
                            uint32_t effect_flags, void **code, void **errors);
    kiln_hresult (*preprocess)(const void *text, size_t size, const char *name, const macro *defines,
                               compilation *includer, void **output, void **errors);
    kiln_hresult (*get_part)(const void *code, size_t size, int part, uint32_t flags, void **out);
    kiln_hresult (*strip)(const void *code, size_t size, uint32_t flags, void **out);
} fxc;

static const char *open_library(const kiln_plugin *plugin, void **state) {
    fxc *library = *state = KILN_NEW(fxc, 1);
    bool is_complete = kiln_host_find_function(plugin, "D3DCompile", &library->compile) &&
                       kiln_host_find_function(plugin, "D3DPreprocess", &library->preprocess) &&
                       kiln_host_find_function(plugin, "D3DGetBlobPart", &library->get_part) &&
                       kiln_host_find_function(plugin, "D3DStripShader", &library->strip);
    return is_complete ? NULL : "it has no D3DCompile";
}

static bool read_switch(compilation *c, const char *name) {
    for (size_t i = 0; i < KILN_COUNT(switches); i++) {
        if (!kiln_text_equal(name, switches[i].name))
            continue;
        if (name[0] == 'O' && name[1] != 'p')
            c->flags &= ~(uint32_t)(LEVEL_BITS | SKIP_OPTIMIZATION);
        c->flags |= switches[i].compile;
        c->strip |= switches[i].strip;
        return true;
    }
    return false;
}

static bool read_value(compilation *c, char letter, const char *value) {
    size_t name_size = strcspn(value, "=");
    switch (letter) {
    case 'T': c->profile = value; return true;
    case 'E': c->entry = value; return true;
    case 'I': KILN_PUSH(c->folders, value); return true;
    case 'D':
        KILN_PUSH(c->defines, (macro){kiln_arena_copy(&c->call->arena, value, name_size),
                                      value[name_size] ? value + name_size + 1 : "1"});
        return true;
    default: return false;
    }
}

/* Gives null, or an argument that is not known. */
static const char *read_arguments(compilation *c) {
    const char *const *word = c->call->request.arguments, *const *end = word + c->call->request.argument_count;
    for (; word < end; word++) {
        const char *flag = *word;
        if ((flag[0] != '-' && flag[0] != '/') || !flag[1])
            return flag;
        if (read_switch(c, flag + 1))
            continue;
        if (kiln_text_equal(flag + 1, "Fd") && word + 1 < end) {
            c->wants_pdb = true;
            word++;
        } else if (!read_value(c, flag[1], flag[2] || word + 1 == end ? flag + 2 : *++word)) {
            return flag;
        }
    }
    if (c->wants_pdb && !(c->flags & NAME_BY_BINARY))
        c->flags |= NAME_BY_SOURCE;
    KILN_PUSH(c->defines, (macro){0});
    return NULL;
}

/* Beside each file that is open, the innermost first, and then in the folders. */
static const kiln_host_file *find_include(compilation *c, int type, const char *name) {
    const kiln_host_file *file = NULL;
    for (size_t i = c->depth; type == INCLUDE_LOCAL && i-- > 0 && !file;)
        file = kiln_host_find_file(c->call, kiln_host_path_beside(c->call, c->open_files[i], name));
    for (size_t i = 0; i < c->folders.count && !file; i++)
        file = kiln_host_find_file(c->call, kiln_arena_format(&c->call->arena, "%s/%s", c->folders.items[i], name));
    return file;
}

/* The library would name an include by its spelling, and the source by this machine's working folder. */
static kiln_span with_its_name(compilation *c, const kiln_host_file *file) {
    return kiln_span_of(kiln_arena_format(&c->call->arena, "#line 1 \"%s\"\n%s", file->name, file->text.data));
}

static kiln_hresult open_include(compilation *c, int type, const char *name, const void *parent, const void **data,
                                 uint32_t *size) {
    (void)parent;
    const kiln_host_file *file = c->depth < DEEPEST_INCLUDE ? find_include(c, type, name) : NULL;
    if (!file)
        return KILN_E_FILE_NOT_FOUND;
    kiln_span text = with_its_name(c, file);
    c->open_files[c->depth++] = file->name;
    *data = text.data;
    *size = (uint32_t)text.size;
    return 0;
}

static kiln_hresult close_include(compilation *c, const void *data) {
    (void)data;
    c->depth--;
    return 0;
}

static void keep_parts(const fxc *library, compilation *c) {
    kiln_host_reply *reply = &c->call->reply;
    void *pdb = NULL, *stripped = NULL;
    if (c->wants_pdb)
        library->get_part(reply->output.data, reply->output.size, BLOB_PDB, 0, &pdb);
    kiln_com_take_blob(pdb, KILN_COM_UNKNOWN_SLOTS, false, &reply->side_output);
    if (!c->strip)
        return;
    library->strip(reply->output.data, reply->output.size, c->strip, &stripped);
    kiln_buffer_truncate(&reply->output, 0);
    kiln_com_take_blob(stripped, KILN_COM_UNKNOWN_SLOTS, false, &reply->output);
}

static void call_library(const fxc *library, compilation *c) {
    kiln_host_reply *reply = &c->call->reply;
    const kiln_host_file *source = c->call->request.files;
    bool preprocesses = c->call->request.action == KILN_HOST_PREPROCESS;
    kiln_span text = with_its_name(c, source);
    c->open_files[c->depth++] = source->name;
    void *output = NULL, *errors = NULL;
    kiln_hresult status =
        preprocesses ? library->preprocess(text.data, text.size, source->name, c->defines.items, c, &output, &errors)
                     : library->compile(text.data, text.size, source->name, c->defines.items, c, c->entry, c->profile,
                                        c->flags, 0, &output, &errors);
    reply->status = status >= 0 ? KILN_HOST_SUCCEEDED : KILN_HOST_FAILED;
    kiln_com_take_blob(errors, KILN_COM_UNKNOWN_SLOTS, true, &reply->messages);
    kiln_com_take_blob(output, KILN_COM_UNKNOWN_SLOTS, preprocesses, &reply->output);
    if (status >= 0 && !preprocesses)
        keep_parts(library, c);
}

static void answer(void *state, kiln_host_call *call) {
    static const kiln_plugin_function methods[] = {(kiln_plugin_function)open_include,
                                                   (kiln_plugin_function)close_include};
    /* The library cannot tell its version. Its file does. */
    if (call->request.action == KILN_HOST_TELL_VERSION)
        return;
    compilation c = {.methods = methods, .call = call, .profile = ""};
    const char *unknown = read_arguments(&c);
    if (unknown)
        kiln_host_decline(call, unknown);
    else
        call_library(state, &c);
    free(c.defines.items);
    free(c.folders.items);
}

const kiln_library_driver kiln_d3dcompiler_driver = {"fxc", open_library, answer};
