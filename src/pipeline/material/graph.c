#include "pipeline/material/graph.h"

#include "core/number.h"
#include "core/text.h"

const char *const kiln_material_type_names[] = {"float",        "float2",      "float3",        "float4",
                                                "texture2d",    "texturecube", "switch",        "channel_mask",
                                                "layer_weight", "function",    "set of outputs"};

static bool read_numbers(const kiln_node *node, const char *name, uint32_t width, const kiln_reporter *reporter,
                         float *numbers) {
    bool is_list = node->kind == KILN_NODE_LIST;
    if (is_list ? node->count != width : node->kind != KILN_NODE_TEXT)
        return kiln_node_fail(node, reporter, "material.type", "'%s' is a %s, so it takes %s", name,
                              kiln_material_type_names[width - 1],
                              (const char *[]){"one number", "[x, y]", "[x, y, z]", "[x, y, z, w]"}[width - 1]);
    for (uint32_t i = 0; i < width; i++) {
        const kiln_node *item = is_list ? node->items[i] : node;
        size_t length = kiln_read_float(item->text, &numbers[i]);
        if (!length || item->text[length])
            return kiln_node_fail(item, reporter, "material.type",
                                  "'%s' is a %s, and '%s' is not a number that fits one", name,
                                  kiln_material_type_names[width - 1], item->text);
    }
    return true;
}

static bool read_mask(const kiln_node *node, const char *name, const kiln_reporter *reporter, uint32_t *bits) {
    static const char letters[] = "rgbaxyzw";
    *bits = 0;
    for (const char *c = node->text; *c && strchr(letters, kiln_to_lower(*c)); c++) {
        *bits |= 1U << (strchr(letters, kiln_to_lower(*c)) - letters) % 4;
        if (!c[1])
            return true;
    }
    return kiln_node_fail(node, reporter, "material.type", "'%s' is a channel mask, so it takes letters of rgba", name);
}

enum {
    PATH,
    SRGB,
    FILTER,
    WRAP,
    FALLBACK,
    TEXTURE_KEY_COUNT
};

static bool read_sampling(const kiln_node *const *fields, const kiln_reporter *reporter, kiln_material_texture *to) {
    static const char *const filters[] = {"linear", "nearest"}, *const wraps[] = {"repeat", "mirror", "clamp"},
                             *const fallbacks[] = {"white", "black", "normal"};
    uint32_t nearest = to->nearest, fallback = to->fallback;
    if ((fields[SRGB] && !kiln_node_boolean(fields[SRGB], "`srgb`", reporter, &to->srgb)) ||
        (fields[FILTER] && !kiln_node_choice(fields[FILTER], filters, 2, "`filter`", reporter, &nearest)) ||
        (fields[FALLBACK] && !kiln_node_choice(fields[FALLBACK], fallbacks, 3, "`fallback`", reporter, &fallback)))
        return false;
    to->nearest = nearest;
    to->fallback = (kiln_material_fallback)fallback;
    for (size_t axis = 0; fields[WRAP] && axis < 2; axis++) {
        bool is_pair = fields[WRAP]->kind == KILN_NODE_LIST && fields[WRAP]->count == 2;
        uint32_t wrap;
        if (!kiln_node_choice(is_pair ? fields[WRAP]->items[axis] : fields[WRAP], wraps, 3, "`wrap`", reporter, &wrap))
            return false;
        to->wrap[axis] = (kiln_material_wrap)wrap;
    }
    return true;
}

static bool read_texture(const kiln_node *node, const char *what, const kiln_reporter *reporter,
                         kiln_material_texture *texture) {
    static const char *const keys[] = {"path", "srgb", "filter", "wrap", "fallback"};
    const kiln_node *fields[TEXTURE_KEY_COUNT] = {node};
    if (node->kind == KILN_NODE_MAP && (!kiln_node_fields(node, keys, TEXTURE_KEY_COUNT, what, reporter, fields) ||
                                        !read_sampling(fields, reporter, texture)))
        return false;
    if (fields[PATH])
        texture->path = fields[PATH]->kind == KILN_NODE_NULL ? "" : fields[PATH]->text;
    return !fields[PATH] || fields[PATH]->kind == KILN_NODE_NULL ||
           kiln_node_expect(fields[PATH], KILN_NODE_TEXT, what, reporter);
}

bool kiln_parameter_read(const kiln_node *node, const char *name, kiln_material_type type, kiln_material_files *files,
                         kiln_parameter_value *value) {
    const kiln_reporter *reporter = files->reporter;
    if (type <= KILN_TYPE_FLOAT4)
        return read_numbers(node, name, type + 1, reporter, value->numbers);
    const char *what = kiln_arena_format(&files->arena, "the %s '%s'", kiln_material_type_names[type], name);
    bool is_on = false;
    switch (type) {
    case KILN_TYPE_SWITCH:
        if (!kiln_node_boolean(node, what, reporter, &is_on))
            return false;
        value->bits = is_on;
        return true;
    case KILN_TYPE_CHANNEL_MASK: return read_mask(node, name, reporter, &value->bits);
    case KILN_TYPE_FUNCTION: value->function = node; return kiln_node_expect(node, KILN_NODE_TEXT, what, reporter);
    case KILN_TYPE_LAYER_WEIGHT:
        value->bits = node->kind != KILN_NODE_NULL;
        if (node->quoted || kiln_text_equal(kiln_node_value(node), node->text))
            break;
        value->bits = *kiln_node_value(node) == '1';
        return true;
    default: break;
    }
    return read_texture(node, what, reporter, &value->texture);
}

static bool claim_name(kiln_material_graph *graph, const kiln_node *key, const kiln_reporter *reporter) {
    if (!kiln_is_identifier(key->text))
        return kiln_node_fail(key, reporter, "material.name", "'%s' cannot be a name: %s", key->text,
                              strchr(key->text, ')') ? KILN_COMMA_HINT : "use letters, digits and underscores");
    size_t count = graph->names.count;
    return kiln_table_intern(&graph->names, kiln_span_of(key->text)) == count ||
           kiln_node_fail(key, reporter, "material.duplicate",
                          "'%s' is already the name of a parameter, function or input", key->text);
}

static bool declare(kiln_material_files *files, const kiln_node *node, bool is_input, kiln_declaration *to) {
    /* The type stands where a texture has its path. */
    static const char *const keys[] = {"type", "srgb", "filter", "wrap", "fallback", "default", "description"};
    const kiln_reporter *reporter = files->reporter;
    const kiln_node *fields[KILN_COUNT(keys)] = {node};
    if (node->kind == KILN_NODE_MAP &&
        !kiln_node_fields(node, keys, KILN_COUNT(keys), is_input ? "an input" : "a parameter", reporter, fields))
        return false;
    const kiln_node *initial = fields[TEXTURE_KEY_COUNT];
    uint32_t type;
    if (!fields[0] || node->kind == KILN_NODE_NULL)
        return kiln_node_fail(to->key, reporter, "material.missing", "'%s' needs a `type`", to->key->text);
    if (!kiln_node_choice(fields[0], kiln_material_type_names, is_input ? KILN_TYPE_FUNCTION : KILN_TYPE_RECORD,
                          "`type`", reporter, &type))
        return false;
    to->type = (kiln_material_type)type;
    to->initial = (kiln_parameter_value){.bits = type == KILN_TYPE_CHANNEL_MASK,
                                         .texture = {.path = "", .is_cube = type == KILN_TYPE_TEXTURE_CUBE}};
    bool is_texture = type == KILN_TYPE_TEXTURE_2D || type == KILN_TYPE_TEXTURE_CUBE || type == KILN_TYPE_LAYER_WEIGHT;
    for (size_t i = SRGB; i < TEXTURE_KEY_COUNT; i++)
        if (fields[i] && (is_input || !is_texture))
            return kiln_node_fail(fields[i], reporter, "material.type", "only a texture parameter has `%s`", keys[i]);
    to->fallback = initial;
    if (is_input)
        return true;
    if (!initial && type == KILN_TYPE_FUNCTION)
        return kiln_node_fail(to->key, reporter, "material.missing", "'%s' needs a `default` function", to->key->text);
    return read_sampling(fields, reporter, &to->initial.texture) &&
           (!initial || kiln_parameter_read(initial, to->key->text, to->type, files, &to->initial));
}

static size_t count_of(const kiln_node *map) {
    return map ? map->count : 0;
}

bool kiln_material_graph_read(kiln_material_files *files, const kiln_material_sections *sections,
                              kiln_material_graph *graph) {
    static const char *const names[] = {"`parameters`", "`functions`", "`inputs`", "`nodes`", "`outputs`"};
    const kiln_node *maps[] = {sections->parameters, sections->functions, sections->inputs, sections->nodes,
                               sections->outputs};
    const kiln_reporter *reporter = files->reporter;
    for (size_t i = 0; i < KILN_COUNT(maps); i++)
        if (maps[i] && !kiln_node_expect(maps[i], KILN_NODE_MAP, names[i], reporter))
            return false;
    graph->parameter_count = (uint32_t)(count_of(sections->parameters) + count_of(sections->functions));
    graph->input_count = (uint32_t)count_of(sections->inputs);
    graph->parameters = KILN_ARENA_NEW(&files->arena, kiln_declaration, graph->parameter_count + graph->input_count);
    graph->inputs = graph->parameters + graph->parameter_count;
    graph->nodes = sections->nodes;
    graph->outputs = sections->outputs;
    kiln_declaration *next = graph->parameters;
    for (size_t section = 0; section < 3; section++) {
        for (size_t i = 0; i < count_of(maps[section]); i++, next++) {
            const kiln_node *key = maps[section]->keys[i], *node = maps[section]->items[i];
            *next = (kiln_declaration){.key = key, .type = KILN_TYPE_FUNCTION, .is_fixed = section == 1};
            if (!claim_name(graph, key, reporter) ||
                !(next->is_fixed ? kiln_parameter_read(node, key->text, next->type, files, &next->initial)
                                 : declare(files, node, section == 2, next)))
                return false;
        }
    }
    for (size_t i = 0; i < count_of(graph->nodes); i++)
        if (!claim_name(graph, graph->nodes->keys[i], reporter))
            return false;
    return true;
}

bool kiln_function_read(kiln_material_files *files, const kiln_node *root, kiln_material_graph *graph) {
    static const char *const keys[] = {"parameters", "functions", "inputs",     "nodes",
                                       "outputs",    "output",    "description"};
    const kiln_node *fields[KILN_COUNT(keys)];
    if (!kiln_node_fields(root, keys, KILN_COUNT(keys), "a material function", files->reporter, fields) ||
        !kiln_material_graph_read(
            files, &(kiln_material_sections){fields[0], fields[1], fields[2], fields[3], fields[4]}, graph))
        return false;
    graph->output = fields[5];
    return !graph->output != !count_of(graph->outputs) ||
           kiln_node_fail(root, files->reporter, "material.missing", "a function needs either `output` or `outputs`");
}
