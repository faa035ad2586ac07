/* A dxc program for the tests, over the real library beside it, since no package has Microsoft's own program. It shares
 * no code with Kiln. Like Microsoft's, it calls IDxcCompiler with files from the disk, where Kiln calls IDxcCompiler3
 * with files from memory. */
#include "driver.h"

typedef struct guid {
    uint32_t a;
    uint16_t b, c;
    uint8_t d[8];
} guid;

static const guid compiler_class = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const guid utils_class = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
static const guid compiler_id = {0x8c210bf3, 0x011f, 0x4422, {0x8d, 0x70, 0x6f, 0x9a, 0xcb, 0x8d, 0xb6, 0x17}};
static const guid utils_id = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}};
static const guid result_id = {0x58346cda, 0xdde7, 0x4497, {0x94, 0x61, 0x6f, 0x87, 0xaf, 0x5e, 0x06, 0x59}};
static const guid blob_id = {0x8ba5fb08, 0x5195, 0x40e2, {0xac, 0x58, 0x0d, 0x98, 0x9c, 0x3a, 0x01, 0x02}};

enum {
    MOST_ARGUMENTS = 1024,
    UTF_8 = 65001,
    OUT_PDB = 3,
    OUT_REFLECTION = 8,
    COMPILE_FAILED = 5
};

typedef int32_t (*compile_method)(void *self, void *source, const wchar_t *name, const wchar_t *entry,
                                  const wchar_t *profile, const wchar_t **arguments, uint32_t count, void *defines,
                                  uint32_t define_count, void *includer, void **result);
typedef int32_t (*preprocess_method)(void *self, void *source, const wchar_t *name, const wchar_t **arguments,
                                     uint32_t count, void *defines, uint32_t define_count, void *includer,
                                     void **result);

typedef struct command {
    const char *source, *entry, *profile, *object, *preprocessed, *pdb, *reflection;
    bool preprocess;
    const wchar_t *arguments[MOST_ARGUMENTS];
    uint32_t count;
} command;

static const wchar_t *wide(const char *text) {
    wchar_t *out = calloc(strlen(text) + 1, sizeof *out);
    mbstowcs(out, text, strlen(text));
    return out;
}

static bool is_source(const char *word) {
    FILE *file = strchr(word, '.') && *word != '-' ? fopen(word, "rb") : NULL;
    if (file)
        fclose(file);
    return file != NULL;
}

static void read_command(char **words, command *c) {
    const struct {
        const char *name, **value;
    } options[] = {{"E", &c->entry},         {"T", &c->profile}, {"Fo", &c->object},
                   {"Fi", &c->preprocessed}, {"Fd", &c->pdb},    {"Fre", &c->reflection}};
    for (; *words && c->count + 2 < MOST_ARGUMENTS; words++) {
        const char **value = NULL;
        for (size_t i = 0; i < sizeof options / sizeof *options; i++)
            value = is_option(*words, options[i].name) && words[1] ? options[i].value : value;
        if (value) {
            *value = words[1];
            if (value != &c->preprocessed) {
                c->arguments[c->count++] = wide(words[0]);
                c->arguments[c->count++] = wide(words[1]);
            }
            words++;
        } else if (is_option(*words, "P")) {
            c->preprocess = true;
        } else if (is_source(*words)) {
            c->source = *words;
        } else if (**words && !is_option(*words, "nologo")) {
            c->arguments[c->count++] = wide(*words);
        }
    }
}

static void write_output(void *result, int kind, const char *path) {
    void *blob = NULL, *name = NULL;
    METHOD(result, 4, int32_t, int, const guid *, void **, void **)(result, kind, &blob_id, &blob, &name);
    char named[4096];
    bool is_folder = path[strlen(path) - 1] == '/';
    snprintf(named, sizeof named, "%s%ls", path, is_folder && name ? (const wchar_t *)blob_data(name) : L"");
    if (blob)
        write_blob(named, blob, blob_size(blob));
}

int main(int argc, char **argv) {
    int32_t (*create)(const guid *, const guid *, void **);
    find_function(ON_WINDOWS ? "dxcompiler.dll" : "libdxcompiler.so", "DxcCreateInstance", &create);
    if (argc == 2 && strcmp(argv[1], "--version") == 0) {
        puts(ON_WINDOWS ? "dxcompiler.dll: 1.9(5184-21d28f72)(1.9.2602.17) - 1.9.2602.17 (21d28f727)"
                        : "libdxcompiler.so: 1.7");
        return 0;
    }
    static command c = {.entry = "main", .profile = ""};
    read_command(argv + 1, &c);
    if (!c.source) {
        fputs("dxc failed : Required input file argument is missing.\n", stderr);
        return 1;
    }
    void *compiler, *utils, *source, *includer, *operation, *result, *errors, *code;
    create(&compiler_class, &compiler_id, &compiler);
    create(&utils_class, &utils_id, &utils);
    size_t size;
    const char *text = read_file(c.source, &size);
    METHOD(utils, 3, int32_t, const void *, uint32_t, uint32_t, void **)(utils, text, (uint32_t)size, UTF_8, &source);
    METHOD(utils, 6, int32_t, void **)(utils, &includer);
    if (c.preprocess)
        ((preprocess_method)method(compiler, 1))(compiler, source, wide(c.source), c.arguments, c.count, NULL, 0,
                                                 includer, &operation);
    else
        ((compile_method)method(compiler, 0))(compiler, source, wide(c.source), wide(c.entry), wide(c.profile),
                                              c.arguments, c.count, NULL, 0, includer, &operation);
    METHOD(operation, -UNKNOWN_SLOTS, int32_t, const guid *, void **)(operation, &result_id, &result);
    int32_t status;
    METHOD(result, 0, int32_t, int32_t *)(result, &status);
    METHOD(result, 2, int32_t, void **)(result, &errors);
    if (errors && blob_size(errors))
        fprintf(stderr, "%.*s\n", (int)blob_size(errors), blob_data(errors));
    /* Microsoft's program exits with 0 when preprocessing fails, and only writes no file. */
    if (status < 0)
        return c.preprocess ? 0 : COMPILE_FAILED;
    METHOD(result, 1, int32_t, void **)(result, &code);
    if (c.preprocess)
        write_blob(c.preprocessed, code, strnlen(blob_data(code), blob_size(code)));
    else if (c.object)
        write_blob(c.object, code, blob_size(code));
    if (c.pdb)
        write_output(result, OUT_PDB, c.pdb);
    if (c.reflection)
        write_output(result, OUT_REFLECTION, c.reflection);
    return 0;
}
