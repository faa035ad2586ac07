#include "pipeline/compiler/identify_parts.h"

#include "core/text.h"
#include "pipeline/compiler/environment.h"
#include "system/process.h"

#define VERSION_CHARACTERS "0123456789."
/* VS_FIXEDFILEINFO starts with this and the structure's version. The file's version follows. */
#define FILE_INFO_SIGNATURE UINT64_C(0x00010000FEEF04BD)

enum {
    ANSWER_TIME_LIMIT_MS = 60000,
    FILE_INFO_SIZE = 16
};

const char *kiln_version_option(kiln_compiler_id compiler) {
    if (compiler == KILN_COMPILER_SLANGC)
        return "-version";
    return compiler == KILN_COMPILER_FXC ? "-?" : "--version";
}

bool kiln_ask_version(const kiln_external *external, kiln_buffer *answer) {
    kiln_arena arena = {0};
    bool answered =
        kiln_process_ask((const char *[]){external->path, kiln_version_option(external->compiler), NULL},
                         kiln_compiler_environment(external->variables, &arena), ANSWER_TIME_LIMIT_MS, answer);
    const char *text = kiln_buffer_text(answer);
    bool has_version = *kiln_version_in(text, &arena);
    kiln_arena_free(&arena);
    switch (external->compiler) {
    case KILN_COMPILER_SLANGC: return answered && (has_version || kiln_starts_with(text, "unknown"));
    case KILN_COMPILER_DXC: return answered && strstr(text, "dxcompiler");
    case KILN_COMPILER_GLSLC: return answered && strstr(text, "shaderc");
    default:
        /* fxc has no option for it, and only some releases succeed in printing their help. */
        if (!answered)
            kiln_buffer_truncate(answer, 0);
        return true;
    }
}

const char *kiln_version_in(const char *answer, kiln_arena *arena) {
    /* The first word that starts with a digit, or with "v" and a digit. */
    const char *at = answer;
    while (*at && !kiln_is_digit(at[*at == 'v'])) {
        at += strcspn(at, " \r\n");
        at += strspn(at, " \r\n");
    }
    at += *at == 'v';
    const char *version = kiln_arena_copy(arena, at, strspn(at, VERSION_CHARACTERS));
    /* dxc gives it again in full: "1.9(5184-21d28f72)(1.9.2602.17)". What follows a ';' is another library's. */
    const char *line = kiln_arena_copy(arena, at, strcspn(at, "\n")), *other = strstr(line, "dxil");
    const char *full = *version ? strstr(line, kiln_arena_format(arena, "%s.", version)) : NULL;
    return full && (!other || full < other) ? kiln_arena_copy(arena, full, strspn(full, VERSION_CHARACTERS)) : version;
}

const char *kiln_version_of_dll(kiln_span file, kiln_arena *arena) {
    for (size_t at = 0; at + FILE_INFO_SIZE <= file.size; at += 4) {
        if (kiln_load_u64(file.data + at) != FILE_INFO_SIGNATURE)
            continue;
        unsigned high = kiln_load_u32(file.data + at + 8), low = kiln_load_u32(file.data + at + 12);
        return kiln_arena_format(arena, "%u.%u.%u.%u", high >> 16, high & 0xFFFF, low >> 16, low & 0xFFFF);
    }
    return "";
}

bool kiln_external_is_older(const kiln_external *external, const char *version) {
    for (const char *own = external->version; own && kiln_is_digit(*own) && kiln_is_digit(*version);) {
        char *own_end, *end;
        unsigned long own_part = strtoul(own, &own_end, 10), part = strtoul(version, &end, 10);
        if (own_part != part)
            return own_part < part;
        own = own_end + (*own_end == '.');
        version = end + (*end == '.');
    }
    return false;
}
