/* An fxc program for the tests, over the real d3dcompiler_47.dll beside it. It shares no code with Kiln, and lets the
 * library read includes from the disk. */
#include "driver.h"

enum {
    MOST_DEFINES = 256,
    DEFAULT_LEVEL = 0,
    READS_FILES = 1
};

typedef struct macro {
    const char *name, *value;
} macro;

typedef struct command {
    const char *source, *entry, *profile, *object, *preprocessed;
    macro defines[MOST_DEFINES + 1];
    size_t define_count;
    uint32_t flags;
} command;

/* D3DCOMPILE_*. */
static const struct {
    const char *name;
    uint32_t bits;
} flags[] = {{"nologo", 0},    {"Zi", 1 << 0},   {"Vd", 1 << 1},  {"Od", 1 << 2},
             {"Zpr", 1 << 3},  {"Zpc", 1 << 4},  {"Gfa", 1 << 9}, {"Ges", 1 << 11},
             {"Gec", 1 << 12}, {"Gis", 1 << 13}, {"O0", 1 << 14}, {"O1", DEFAULT_LEVEL},
             {"O2", 3 << 14},  {"O3", 1 << 15},  {"WX", 1 << 18}, {"all_resources_bound", 1 << 21}};

static bool read_flag(const char *word, command *c) {
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++) {
        if (is_option(word, flags[i].name)) {
            c->flags |= flags[i].bits;
            return true;
        }
    }
    return false;
}

static bool read_command(char **words, command *c) {
    for (; *words; words++) {
        if (read_flag(*words, c))
            continue;
        if (!words[1]) {
            c->source = *words;
        } else if (is_option(*words, "E")) {
            c->entry = *++words;
        } else if (is_option(*words, "T")) {
            c->profile = *++words;
        } else if (is_option(*words, "Fo")) {
            c->object = *++words;
        } else if (is_option(*words, "P")) {
            c->preprocessed = *++words;
        } else if (is_option(*words, "D") && c->define_count < MOST_DEFINES) {
            char *equals = strchr(*++words, '=');
            if (equals)
                *equals = '\0';
            c->defines[c->define_count++] = (macro){*words, equals ? equals + 1 : "1"};
        } else {
            fprintf(stderr, "Unknown or invalid option '%s', use /? to get usage information\n", *words);
            return false;
        }
    }
    return c->source != NULL;
}

int main(int argc, char **argv) {
    int32_t (*compile)(const void *, size_t, const char *, const macro *, uintptr_t, const char *, const char *,
                       uint32_t, uint32_t, void **, void **);
    int32_t (*preprocess)(const void *, size_t, const char *, const macro *, uintptr_t, void **, void **);
    find_function("d3dcompiler_47.dll", "D3DCompile", &compile);
    find_function("d3dcompiler_47.dll", "D3DPreprocess", &preprocess);
    static command c = {.entry = "main"};
    if (argc < 2 || !read_command(argv + 1, &c))
        return 1;
    size_t size;
    const char *text = read_file(c.source, &size);
    void *code = NULL, *errors = NULL;
    int32_t status = c.preprocessed ? preprocess(text, size, c.source, c.defines, READS_FILES, &code, &errors)
                                    : compile(text, size, c.source, c.defines, READS_FILES, c.entry, c.profile, c.flags,
                                              0, &code, &errors);
    if (errors)
        fputs(blob_data(errors), stderr);
    if (status < 0)
        return 1;
    write_blob(c.preprocessed ? c.preprocessed : c.object, code,
               c.preprocessed ? strlen(blob_data(code)) : blob_size(code));
    return 0;
}
