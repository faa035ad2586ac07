#include "pipeline/project/fields.h"

#include "core/buffer.h"
#include "core/text.h"

bool kiln_node_fail(const kiln_node *node, const kiln_reporter *reporter, const char *id, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kiln_report_list(reporter, KILN_SEVERITY_ERROR, id, node->where, format, arguments);
    va_end(arguments);
    return false;
}

static const char *trap_for(const kiln_node *node, kiln_node_kind wanted) {
    if (wanted == KILN_NODE_TEXT && node->kind == KILN_NODE_MAP && node->count == 1)
        return node->items[0]->kind == KILN_NODE_NULL
                   ? "; YAML takes a leading '{' for a map, so put the value in quotes"
                   : "; YAML takes ': ' for a key and its value, so put the value in quotes";
    if (wanted == KILN_NODE_LIST && node->kind == KILN_NODE_MAP)
        return "; start each item with '- '";
    if (wanted == KILN_NODE_MAP && node->kind == KILN_NODE_TEXT && strchr(node->text, ':'))
        return "; YAML needs a space after the ':'";
    return "";
}

bool kiln_node_expect(const kiln_node *node, kiln_node_kind kind, const char *what, const kiln_reporter *reporter) {
    static const char *const names[] = {"empty", "a single value", "a list", "a map"};
    if (node->kind == kind || (node->kind == KILN_NODE_NULL && kind != KILN_NODE_TEXT))
        return true;
    return kiln_node_fail(node, reporter, "project.type", "%s must be %s, and this is %s%s", what, names[kind],
                          names[node->kind], trap_for(node, kind));
}

bool kiln_node_texts(const kiln_node *node, const char *what, const kiln_reporter *reporter, kiln_node_list *texts) {
    if (node->kind == KILN_NODE_TEXT) {
        KILN_PUSH(*texts, node);
        return true;
    }
    if (!kiln_node_expect(node, KILN_NODE_LIST, what, reporter))
        return false;
    kiln_buffer each = {0};
    kiln_buffer_format(&each, "each item of %s", what);
    bool ok = true;
    for (size_t i = 0; i < node->count && ok; i++) {
        ok = kiln_node_expect(node->items[i], KILN_NODE_TEXT, each.data, reporter);
        KILN_PUSH(*texts, node->items[i]);
    }
    kiln_buffer_free(&each);
    return ok;
}

bool kiln_node_boolean(const kiln_node *node, const char *what, const kiln_reporter *reporter, bool *value) {
    static const char *const words[] = {"false", "true", "no", "yes", "off", "on", "0", "1"};
    for (size_t i = 0; i < KILN_COUNT(words); i++) {
        *value = i % 2;
        if (kiln_text_equal_any_case(node->text, words[i]))
            return true;
    }
    return kiln_node_expect(node, KILN_NODE_TEXT, what, reporter) &&
           kiln_node_fail(node, reporter, "project.value", "%s must be true or false, not '%s'", what, node->text);
}

bool kiln_node_choice(const kiln_node *node, const char *const *choices, size_t count, const char *what,
                      const kiln_reporter *reporter, uint32_t *index) {
    if (!kiln_node_expect(node, KILN_NODE_TEXT, what, reporter))
        return false;
    for (*index = 0; *index < count; ++*index)
        if (choices[*index] && kiln_text_equal_any_case(node->text, choices[*index]))
            return true;
    kiln_buffer all = {0};
    for (size_t i = 0; i < count; i++)
        if (choices[i])
            kiln_buffer_format(&all, "%s%s", !all.size ? "" : (i + 1 == count ? " or " : ", "), choices[i]);
    kiln_node_fail(node, reporter, "project.value", "%s must be %s, not '%s'", what, kiln_buffer_text(&all),
                   node->text);
    kiln_buffer_free(&all);
    return false;
}

bool kiln_node_unknown_key(const kiln_node *key, const char *const *known, size_t count, const char *place,
                           const kiln_reporter *reporter) {
    kiln_nearest nearest = {.word = key->text};
    for (size_t i = 0; i < count; i++)
        kiln_nearest_offer(&nearest, known[i]);
    return kiln_node_fail(key, reporter, "project.unknown-key", "unknown key '%s' in %s%s", key->text, place,
                          strchr(key->text, ':') ? "; YAML needs a space after the ':'" : kiln_nearest_hint(&nearest));
}

const char *kiln_node_value(const kiln_node *node) {
    if (!node->quoted && kiln_text_equal_any_case(node->text, "true"))
        return "1";
    return !node->quoted && kiln_text_equal_any_case(node->text, "false") ? "0" : node->text;
}
