#include "pipeline/material/evaluate.h"

#include "core/text.h"
#include "system/path.h"

typedef struct kiln_frame_node {
    kiln_operand operand;
    bool is_begun, is_done;
    const struct kiln_frame_node *needed_by;
} frame_node;

/* Names that every graph has beside the inputs. */
static const struct {
    const char *name, *meaning;
} derived[] = {
    {"pi", "3.14159265"},
    {"view_direction", "normalize(camera_position - world_position)"},
    {"world_bitangent", "cross(world_normal, world_tangent.xyz) * world_tangent.w"},
};

kiln_choice_time kiln_choice_time_of(const kiln_table *times, const char *name) {
    const kiln_table_entry *entry = kiln_table_find(times, kiln_span_of(name));
    return entry ? (kiln_choice_time)entry->number : KILN_CHOSEN_AT_BUILD;
}

bool kiln_site_fail(kiln_site site, const char *id, const char *format, ...) {
    const kiln_material_files *files = site.evaluator->files;
    va_list arguments;
    va_start(arguments, format);
    kiln_report_list(files->reporter, KILN_SEVERITY_ERROR, id, kiln_material_place(files, site.node, site.offset),
                     format, arguments);
    va_end(arguments);
    return false;
}

static kiln_operand parameter_operand(kiln_evaluator *e, const kiln_bound_parameter *parameter) {
    kiln_material_type type = parameter->declaration->type;
    kiln_operand operand = {type, .mask = parameter->value.bits, .function = parameter->function};
    kiln_material_value draft = {KILN_VALUE_PARAMETER, type, .text = parameter->name};
    if (type == KILN_TYPE_SWITCH) {
        kiln_choice_time time = kiln_choice_time_of(e->choice_times, parameter->name);
        draft.op = time == KILN_CHOSEN_BY_CONSTANT ? KILN_VALUE_SPECIALIZED : KILN_VALUE_PARAMETER;
        draft.type = KILN_TYPE_FLOAT;
        operand.value = time ? kiln_value_make(e->pool, &draft) : kiln_value_scalar(e->pool, (float)operand.mask);
    } else if (type < KILN_TYPE_SWITCH || (type == KILN_TYPE_LAYER_WEIGHT && operand.mask)) {
        draft.type = type < KILN_TYPE_SWITCH ? type : KILN_TYPE_TEXTURE_2D;
        operand.value = kiln_value_make(e->pool, &draft);
    }
    return operand;
}

static bool evaluate_node(kiln_evaluator *e, kiln_frame *frame, const kiln_node *node, kiln_operand *out);

static bool evaluate_list(kiln_evaluator *e, kiln_frame *frame, const kiln_node *list, kiln_operand *out) {
    kiln_operand parts[4];
    if (!list->count || list->count > 4)
        return kiln_node_fail(list, e->files->reporter, "material.type", "a vector has one to four numbers");
    for (size_t i = 0; i < list->count; i++)
        if (!kiln_node_expect(list->items[i], KILN_NODE_TEXT, "each item of a vector", e->files->reporter) ||
            !evaluate_node(e, frame, list->items[i], &parts[i]))
            return false;
    return kiln_call((kiln_site){e, list, 0}, frame, kiln_material_type_names[list->count - 1], parts,
                     (uint32_t)list->count, out);
}

static bool add_includes(kiln_evaluator *e, const kiln_node *node, kiln_buffer *lines) {
    kiln_node_list paths = {0};
    bool ok = kiln_node_texts(node, "`include`", e->files->reporter, &paths);
    for (size_t i = 0; i < paths.count && ok; i++) {
        ok = !strpbrk(paths.items[i]->text, "\"\r\n") ||
             kiln_node_fail(paths.items[i], e->files->reporter, "material.name", "#include cannot spell this path");
        kiln_buffer_format(lines, "#include \"%s\"\n", kiln_path_with_slashes(&e->arena, paths.items[i]->text));
    }
    free(paths.items);
    return ok;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(const kiln_node *const *)a)->text, (*(const kiln_node *const *)b)->text);
}

/* In the order of their names, so that the order in the file does not matter. */
static bool add_custom_inputs(kiln_evaluator *e, kiln_frame *frame, const kiln_node *inputs,
                              const kiln_material_value **operands, kiln_buffer *text) {
    if (!inputs->count)
        return true;
    const kiln_node **keys = kiln_arena_copy(&e->arena, inputs->keys, inputs->count * sizeof *keys);
    kiln_sort(keys, inputs->count, sizeof *keys, compare_keys);
    for (size_t i = 0; i < inputs->count; i++) {
        const char *name = keys[i]->text;
        kiln_operand operand = {0};
        if (!kiln_is_identifier(name))
            return kiln_node_fail(keys[i], e->files->reporter, "material.name", "'%s' cannot be a name in HLSL", name);
        if (!evaluate_node(e, frame, inputs->items[kiln_node_find(inputs, name)], &operand))
            return false;
        if (operand.type > KILN_TYPE_SWITCH)
            return kiln_node_fail(keys[i], e->files->reporter, "material.type", "HLSL cannot be given a %s",
                                  kiln_material_type_names[operand.type]);
        kiln_material_type type = (operands[i] = operand.value)->type;
        kiln_buffer_add_text(text, i ? ", " : "");
        if (type <= KILN_TYPE_FLOAT4)
            kiln_buffer_format(text, "%s %s", kiln_material_type_names[type], name);
        else
            kiln_buffer_format(text, "Texture%s<float4> %s, SamplerState %s_sampler",
                               type == KILN_TYPE_TEXTURE_2D ? "2D" : "Cube", name, name);
    }
    return true;
}

static bool evaluate_custom(kiln_evaluator *e, kiln_frame *frame, const kiln_node *map, kiln_operand *out) {
    static const char *const keys[] = {"type", "hlsl", "inputs", "include"};
    const kiln_reporter *reporter = e->files->reporter;
    const kiln_node *fields[KILN_COUNT(keys)];
    uint32_t type;
    kiln_custom_code facts;
    if (!kiln_node_fields(map, keys, KILN_COUNT(keys), "a custom node", reporter, fields))
        return false;
    if (!fields[0] || !fields[1])
        return kiln_node_fail(map, reporter, "material.missing", "a custom node needs `type` and `hlsl`");
    const kiln_node *code = fields[1], *inputs = fields[2] ? fields[2] : &(kiln_node){0};
    if (!kiln_node_choice(fields[0], kiln_material_type_names, KILN_TYPE_FLOAT4 + 1, "`type`", reporter, &type) ||
        !kiln_node_expect(code, KILN_NODE_TEXT, "`hlsl`", reporter) ||
        !kiln_node_expect(inputs, KILN_NODE_MAP, "`inputs`", reporter) || !kiln_custom_scan(e, code, &facts))
        return false;
    const kiln_material_value **operands = KILN_ARENA_NEW(&e->arena, const kiln_material_value *, inputs->count);
    kiln_buffer text = {0}, includes = {0};
    kiln_buffer_add_char(&text, '(');
    bool ok =
        add_custom_inputs(e, frame, inputs, operands, &text) && (!fields[3] || add_includes(e, fields[3], &includes));
    if (ok) {
        kiln_buffer_format(&text, facts.is_expression ? ") { return\n%s\n;}\n%s" : ") {\n%s\n}\n%s", code->text,
                           facts.undefines);
        *out = kiln_operand_of(kiln_value_make(
            e->pool, &(kiln_material_value){KILN_VALUE_CUSTOM, (kiln_material_type)type, .text = text.data,
                                            .includes = includes.data, .operand_count = (uint32_t)inputs->count,
                                            .operands = operands, .pixel_only = facts.pixel_only}));
        KILN_PUSH(e->customs, (kiln_custom_node){out->value->text, code});
    }
    kiln_buffer_free(&text);
    kiln_buffer_free(&includes);
    return ok;
}

static bool evaluate_node(kiln_evaluator *e, kiln_frame *frame, const kiln_node *node, kiln_operand *out) {
    if (node->kind == KILN_NODE_LIST)
        return evaluate_list(e, frame, node, out);
    if (node->kind != KILN_NODE_MAP)
        return kiln_evaluate_expression((kiln_site){e, node, 0}, frame, node->text, true, out);
    e->depth++;
    bool ok = evaluate_custom(e, frame, node, out);
    e->depth--;
    return ok;
}

static bool report_cycle(kiln_site site, const kiln_frame *frame, const frame_node *again) {
    const kiln_node *nodes = frame->binding->graph->nodes;
    const char *chain = nodes->keys[again - frame->nodes]->text;
    for (const frame_node *node = frame->current; node; node = node == again ? NULL : node->needed_by)
        chain = kiln_arena_format(&site.evaluator->arena, "%s -> %s", nodes->keys[node - frame->nodes]->text, chain);
    return kiln_site_fail(site, "material.cycle", "node cycle: %s", chain);
}

static bool evaluate_named_node(kiln_site site, kiln_frame *frame, size_t index, kiln_operand *out) {
    frame_node *node = &frame->nodes[index];
    if (node->is_begun && !node->is_done)
        return report_cycle(site, frame, node);
    if (!node->is_done) {
        *node = (frame_node){.is_begun = true, .needed_by = frame->current};
        frame->current = node;
        if (!evaluate_node(site.evaluator, frame, frame->binding->graph->nodes->items[index], &node->operand))
            return false;
        node->is_done = true;
        frame->current = node->needed_by;
    }
    *out = node->operand;
    return true;
}

static size_t place_of(const kiln_frame *frame, const char *name) {
    const kiln_table *names = frame->binding ? &frame->binding->graph->names : NULL;
    const kiln_table_entry *entry = names ? kiln_table_find(names, kiln_span_of(name)) : NULL;
    return entry ? (size_t)(entry - names->entries) : SIZE_MAX;
}

const kiln_parameter_set *kiln_frame_function(const kiln_frame *frame, const char *name) {
    size_t place = place_of(frame, name);
    return place != SIZE_MAX && place < frame->binding->graph->parameter_count
               ? frame->binding->parameters[place]->function
               : NULL;
}

static bool evaluate_global(kiln_site site, const kiln_frame *frame, const char *name, kiln_operand *out) {
    kiln_evaluator *e = site.evaluator;
    uint32_t input = kiln_material_term_find(kiln_material_inputs, KILN_IN_COUNT, name);
    if (input < KILN_IN_COUNT) {
        kiln_material_type type = (kiln_material_type)(kiln_material_inputs[input].width - 1);
        *out =
            kiln_operand_of(kiln_value_make(e->pool, &(kiln_material_value){KILN_VALUE_INPUT, type, .index = input}));
        return e->domain == KILN_MATERIAL_SURFACE || kiln_material_inputs[input].post_process ||
               kiln_site_fail(site, "material.domain", "a post_process material has no mesh, and so no %s", name);
    }
    if (kiln_text_equal(name, "true") || kiln_text_equal(name, "false")) {
        *out = (kiln_operand){KILN_TYPE_SWITCH, .value = kiln_value_scalar(e->pool, *name == 't' ? 1.0F : 0.0F)};
        return true;
    }
    for (size_t i = 0; i < KILN_COUNT(derived); i++)
        if (kiln_text_equal(name, derived[i].name))
            return kiln_evaluate_expression(site, &(kiln_frame){0}, derived[i].meaning, false, out);
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; frame->binding && i < frame->binding->graph->names.count; i++)
        kiln_nearest_offer(&nearest, frame->binding->graph->names.entries[i].key.data);
    for (size_t i = 0; i < KILN_IN_COUNT + KILN_COUNT(derived); i++)
        kiln_nearest_offer(&nearest,
                           i < KILN_IN_COUNT ? kiln_material_inputs[i].name : derived[i - KILN_IN_COUNT].name);
    return kiln_site_fail(site, "material.unknown-name", "there is no node, parameter or input '%s'%s", name,
                          kiln_nearest_hint(&nearest));
}

bool kiln_evaluate_name(kiln_site site, kiln_frame *frame, const char *name, kiln_operand *out) {
    if (!frame->binding && frame->arguments && !name[1]) {
        *out = frame->arguments[*name - 'a'];
        return true;
    }
    size_t place = place_of(frame, name);
    if (place == SIZE_MAX)
        return evaluate_global(site, frame, name, out);
    const kiln_material_graph *graph = frame->binding->graph;
    if (place >= graph->parameter_count + graph->input_count)
        return evaluate_named_node(site, frame, place - graph->parameter_count - graph->input_count, out);
    *out = place < graph->parameter_count ? parameter_operand(site.evaluator, frame->binding->parameters[place])
                                          : frame->arguments[place - graph->parameter_count];
    return true;
}

static bool enter(kiln_evaluator *e, kiln_frame *frame) {
    const kiln_node *nodes = frame->binding->graph->nodes;
    size_t count = nodes ? nodes->count : 0;
    frame->nodes = KILN_ARENA_NEW(&e->arena, frame_node, count);
    for (size_t i = 0; i < count; i++)
        if (!evaluate_named_node((kiln_site){e, nodes->keys[i], 0}, frame, i, &(kiln_operand){0}))
            return false;
    return true;
}

static bool match_arguments(kiln_site site, const kiln_parameter_set *function, const kiln_operand *given,
                            const char *const *names, uint32_t count, kiln_operand *inputs) {
    kiln_evaluator *e = site.evaluator;
    const kiln_material_graph *graph = function->graph;
    bool *is_given = KILN_ARENA_NEW(&e->arena, bool, graph->input_count);
    for (uint32_t i = 0; i < count; i++) {
        size_t place = names[i] ? place_of(&(kiln_frame){.binding = function}, names[i]) - graph->parameter_count : i;
        if (place >= graph->input_count && names[i])
            return kiln_site_fail(site, "material.arguments", "'%s' has no input '%s'", graph->path, names[i]);
        if (place >= graph->input_count || is_given[place])
            return kiln_site_fail(site, "material.arguments", "'%s' has %u input%s, and each can be given once",
                                  graph->path, (unsigned)graph->input_count, kiln_plural(graph->input_count));
        inputs[place] = given[i];
        is_given[place] = true;
    }
    for (uint32_t i = 0; i < graph->input_count; i++) {
        const kiln_declaration *input = &graph->inputs[i];
        const char *what = kiln_arena_format(&e->arena, "the input '%s' of '%s'", input->key->text, graph->path);
        if (!is_given[i] && !input->fallback)
            return kiln_site_fail(site, "material.arguments", "%s needs a value", what);
        if ((!is_given[i] && !evaluate_node(e, &(kiln_frame){0}, input->fallback, &inputs[i])) ||
            !kiln_operand_convert(is_given[i] ? site : (kiln_site){e, input->fallback, 0}, what, input->type,
                                  &inputs[i]))
            return false;
    }
    return true;
}

bool kiln_evaluate_function(kiln_site site, const kiln_parameter_set *function, const kiln_operand *arguments,
                            const char *const *names, uint32_t count, kiln_operand *out) {
    kiln_evaluator *e = site.evaluator;
    const kiln_material_graph *graph = function->graph;
    size_t output_count = graph->output ? 1 : graph->outputs->count;
    kiln_operand *inputs = KILN_ARENA_NEW(&e->arena, kiln_operand, graph->input_count + output_count);
    kiln_operand *members = inputs + graph->input_count;
    if (!match_arguments(site, function, arguments, names, count, inputs))
        return false;
    kiln_frame frame = {.binding = function, .arguments = inputs};
    bool ok = enter(e, &frame);
    for (size_t i = 0; i < output_count && ok; i++)
        ok = evaluate_node(e, &frame, graph->output ? graph->output : graph->outputs->items[i], &members[i]);
    if (!ok)
        kiln_report(e->files->reporter, KILN_SEVERITY_NOTE, "material.call",
                    kiln_material_place(e->files, site.node, site.offset), "in this call");
    *out = graph->output ? members[0] : (kiln_operand){KILN_TYPE_RECORD, .function = function, .members = members};
    return ok;
}

static bool evaluate_output(kiln_evaluator *e, kiln_frame *frame, const kiln_node *key, const kiln_node *node,
                            const kiln_material_value **outputs) {
    uint32_t index = kiln_material_term_find(kiln_material_outputs, KILN_OUT_COUNT, key->text);
    if (index == KILN_OUT_COUNT) {
        const char *names[KILN_OUT_COUNT];
        for (size_t i = 0; i < KILN_OUT_COUNT; i++)
            names[i] = kiln_material_outputs[i].name;
        return kiln_node_unknown_key(key, names, KILN_OUT_COUNT, "`outputs`", e->files->reporter);
    }
    const kiln_material_term *output = &kiln_material_outputs[index];
    if (e->domain == KILN_MATERIAL_POST_PROCESS && !output->post_process)
        return kiln_node_fail(key, e->files->reporter, "material.domain",
                              "a post_process material gives `emissive` and `opacity`, and not `%s`", key->text);
    kiln_site site = {e, node, 0};
    kiln_operand operand = {0};
    if (!evaluate_node(e, frame, node, &operand) ||
        !kiln_operand_convert(site, kiln_arena_format(&e->arena, "`%s`", key->text),
                              (kiln_material_type)(output->width - 1), &operand))
        return false;
    outputs[index] = operand.value;
    return index != KILN_OUT_WORLD_POSITION_OFFSET || !operand.value->pixel_only ||
           kiln_site_fail(site, "material.stage", "`%s` is worked out for each vertex, where there is no %s", key->text,
                          operand.value->pixel_only);
}

bool kiln_evaluate_material(kiln_evaluator *e, const kiln_parameter_set *binding,
                            const kiln_material_value *outputs[KILN_OUT_COUNT]) {
    for (size_t i = 0; i < KILN_OUT_COUNT; i++)
        outputs[i] = kiln_value_constant(e->pool, kiln_material_outputs[i].initial, kiln_material_outputs[i].width);
    const kiln_node *map = binding->graph->outputs;
    kiln_frame frame = {.binding = binding};
    bool ok = enter(e, &frame);
    for (size_t i = 0; ok && map && i < map->count; i++)
        ok = evaluate_output(e, &frame, map->keys[i], map->items[i], outputs);
    kiln_arena_free(&e->arena);
    return ok;
}
