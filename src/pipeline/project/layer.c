#include "pipeline/project/layer.h"

#include "core/text.h"
#include "pipeline/compiler/options.h"
#include "runtime/library/format.h"
#include "system/path.h"

/* The first ones are in the order of kiln_field. */
static const char *const keys[] = {
    "name",
    "source",
    "entry",
    "profile",
    "preamble",
    "language",
    "stage",
    "optimize",
    "debug",
    "reflect",
    "bindings",
    "env",
    "spirv",
    "format",
    "format_version",
    "compiler",
    "compiler_version",
    "command",
    "pair",
    "shifts",
    "defines",
    "include",
    "args",
    "where",
    "axes",
    "variants",
    "when",
    "compiler_files",
    "compiler_environment",
};

enum {
    LARGEST_SHIFT = 1 << 20
};

const char *kiln_field_key(kiln_field field) {
    return keys[KILN_MIN(field, KILN_FIELD_SHIFT_B)];
}

static bool read_format(const kiln_node *node, const kiln_reporter *reporter, uint32_t *number) {
    const char *names[KILN_CODE_FORMAT_COUNT];
    for (int i = 0; i < KILN_CODE_FORMAT_COUNT; i++)
        names[i] = kiln_code_format_name((kiln_code_format)i);
    return kiln_node_choice(node, names, KILN_CODE_FORMAT_COUNT, "`format`", reporter, number);
}

static bool read_compiler(kiln_layer_reader *reader, const kiln_node *node, uint32_t *number) {
    *number = kiln_compiler_from_path(kiln_path_with_slashes(reader->arena, node->text));
    return kiln_node_expect(node, KILN_NODE_TEXT, "`compiler`", reader->reporter) &&
           (*number ||
            kiln_node_fail(
                node, reader->reporter, "project.value",
                "`compiler` must be shaderc, glslc, slangc, dxc or fxc, or the path of one or of its library, not "
                "'%s'; for another, use `command`",
                node->text));
}

static bool read_command(const kiln_node *node, const kiln_reporter *reporter) {
    kiln_node_list words = {0};
    bool ok = kiln_node_expect(node, KILN_NODE_LIST, "`command`, which no shell splits,", reporter) &&
              kiln_node_texts(node, "`command`", reporter, &words);
    static const char *const needed[] = {"{source}", "{output}"};
    for (size_t i = 0; i < KILN_COUNT(needed) && ok; i++) {
        bool found = false;
        for (size_t j = 1; j < words.count; j++)
            found |= strstr(words.items[j]->text, needed[i]) != NULL;
        ok = found ||
             kiln_node_fail(node, reporter, "project.value", "`command` needs %s among its arguments", needed[i]);
    }
    free(words.items);
    return ok;
}

static bool read_stage(const kiln_node *node, const kiln_reporter *reporter, uint32_t *number) {
    const char *names[KILN_STAGE_COUNT] = {0};
    for (kiln_stage stage = KILN_STAGE_VERTEX; stage < KILN_STAGE_COUNT; stage++)
        names[stage] = kiln_stage_name(stage);
    *number = kiln_stage_from_name(node->text);
    return *number || kiln_node_choice(node, names, KILN_STAGE_COUNT, "`stage`", reporter, number);
}

static bool read_environment(const kiln_node *node, const kiln_reporter *reporter, uint32_t *number) {
    const char *names[KILN_ENVIRONMENT_COUNT] = {0};
    for (kiln_environment id = KILN_ENVIRONMENT_VULKAN_1_0; (int)id < KILN_ENVIRONMENT_COUNT; id++)
        names[id] = kiln_environment_name(id);
    *number = KILN_ENVIRONMENT_OPENGL_4_5;
    return kiln_text_equal_any_case(node->text, "opengl") ||
           kiln_node_choice(node, names, KILN_ENVIRONMENT_COUNT, "`env`", reporter, number);
}

static bool read_field(kiln_layer_reader *reader, kiln_field field, const kiln_node *node, uint32_t *number) {
    static const char *const languages[] = {
        [KILN_LANGUAGE_GLSL] = "glsl", [KILN_LANGUAGE_HLSL] = "hlsl", [KILN_LANGUAGE_SLANG] = "slang"};
    static const char *const optimizations[] = {
        [KILN_OPTIMIZE_PERFORMANCE] = "performance", [KILN_OPTIMIZE_SIZE] = "size", [KILN_OPTIMIZE_NONE] = "none"};
    static const char *const bindings[] = {"explicit", "auto"};
    static const char *const versions[] = {NULL, "1.0", "1.1", "1.2", "1.3", "1.4", "1.5", "1.6"};
    const kiln_reporter *reporter = reader->reporter;
    const char *what = kiln_arena_format(reader->arena, "`%s`", keys[field]);
    bool value = false, ok;
    switch (field) {
    case KILN_FIELD_LANGUAGE: return kiln_node_choice(node, languages, KILN_COUNT(languages), what, reporter, number);
    case KILN_FIELD_OPTIMIZE:
        return kiln_node_choice(node, optimizations, KILN_COUNT(optimizations), what, reporter, number);
    case KILN_FIELD_BINDINGS: return kiln_node_choice(node, bindings, KILN_COUNT(bindings), what, reporter, number);
    case KILN_FIELD_SPIRV: return kiln_node_choice(node, versions, KILN_COUNT(versions), what, reporter, number);
    case KILN_FIELD_STAGE: return read_stage(node, reporter, number);
    case KILN_FIELD_ENV: return read_environment(node, reporter, number);
    case KILN_FIELD_FORMAT: return read_format(node, reporter, number);
    case KILN_FIELD_COMPILER: return read_compiler(reader, node, number);
    case KILN_FIELD_COMMAND: return read_command(node, reporter);
    case KILN_FIELD_PAIR:
        return kiln_is_identifier(node->text) ||
               kiln_node_fail(node, reporter, "project.value",
                              "`pair` must be a name of letters, digits and underscores");
    case KILN_FIELD_DEBUG:
    case KILN_FIELD_REFLECT:
        *number = KILN_DEBUG_APART;
        if (field == KILN_FIELD_DEBUG && kiln_text_equal_any_case(node->text, "separate"))
            return true;
        ok = kiln_node_boolean(node, what, reporter, &value);
        *number = value;
        return ok;
    case KILN_FIELD_PROFILE:
    case KILN_FIELD_PREAMBLE: return kiln_node_expect(node, KILN_NODE_TEXT, what, reporter);
    default:
        return kiln_node_expect(node, KILN_NODE_TEXT, what, reporter) &&
               (*node->text || kiln_node_fail(node, reporter, "project.value", "%s cannot be empty", what));
    }
}

static bool read_shifts(kiln_layer *layer, const kiln_node *map, const kiln_reporter *reporter) {
    static const char *const letters[] = {"b", "t", "s", "u"};
    if (!kiln_node_expect(map, KILN_NODE_MAP, "`shifts`", reporter))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const kiln_node *value = map->items[i];
        uint32_t letter;
        if (!kiln_node_choice(map->keys[i], letters, KILN_COUNT(letters), "a key of `shifts`", reporter, &letter))
            return false;
        char *end;
        unsigned long shift = strtoul(value->text, &end, 10);
        if (!kiln_is_digit(*value->text) || *end || shift > LARGEST_SHIFT)
            return kiln_node_fail(value, reporter, "project.value", "a shift must be a whole number from 0 to %d",
                                  LARGEST_SHIFT);
        layer->fields[KILN_FIELD_SHIFT_B + letter] = (kiln_field_value){value, (uint32_t)shift};
    }
    return true;
}

kiln_layer_define kiln_read_written_define(const char *text, kiln_location where, kiln_arena *arena) {
    size_t length = strcspn(text, "=");
    return (kiln_layer_define){kiln_arena_copy(arena, text, length), text[length] ? text + length + 1 : "1", where};
}

static bool read_defines(kiln_layer_reader *reader, kiln_layer *layer, const kiln_node *node) {
    if (node->kind == KILN_NODE_LIST) {
        kiln_node_list texts = {0};
        bool ok = kiln_node_texts(node, "`defines`", reader->reporter, &texts);
        for (size_t i = 0; i < texts.count; i++)
            KILN_PUSH(layer->defines,
                      kiln_read_written_define(texts.items[i]->text, texts.items[i]->where, reader->arena));
        free(texts.items);
        return ok;
    }
    if (!kiln_node_expect(node, KILN_NODE_MAP, "`defines`", reader->reporter))
        return false;
    for (size_t i = 0; i < node->count; i++) {
        const kiln_node *value = node->items[i];
        bool bare = value->kind == KILN_NODE_NULL;
        if (!bare && !kiln_node_expect(value, KILN_NODE_TEXT, "a define's value", reader->reporter))
            return false;
        KILN_PUSH(layer->defines,
                  (kiln_layer_define){node->keys[i]->text, bare ? "1" : kiln_node_value(value), node->keys[i]->where});
    }
    return true;
}

static bool read_args(kiln_layer_reader *reader, kiln_layer *layer, const kiln_node *node) {
    kiln_node_list args = {0};
    bool ok = kiln_node_texts(node, "`args`", reader->reporter, &args);
    for (size_t i = 0; i < args.count; i++) {
        /* Defines and folders must be known as such, or what a shader consults and includes would be missed. */
        const kiln_node *arg = args.items[i];
        bool is_define = kiln_starts_with(arg->text, "-D");
        if (!is_define && !kiln_starts_with(arg->text, "-I")) {
            KILN_PUSH(layer->args, arg);
            continue;
        }
        kiln_node *value = kiln_arena_copy(reader->arena, arg, sizeof *arg);
        value->text = arg->text[2] || i + 1 == args.count ? arg->text + 2 : args.items[++i]->text;
        if (is_define)
            KILN_PUSH(layer->defines, kiln_read_written_define(value->text, value->where, reader->arena));
        else
            KILN_PUSH(layer->include, value);
    }
    free(args.items);
    return ok;
}

static bool check_axis_name(const kiln_node *name, const kiln_reporter *reporter) {
    if (kiln_text_equal_any_case(name->text, "true") || kiln_text_equal_any_case(name->text, "false"))
        return kiln_node_fail(name, reporter, "project.axis", "rules take '%s' for a value, so it cannot be an axis",
                              name->text);
    if (kiln_text_equal(name->text, "target"))
        return kiln_node_fail(name, reporter, "project.axis", "`target` is the target's name, and cannot be an axis");
    return kiln_is_identifier(name->text) ||
           kiln_node_fail(name, reporter, "project.axis",
                          "an axis becomes a macro, so '%s' cannot be its name: use letters, digits and underscores",
                          name->text);
}

static bool check_axes(const kiln_node *map, const kiln_reporter *reporter) {
    if (!kiln_node_expect(map, KILN_NODE_MAP, "`axes`", reporter))
        return false;
    for (size_t i = 0; i < map->count; i++) {
        const kiln_node *values = map->items[i];
        if (!check_axis_name(map->keys[i], reporter))
            return false;
        if (kiln_text_equal(values->text, "flag"))
            continue;
        if (values->kind != KILN_NODE_LIST || !values->count)
            return kiln_node_fail(values, reporter, "project.type",
                                  "axis %s must be a list of values, such as [0, 1], or `flag`", map->keys[i]->text);
        for (size_t j = 0; j < values->count; j++)
            if (!kiln_node_expect(values->items[j], KILN_NODE_TEXT, "a value of an axis", reporter))
                return false;
    }
    return true;
}

static bool read_variants(kiln_layer_reader *reader, kiln_layer *layer, const kiln_node *node) {
    const kiln_reporter *reporter = reader->reporter;
    const kiln_node *rows = node->kind == KILN_NODE_TEXT ? reader->load(reader, layer->folder, node) : node;
    if (!rows || !kiln_node_expect(rows, KILN_NODE_LIST, "`variants`", reporter))
        return false;
    if (!rows->count)
        return kiln_node_fail(rows, reporter, "project.value", "`variants` needs at least one row");
    for (size_t i = 0; i < rows->count; i++) {
        const kiln_node *row = rows->items[i];
        if (!kiln_node_expect(row, KILN_NODE_MAP, "each row of `variants`", reporter))
            return false;
        for (size_t j = 0; j < row->count; j++)
            if (!check_axis_name(row->keys[j], reporter) ||
                !kiln_node_expect(row->items[j], KILN_NODE_TEXT, "a value in `variants`", reporter))
                return false;
    }
    layer->variants = rows;
    return true;
}

static bool read_whens(kiln_layer_reader *reader, kiln_layer *layer, const kiln_node *list) {
    if (!kiln_node_expect(list, KILN_NODE_LIST, "`when`", reader->reporter))
        return false;
    for (size_t i = 0; i < list->count; i++) {
        kiln_layer *when = kiln_layer_read(reader, list->items[i], KILN_LAYER_WHEN, layer->folder);
        if (!when)
            return false;
        if (!when->condition)
            return kiln_node_fail(list->items[i], reader->reporter, "project.missing",
                                  "each item of `when` needs an `if`");
        KILN_PUSH(layer->whens, when);
    }
    return true;
}

static bool read_key(kiln_layer_reader *reader, kiln_layer *layer, kiln_layer_kind kind, const kiln_node *key_node,
                     const kiln_node *value) {
    static const char *const places[] = {"a shader", "`defaults`", "a target", "a `when`"};
    const kiln_reporter *reporter = reader->reporter;
    const char *key = key_node->text;
    if (kind == KILN_LAYER_WHEN && kiln_text_equal(key, "if")) {
        layer->condition = value;
        return kiln_node_expect(value, KILN_NODE_TEXT, "`if`", reporter);
    }
    size_t known = KILN_COUNT(keys), index = 0;
    while (index < known && !kiln_text_equal(key, keys[index]))
        index++;
    if (index == known)
        return kiln_node_unknown_key(key_node, keys, known, places[kind], reporter);
    if ((index == KILN_FIELD_NAME && kind != KILN_LAYER_SHADER) ||
        (kind == KILN_LAYER_WHEN && kiln_text_equal(key, "when")))
        return kiln_node_fail(key_node, reporter, "project.unknown-key", "`%s` cannot be set in %s", key, places[kind]);
    if (index < KILN_FIELD_SHIFT_B) {
        layer->fields[index].node = value;
        return read_field(reader, (kiln_field)index, value, &layer->fields[index].number);
    }
    if (kiln_text_equal(key, "shifts"))
        return read_shifts(layer, value, reporter);
    if (kiln_text_equal(key, "defines"))
        return read_defines(reader, layer, value);
    if (kiln_text_equal(key, "include"))
        return kiln_node_texts(value, "`include`", reporter, &layer->include);
    if (kiln_text_equal(key, "args"))
        return read_args(reader, layer, value);
    if (kiln_text_equal(key, "where"))
        return kiln_node_texts(value, "`where`", reporter, &layer->where);
    if (kiln_text_equal(key, "axes"))
        return check_axes(layer->axes = value, reporter);
    if (kiln_text_equal(key, "variants"))
        return read_variants(reader, layer, value);
    if (kiln_text_equal(key, "when"))
        return read_whens(reader, layer, value);
    if (kiln_text_equal(key, "compiler_environment"))
        return kiln_node_texts(value, "`compiler_environment`", reporter, &layer->compiler_environment);
    return kiln_node_texts(value, "`compiler_files`", reporter, &layer->compiler_files);
}

kiln_layer *kiln_layer_create(kiln_layer_reader *reader, const kiln_node *node, const char *folder) {
    kiln_layer *layer = KILN_ARENA_NEW(reader->arena, kiln_layer, 1);
    layer->node = node;
    layer->folder = folder;
    KILN_PUSH(reader->layers, layer);
    return layer;
}

kiln_layer *kiln_layer_read(kiln_layer_reader *reader, const kiln_node *map, kiln_layer_kind kind, const char *folder) {
    static const char *const names[] = {"each item of `shaders`", "`defaults`", "a target", "each item of `when`"};
    if (!kiln_node_expect(map, KILN_NODE_MAP, names[kind], reader->reporter))
        return NULL;
    kiln_layer *layer = kiln_layer_create(reader, map, folder);
    for (size_t i = 0; i < map->count; i++)
        if (!read_key(reader, layer, kind, map->keys[i], map->items[i]))
            return NULL;
    return layer;
}

void kiln_layer_free(kiln_layer *layer) {
    free(layer->defines.items);
    free(layer->include.items);
    free(layer->args.items);
    free(layer->compiler_files.items);
    free(layer->compiler_environment.items);
    free(layer->where.items);
    free(layer->whens.items);
}
