#include "pipeline/material/evaluate.h"

#include "core/text.h"

typedef struct nesting {
    size_t depth, opened; /* The offset of the outermost. */
} nesting;

typedef struct scanner {
    kiln_site site;
    kiln_custom_code *found;
    kiln_buffer *undefines;
    nesting braces, conditions;
    bool has_conditional_braces; /* Those on the two sides of an #if need not add up. */
} scanner;

static void open_one(nesting *n, size_t offset) {
    n->opened = n->depth++ ? n->opened : offset;
}

static const char *take_word(scanner *s, const char **at) {
    kiln_span word = kiln_word_at(*at + strspn(*at, " \t"));
    *at = word.data + word.size;
    return kiln_arena_copy(&s->site.evaluator->arena, word.data, word.size);
}

static bool scan_directive(scanner *s, const char **at) {
    const char *directive = take_word(s, at);
    if (kiln_starts_with(directive, "if")) {
        open_one(&s->conditions, s->site.offset);
    } else if (kiln_text_equal(directive, "endif") && !s->conditions.depth--) {
        return kiln_site_fail(s->site, "material.syntax", "this #endif has no #if");
    } else if (kiln_text_equal(directive, "define")) {
        const char *name = take_word(s, at);
        if (kiln_is_identifier(name) && !s->conditions.depth)
            kiln_buffer_format(s->undefines, "#undef %s\n", name);
    }
    return true;
}

static void scan_word(scanner *s, const char **at) {
    static const char *const pixel_only[] = {"ddx",        "ddy",    "ddx_fine", "ddy_fine", "ddx_coarse",
                                             "ddy_coarse", "fwidth", "clip",     "discard"};
    const char *word = take_word(s, at);
    s->found->is_expression &= !kiln_text_equal(word, "return");
    bool is_use = (*at)[strspn(*at, " \t")] == '(' || kiln_text_equal(word, "discard");
    /* Under an #if, the author may have kept it to pixels. */
    for (size_t i = 0; i < KILN_COUNT(pixel_only) && is_use && !s->conditions.depth; i++)
        if (kiln_text_equal(word, pixel_only[i]))
            s->found->pixel_only = pixel_only[i];
}

static bool scan_sign(scanner *s, char sign) {
    s->found->is_expression &= sign != ';';
    s->has_conditional_braces |= s->conditions.depth && (sign == '{' || sign == '}');
    if (sign == '{')
        open_one(&s->braces, s->site.offset);
    return sign != '}' || s->has_conditional_braces || s->braces.depth-- ||
           kiln_site_fail(s->site, "material.syntax", "this '}' closes nothing; `hlsl` is the body of one function");
}

static bool scan(kiln_evaluator *evaluator, const kiln_node *code, kiln_custom_code *found, kiln_buffer *undefines) {
    scanner s = {.site = {evaluator, code, 0}, .found = found, .undefines = undefines};
    for (const char *at = code->text; *at;) {
        s.site.offset = (size_t)(at - code->text);
        if (kiln_starts_with(at, "//")) {
            at += strcspn(at, "\n");
        } else if (kiln_starts_with(at, "/*")) {
            at = strstr(at + 2, "*/");
            if (!at)
                return kiln_site_fail(s.site, "material.syntax", "this comment never ends");
            at += 2;
        } else if (kiln_is_word_char(*at)) {
            scan_word(&s, &at);
        } else {
            char sign = *at++;
            if (sign == '#' ? !scan_directive(&s, &at) : !scan_sign(&s, sign))
                return false;
        }
    }
    if (s.conditions.depth)
        return kiln_site_fail((kiln_site){evaluator, code, s.conditions.opened}, "material.syntax",
                              "this #if has no #endif");
    return !s.braces.depth || s.has_conditional_braces ||
           kiln_site_fail((kiln_site){evaluator, code, s.braces.opened}, "material.syntax", "this '{' is never closed");
}

bool kiln_custom_scan(kiln_evaluator *evaluator, const kiln_node *code, kiln_custom_code *found) {
    *found = (kiln_custom_code){.is_expression = true};
    kiln_buffer undefines = {0};
    bool ok = scan(evaluator, code, found, &undefines);
    found->undefines = kiln_buffer_keep(&undefines, &evaluator->arena).data;
    return ok;
}
