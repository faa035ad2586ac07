#include "pipeline/plan/chunk_settings.h"

#include "core/text.h"
#include "system/path.h"

typedef struct settings_reader {
    kiln_arena *arena;
    const kiln_reporter *reporter;
    kiln_chunk_settings *settings;
} settings_reader;

/* A star crosses folders already, and so "a/", two stars, "/", a star must also match what lies directly in `a`. */
static const char *normal_pattern(kiln_arena *arena, const char *written) {
    char *pattern = kiln_path_with_slashes(arena, written);
    while (kiln_starts_with(pattern, "./"))
        pattern += 2;
    for (char *stars; (stars = strstr(pattern, "**/*"));)
        memmove(stars, stars + 3, strlen(stars + 3) + 1);
    return pattern;
}

static bool add_rules(settings_reader *r, const kiln_node *paths, const kiln_node *chunk) {
    if (!kiln_node_expect(chunk, KILN_NODE_TEXT, "a rule's chunk", r->reporter))
        return false;
    if (!kiln_is_chunk_name(chunk->text))
        return kiln_node_fail(chunk, r->reporter, "chunks.name",
                              "'%s' cannot name a chunk: use up to %d letters, digits, _ and -", chunk->text,
                              KILN_LONGEST_CHUNK_NAME);
    if (kiln_text_equal(chunk->text, KILN_BASE_CHUNK))
        return kiln_node_fail(chunk, r->reporter, "chunks.name",
                              "'base' is the chunk of the shaders that materials share; choose another name");
    kiln_node_list patterns = {0};
    bool ok = kiln_node_texts(paths, "a rule's `match`", r->reporter, &patterns);
    for (size_t i = 0; i < patterns.count; i++) {
        KILN_PUSH(r->settings->rules,
                  (kiln_layout_rule){normal_pattern(r->arena, patterns.items[i]->text), chunk->text});
        KILN_PUSH(r->settings->patterns, patterns.items[i]);
    }
    free(patterns.items);
    return ok;
}

static bool read_rule(settings_reader *r, const kiln_node *rule) {
    static const char *const keys[] = {"match", "chunk"};
    const kiln_node *values[KILN_COUNT(keys)] = {0};
    if (!kiln_node_expect(rule, KILN_NODE_MAP, "a rule", r->reporter))
        return false;
    for (size_t i = 0; i < rule->count; i++) {
        bool is_chunk = kiln_text_equal(rule->keys[i]->text, keys[1]);
        if (!is_chunk && !kiln_text_equal(rule->keys[i]->text, keys[0]))
            return kiln_node_unknown_key(rule->keys[i], keys, KILN_COUNT(keys), "a rule of `chunks`", r->reporter);
        values[is_chunk] = rule->items[i];
    }
    if (!values[0] || !values[1])
        return kiln_node_fail(rule, r->reporter, "chunks.rule", "a rule needs both `match` and `chunk`");
    return add_rules(r, values[0], values[1]);
}

static bool read_rules(settings_reader *r, const kiln_node *rules) {
    bool ok = rules->kind == KILN_NODE_MAP || kiln_node_expect(rules, KILN_NODE_LIST, "`rules`", r->reporter);
    for (size_t i = 0; i < rules->count && ok; i++)
        ok = rules->kind == KILN_NODE_MAP ? add_rules(r, rules->keys[i], rules->items[i])
                                          : read_rule(r, rules->items[i]);
    return ok;
}

static bool read_setting(settings_reader *r, const kiln_node *key, const kiln_node *value) {
    static const char *const keys[] = {"count", "size", "rules", "layout", "exact"};
    kiln_chunk_settings *settings = r->settings;
    if (kiln_text_equal(key->text, "count")) {
        size_t digits = strspn(value->text, "0123456789");
        settings->count = digits <= 4 && !value->text[digits] ? (uint32_t)strtoul(value->text, NULL, 10) : 0;
        return (settings->count && settings->count <= KILN_MOST_CHUNKS) ||
               kiln_node_fail(value, r->reporter, "chunks.count", "`count` must be a whole number from 1 to %d",
                              KILN_MOST_CHUNKS);
    }
    if (kiln_text_equal(key->text, "size"))
        return (kiln_parse_size(value->text, &settings->size) && settings->size) ||
               kiln_node_fail(value, r->reporter, "chunks.size",
                              "`size` must be a size above zero, such as 500K or 8M");
    if (kiln_text_equal(key->text, "rules"))
        return read_rules(r, value);
    if (kiln_text_equal(key->text, "exact"))
        return kiln_node_boolean(value, "`exact`", r->reporter, &settings->exact);
    if (!kiln_text_equal(key->text, "layout"))
        return kiln_node_unknown_key(key, keys, KILN_COUNT(keys), "`chunks`", r->reporter);
    settings->layout_file = kiln_path_with_slashes(r->arena, value->text);
    return (value->kind == KILN_NODE_TEXT && *value->text) ||
           kiln_node_fail(value, r->reporter, "chunks.layout", "`layout` must name a file");
}

static const char *default_layout_file(const char *project_file, kiln_arena *arena) {
    const char *dot = strrchr(project_file, '.');
    int stem = (int)(dot ? (size_t)(dot - project_file) : strlen(project_file));
    return kiln_arena_format(arena, "%.*s.layout", stem, project_file);
}

kiln_result kiln_chunk_settings_read(kiln_plan *plan, kiln_chunk_settings *settings) {
    *settings = (kiln_chunk_settings){0};
    const kiln_node *node = plan->project.chunks;
    if (!node)
        return KILN_OK;
    settings_reader r = {&plan->arena, plan->reporter, settings};
    bool ok = kiln_node_expect(node, KILN_NODE_MAP, "`chunks`", plan->reporter);
    for (size_t i = 0; i < node->count && ok; i++)
        ok = read_setting(&r, node->keys[i], node->items[i]);
    if (!ok)
        return KILN_ERROR_INPUT;
    if (settings->count && settings->size)
        return KILN_FAIL(plan->reporter, KILN_ERROR_INPUT, "chunks.count", node->where,
                         "give `count` or `size`, not both");
    if (!settings->layout_file && (settings->count || settings->size || settings->rules.count))
        settings->layout_file = default_layout_file(plan->place->file, &plan->arena);
    if (settings->layout_file)
        settings->layout_path = kiln_path_join(&plan->arena, plan->place->root, settings->layout_file);
    return KILN_OK;
}

void kiln_chunk_settings_free(kiln_chunk_settings *settings) {
    free(settings->rules.items);
    free(settings->patterns.items);
}
