#include "pipeline/project/yaml.h"

#include "core/table.h"
#include "core/text.h"
#include "system/decode.h"

#include <yaml.h>

enum {
    MOST_NESTING = 64,
    MOST_NODES = 10000000,
    MOST_BYTES = 256 << 20
};

typedef struct yaml_reader {
    yaml_parser_t parser;
    yaml_event_t event;
    kiln_span text;
    const char *file;
    kiln_arena *arena;
    const kiln_reporter *reporter;
    kiln_table anchors;
} yaml_reader;

typedef KILN_ARRAY(const kiln_node *) node_list;

static kiln_location location_of(const yaml_reader *r, yaml_mark_t mark) {
    return (kiln_location){r->file, (uint32_t)mark.line + 1, (uint32_t)mark.column + 1};
}

/* A mark counts characters, not bytes. */
static const char *text_at(const yaml_reader *r, yaml_mark_t mark) {
    const char *at = r->text.data;
    for (size_t i = 0; i < mark.index && *at; i++)
        while ((*++at & 0xC0) == 0x80) {
        }
    return at;
}

/* YAML takes such a line for the start of a value, and fails only later. */
static const char *hint_at_slashes(yaml_reader *r, const char *fault) {
    for (const char *line = r->text.data; line <= fault && *line; line += strcspn(line, "\n") + 1)
        if (kiln_starts_with(line + strspn(line, " \t"), "//"))
            return kiln_arena_format(r->arena, "; if line %u is a comment, start it with # instead of //",
                                     (unsigned)kiln_locate_in_text(NULL, r->text, line).line);
    return "";
}

static void report_syntax(yaml_reader *r) {
    const yaml_parser_t *parser = &r->parser;
    const char *at = parser->error == YAML_READER_ERROR ? r->text.data + KILN_MIN(parser->problem_offset, r->text.size)
                                                        : text_at(r, parser->problem_mark);
    kiln_location where = kiln_locate_in_text(r->file, r->text, at);
    const char *line_start = at;
    while (line_start > r->text.data && line_start[-1] != '\n')
        line_start--;
    if (kiln_refuse_strays((kiln_span){line_start, strcspn(line_start, "\n")}, where, r->reporter))
        return;
    const char *context = "";
    if (parser->context && parser->context_mark.line != parser->problem_mark.line)
        context = kiln_arena_format(r->arena, " %s from line %zu (%s)", parser->context, parser->context_mark.line + 1,
                                    kiln_describe_line(r->text, text_at(r, parser->context_mark), r->arena));
    else if (parser->context)
        context = kiln_arena_format(r->arena, " %s", parser->context);
    else if (where.line > 1 && parser->error == YAML_SCANNER_ERROR)
        context =
            kiln_arena_format(r->arena, " after the line (%s)", kiln_describe_line(r->text, line_start - 1, r->arena));
    const char *place = *at ? kiln_arena_format(r->arena, "%s in: %s", kiln_describe_character(at, r->arena),
                                                kiln_describe_line(r->text, at, r->arena))
                            : "the end of the file";
    kiln_report(r->reporter, KILN_SEVERITY_ERROR, "yaml.syntax", where, "%s%s, at %s%s",
                parser->problem ? parser->problem : "out of memory", context, place, hint_at_slashes(r, at));
}

static bool advance(yaml_reader *r) {
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return true;
    report_syntax(r);
    return false;
}

static const kiln_node *fail(yaml_reader *r, const char *id, kiln_location where, const char *format, ...)
    KILN_PRINTF(4, 5);
static const kiln_node *fail(yaml_reader *r, const char *id, kiln_location where, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    kiln_report_list(r->reporter, KILN_SEVERITY_ERROR, id, where, format, arguments);
    va_end(arguments);
    return NULL;
}

static const kiln_node *read_node(yaml_reader *r, int depth);

static bool read_children(yaml_reader *r, int depth, kiln_node *parent, node_list *children) {
    while (advance(r)) {
        if (r->event.type == YAML_SEQUENCE_END_EVENT || r->event.type == YAML_MAPPING_END_EVENT)
            return true;
        const kiln_node *child = read_node(r, depth + 1);
        if (!child)
            return false;
        KILN_PUSH(*children, child);
        if ((parent->weight += child->weight) > MOST_NODES)
            return fail(r, "yaml.size", parent->where, "this holds more than %d values", MOST_NODES);
        if ((parent->bytes += child->bytes) > MOST_BYTES)
            return fail(r, "yaml.size", parent->where, "this holds more than %d MiB of text", MOST_BYTES >> 20);
    }
    return false;
}

static void add_pair(kiln_node *map, kiln_table *seen, const kiln_node *key, const kiln_node *value) {
    bool is_new;
    kiln_table_entry *entry = kiln_table_insert(seen, kiln_span_of(key->text), &is_new);
    if (!is_new)
        return;
    entry->number = key->where.line;
    map->keys[map->count] = key;
    map->items[map->count++] = value;
}

static bool fill_map(yaml_reader *r, kiln_node *map, const node_list *children, kiln_table *seen) {
    const kiln_node *merged = NULL;
    size_t room = children->count / 2;
    for (size_t i = 0; i + 1 < children->count; i += 2) {
        if (!children->items[i]->quoted && kiln_text_equal(children->items[i]->text, "<<")) {
            room += children->items[i + 1]->weight;
            if (merged)
                return fail(r, "yaml.merge", children->items[i]->where, "`<<` comes twice; give it a list instead");
            merged = children->items[i + 1];
        }
    }
    map->keys = KILN_ARENA_NEW(r->arena, const kiln_node *, room);
    map->items = KILN_ARENA_NEW(r->arena, const kiln_node *, room);
    for (size_t i = 0; i + 1 < children->count; i += 2) {
        const kiln_node *key = children->items[i];
        if (key->kind == KILN_NODE_LIST || key->kind == KILN_NODE_MAP)
            return fail(r, "yaml.key", key->where, "a key must be text; put one that starts with '{' or '[' in quotes");
        const kiln_table_entry *earlier = kiln_table_find(seen, kiln_span_of(key->text));
        if (earlier)
            return fail(r, "yaml.duplicate", key->where, "'%s' is already set on line %u", key->text,
                        (unsigned)earlier->number);
        if (key->quoted || !kiln_text_equal(key->text, "<<"))
            add_pair(map, seen, key, children->items[i + 1]);
    }
    for (size_t i = 0; merged && i < (merged->kind == KILN_NODE_LIST ? merged->count : 1); i++) {
        const kiln_node *base = merged->kind == KILN_NODE_LIST ? merged->items[i] : merged;
        if (base->kind != KILN_NODE_MAP)
            return fail(r, "yaml.merge", merged->where, "`<<` takes a map or a list of maps");
        for (size_t j = 0; j < base->count; j++)
            add_pair(map, seen, base->keys[j], base->items[j]);
    }
    return true;
}

static bool read_collection(yaml_reader *r, int depth, kiln_node *node) {
    node_list children = {0};
    kiln_table seen = {0};
    bool ok = read_children(r, depth, node, &children);
    if (ok && node->kind == KILN_NODE_MAP) {
        ok = fill_map(r, node, &children, &seen);
    } else if (ok) {
        node->items = kiln_arena_copy(r->arena, children.items, children.count * sizeof *children.items);
        node->count = children.count;
    }
    kiln_table_free(&seen);
    free(children.items);
    return ok;
}

/* Without quotes, these would silently become part of a name or a value. */
static const char *find_needing_quotes(const char *text) {
    static const char *const quotes[] = {u8"\u201C", u8"\u2018", u8"\u201E"};
    for (size_t i = 0; i < KILN_COUNT(quotes); i++)
        if (kiln_starts_with(text, quotes[i]))
            return text;
    for (const char *at = text; *at; at++)
        if ((*at & 0xC0) == 0xC0 && kiln_is_unseen(at))
            return at;
    return NULL;
}

static bool read_scalar(yaml_reader *r, kiln_node *node) {
    node->text = kiln_arena_copy(r->arena, r->event.data.scalar.value, r->event.data.scalar.length);
    node->bytes = r->event.data.scalar.length;
    node->quoted = r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE || r->event.data.scalar.tag;
    if (!node->quoted && (!*node->text || kiln_text_equal(node->text, "~") || kiln_text_equal(node->text, "null")))
        node->kind = KILN_NODE_NULL;
    if (kiln_find_stray(kiln_span_of(node->text))) {
        const char *stray = kiln_find_stray(kiln_span_of(text_at(r, r->event.start_mark)));
        if (stray)
            return fail(r, "text.encoding", kiln_locate_in_text(r->file, r->text, stray), "%s",
                        kiln_describe_stray(r->text, stray, r->arena));
    }
    const char *odd = node->quoted ? NULL : find_needing_quotes(node->text);
    if (odd)
        return fail(
            r, "yaml.character", node->where,
            "%s is no plain space or quote; retype it, or put the value in quotes if it is meant. The line is: %s",
            kiln_describe_character(odd, r->arena),
            kiln_describe_line(r->text, text_at(r, r->event.start_mark), r->arena));
    return strlen(node->text) == r->event.data.scalar.length || fail(r, "yaml.syntax", node->where, "this holds a NUL");
}

static const kiln_node *read_node(yaml_reader *r, int depth) {
    const yaml_event_t *event = &r->event;
    kiln_location where = location_of(r, event->start_mark);
    if (event->type == YAML_ALIAS_EVENT) {
        const char *name = (const char *)event->data.alias.anchor;
        const kiln_table_entry *anchor = kiln_table_find(&r->anchors, kiln_span_of(name));
        return anchor ? anchor->pointer
                      : fail(r, "yaml.alias", where,
                             "no anchor &%s comes before this; if the '*' is meant as text, put the value in quotes",
                             name);
    }
    if (depth > MOST_NESTING)
        return fail(r, "yaml.depth", where, "this is nested more than %d deep", MOST_NESTING);

    bool is_scalar = event->type == YAML_SCALAR_EVENT, is_map = event->type == YAML_MAPPING_START_EVENT;
    const char *tag = (const char *)(is_scalar ? event->data.scalar.tag
                                     : is_map  ? event->data.mapping_start.tag
                                               : event->data.sequence_start.tag);
    const char *anchor = (const char *)(is_scalar ? event->data.scalar.anchor
                                        : is_map  ? event->data.mapping_start.anchor
                                                  : event->data.sequence_start.anchor);
    if (tag && !kiln_text_equal(tag, YAML_STR_TAG))
        return fail(r, "yaml.tag", where,
                    "YAML takes an unquoted leading '!' for a tag: put the whole rule in quotes, as in \"!HDR\"");
    anchor = anchor ? kiln_arena_text(r->arena, anchor) : NULL;

    kiln_node *node = KILN_ARENA_NEW(r->arena, kiln_node, 1);
    *node = (kiln_node){.kind = is_scalar ? KILN_NODE_TEXT : (is_map ? KILN_NODE_MAP : KILN_NODE_LIST),
                        .where = where,
                        .text = "",
                        .weight = 1};
    if (!(is_scalar ? read_scalar(r, node) : read_collection(r, depth, node)))
        return NULL;
    if (anchor)
        kiln_table_insert(&r->anchors, kiln_span_of(anchor), NULL)->pointer = node;
    return node;
}

static const kiln_node *read_document(yaml_reader *r) {
    do {
        if (!advance(r))
            return NULL;
    } while (r->event.type == YAML_STREAM_START_EVENT || r->event.type == YAML_DOCUMENT_START_EVENT);
    if (r->event.type == YAML_STREAM_END_EVENT)
        return fail(r, "yaml.empty", (kiln_location){r->file, 1, 1}, "the file is empty");
    const kiln_node *root = read_node(r, 0);
    do {
        if (!root || !advance(r))
            return NULL;
    } while (r->event.type == YAML_DOCUMENT_END_EVENT);
    if (r->event.type != YAML_STREAM_END_EVENT)
        return fail(r, "yaml.documents", location_of(r, r->event.start_mark), "a second document starts here");
    return root;
}

const kiln_node *kiln_yaml_parse_decoded(kiln_span text, const char *file, kiln_arena *arena,
                                         const kiln_reporter *reporter) {
    yaml_reader r = {.text = text, .file = kiln_arena_text(arena, file), .arena = arena, .reporter = reporter};
    if (!yaml_parser_initialize(&r.parser))
        return fail(&r, "yaml.syntax", KILN_IN_FILE(file), "out of memory");
    yaml_parser_set_encoding(&r.parser, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&r.parser, (const unsigned char *)text.data, text.size);
    const kiln_node *root = read_document(&r);
    yaml_event_delete(&r.event);
    yaml_parser_delete(&r.parser);
    kiln_table_free(&r.anchors);
    return root;
}

const kiln_node *kiln_yaml_parse(kiln_span bytes, const char *file, kiln_arena *arena, const kiln_reporter *reporter) {
    kiln_buffer text = {0};
    kiln_buffer_add(&text, bytes.data, bytes.size);
    kiln_decode_file(&text);
    const kiln_node *root = kiln_yaml_parse_decoded(kiln_buffer_span(&text), file, arena, reporter);
    kiln_buffer_free(&text);
    return root;
}
