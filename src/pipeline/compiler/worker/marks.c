#include "pipeline/compiler/worker/tokens.h"

#include "core/text.h"
#include "pipeline/source/lines.h"

#define BLANKS " \t\v\f\r"

enum {
    ID_BYTES = 6
};

typedef struct marker {
    kiln_buffer text, branches;
    char file_id[2 * ID_BYTES + 1];
    uint32_t branch_count;
} marker;

static bool is_one_of(kiln_span word, const char *const *words) {
    for (; *words; words++)
        if (kiln_span_is(word, *words))
            return true;
    return false;
}

static void mark_branch(marker *m) {
    size_t start = m->branches.size + 1;
    kiln_buffer_format(&m->branches, " kiln_%s_%u", m->file_id, (unsigned)m->branch_count++);
    /* A file may be included twice, and Slang warns of any second definition. */
    kiln_buffer_format(&m->text, "#ifndef %s\n#define %s\n#endif\n", m->branches.data + start,
                       m->branches.data + start);
}

/* A digest stands for the directive as it is written. Its words follow, for the macros among them to expand. */
static void mark_directive(marker *m, kiln_span directive) {
    while (strchr(BLANKS "\n", directive.data[directive.size - 1]))
        directive.size--;
    kiln_digest digest = kiln_digest_of(directive);
    char hex[2 * KILN_DIGEST_SIZE + 1];
    kiln_to_hex(hex, digest.bytes, KILN_DIGEST_SIZE);
    kiln_buffer_format(&m->text, "kiln_%s ", hex);
    for (size_t i = 0; i < directive.size; i++) {
        char c = directive.data[i];
        bool starts_number = kiln_is_digit(c) && !kiln_is_word_char(m->text.data[m->text.size - 1]);
        kiln_buffer_add_char(&m->text, (char)(kiln_is_word_char(c) && !starts_number ? c : ' '));
    }
    kiln_buffer_add_text(&m->text, ";\n");
}

/* Returns whether the lines after it have moved. */
static bool mark_line(marker *m, kiln_span code) {
    static const char *const branches[] = {"if", "ifdef", "ifndef", "elif", "else", NULL};
    static const char *const unseen[] = {"pragma", "warning", "version", "extension", "lang", "language", NULL};
    const char *hash = code.data + strspn(code.data, BLANKS);
    if (*hash != '#')
        return false;
    kiln_span name = kiln_word_at(hash + 1 + strspn(hash + 1, BLANKS));
    if (is_one_of(name, branches))
        mark_branch(m);
    else if (is_one_of(name, unseen))
        mark_directive(m, (kiln_span){name.data, (size_t)(code.data + code.size - name.data)});
    else
        return kiln_span_is(name, "endif");
    return true;
}

kiln_marked_file kiln_mark_file(kiln_span text, kiln_arena *arena) {
    kiln_buffer code = {0};
    kiln_blank_comments(text, &code);
    kiln_marked_file marked = {.code_lines = kiln_digest_code_lines(kiln_buffer_span(&code))};
    marker m = {0};
    kiln_to_hex(m.file_id, marked.code_lines.bytes, ID_BYTES);
    unsigned next_line = 1;
    for (size_t start = 0, at = 0; at < code.size; at++) {
        next_line += text.data[at] == '\n';
        bool ends_line = code.data[at] == '\n' && (!at || code.data[at - 1] != '\\');
        if (!ends_line && at + 1 < code.size)
            continue;
        kiln_buffer_add(&m.text, text.data + start, at + 1 - start);
        /* So that __LINE__ is as in the file itself. */
        if (ends_line && mark_line(&m, (kiln_span){code.data + start, at + 1 - start}))
            kiln_buffer_format(&m.text, "#line %u\n", next_line);
        start = at + 1;
    }
    kiln_buffer_free(&code);
    marked.text = kiln_buffer_keep(&m.text, arena);
    marked.branches = kiln_buffer_keep(&m.branches, arena);
    return marked;
}
