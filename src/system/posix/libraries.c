#include "system/process.h"

#include "core/text.h"
#include "system/host.h"
#include "system/path.h"

#include <link.h>

enum {
    ANSWER_TIME_LIMIT_MS = 30000
};

bool kiln_is_machine_code(kiln_span bytes) {
    static const char *const marks[] = {ELFMAG, "MZ\x90", "MZx", "\xCF\xFA\xED\xFE"};
    for (size_t i = 0; i < KILN_COUNT(marks); i++)
        if (bytes.size >= strlen(marks[i]) && memcmp(bytes.data, marks[i], strlen(marks[i])) == 0)
            return true;
    return false;
}

static bool read_at(FILE *file, uint64_t offset, void *out, size_t size) {
    return offset <= INT32_MAX && fseek(file, (long)offset, SEEK_SET) == 0 && fread(out, 1, size, file) == size;
}

/* The loader that an ELF file of this machine's kind names for itself, or null. */
static const char *loader_of(const char *path, kiln_arena *arena, bool *is_foreign_elf) {
    FILE *file = fopen(path, "rbe");
    ElfW(Ehdr) header;
    bool is_elf = file && read_at(file, 0, &header, sizeof header) && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0;
    *is_foreign_elf = is_elf && header.e_phentsize != sizeof(ElfW(Phdr));
    char *loader = NULL;
    for (size_t i = 0; is_elf && !*is_foreign_elf && i < header.e_phnum && !loader; i++) {
        ElfW(Phdr) segment;
        if (!read_at(file, header.e_phoff + i * sizeof segment, &segment, sizeof segment) ||
            segment.p_type != PT_INTERP || segment.p_filesz > FILENAME_MAX)
            continue;
        loader = kiln_arena_alloc(arena, 1, segment.p_filesz + 1);
        read_at(file, segment.p_offset, loader, segment.p_filesz);
    }
    if (file)
        fclose(file);
    /* A library names none, and is loaded by this program's. */
    if (is_elf && !loader && strstr(kiln_path_name(path), ".so"))
        return loader_of("/proc/self/exe", arena, is_foreign_elf);
    return loader;
}

/* Lines of "name => path (address)" or "path (address)". */
static void read_listing(const char *line, kiln_arena *arena, kiln_text_list *paths) {
    for (; *line; line += strspn(line, "\n\t")) {
        char *text = kiln_arena_copy(arena, line, strcspn(line, "\n")), *arrow = strstr(text, " => "),
             *address = strrchr(text, '(');
        line += strlen(text);
        if (!address || address == text || !strchr(text, '/') || !kiln_starts_with(address, "(0x"))
            continue;
        address[-1] = '\0';
        KILN_PUSH(*paths, kiln_path_absolute(arena, arrow ? arrow + strlen(" => ") : text + strspn(text, "\t")));
    }
}

const char *kiln_linked_libraries(const char *path, kiln_arena *arena, kiln_text_list *paths) {
    bool is_foreign_elf;
    const char *loader = loader_of(path, arena, &is_foreign_elf);
    if (!loader)
        return is_foreign_elf ? "it is for another kind of processor" : NULL;
    const char *environment[3] = {0}, *names[] = {"LD_LIBRARY_PATH", "LD_PRELOAD"};
    for (size_t i = 0, count = 0; i < KILN_COUNT(names); i++)
        if (kiln_getenv(names[i]))
            environment[count++] = kiln_arena_format(arena, "%s=%s", names[i], kiln_getenv(names[i]));
    kiln_buffer answer = {0};
    bool answered =
        kiln_process_ask((const char *[]){loader, "--list", path, NULL}, environment, ANSWER_TIME_LIMIT_MS, &answer);
    const char *text = kiln_arena_text(arena, kiln_buffer_text(&answer));
    kiln_buffer_free(&answer);
    if (!answered)
        return text;
    read_listing(text, arena, paths);
    return NULL;
}
