/* The built-in functions of a graph, and the types that they take. */
#include "pipeline/material/evaluate.h"

#include "core/text.h"

enum {
    MOST_ARGUMENTS = 4
};

/* Written in the graph's own language, so they fold and merge like the rest. The arguments are a, b, c and d, and
 * `takes` is as for an intrinsic, with t for a 2D texture. */
static const struct shorthand {
    const char *name, *takes, *meaning;
} shorthands[] = {
    {"<", "nn", "1 - step(b, a)"},
    {">", "nn", "1 - step(a, b)"},
    {"<=", "nn", "step(a, b)"},
    {">=", "nn", "step(b, a)"},
    {"==", "nn", "step(a, b) * step(b, a)"},
    {"!=", "nn", "1 - (a == b)"},
    {"!", "n", "a == 0"},
    {"&&", "nn", "(a != 0) * (b != 0)"},
    {"||", "nn", "max(a != 0, b != 0)"},
    {"rcp", "n", "1 / a"},
    {"log10", "n", "log2(a) * 0.30103"},
    {"radians", "n", "a * (pi / 180)"},
    {"degrees", "n", "a * (180 / pi)"},
    {"mad", "nnn", "a * b + c"},
    {"distance", "nn", "length(a - b)"},
    {"reflect", "nn", "a - 2 * dot(a, b) * b"},
    {"fwidth", "n", "abs(ddx(a)) + abs(ddy(a))"},
    {"remap", "n22", "c.x + (a - b.x) * ((c.y - c.x) / (b.y - b.x))"},
    {"luminance", "3", "dot(a, float3(0.2126, 0.7152, 0.0722))"},
    {"fresnel", "", "fresnel(5)"},
    {"fresnel", "1", "fresnel(a, world_normal)"},
    {"fresnel", "13", "pow(clamp(1 - dot(b, view_direction), 0.000001, 1), a)"},
    {"pan_uv", "22", "a + b * time"},
    {"rotate_uv", "21", "rotate_uv(a, b, 0.5)"},
    {"rotate_uv", "212", "transform_uv(a - c, 1, c, b)"},
    {"transform_uv", "222", "a * b + c"},
    {"transform_uv", "2221", "float2(dot(a * b, float2(cos(d), sin(d))), dot(a * b, float2(-sin(d), cos(d)))) + c"},
    {"normal_map", "t2", "normal_map(a, b, 1)"},
    {"normal_map", "t21", "normalize((sample(a, b).xyz * 2 - 1) * float3(c, c, 1))"},
    {"blend_normals", "33", "normalize(float3(a.xy + b.xy, a.z * b.z))"},
    {"fractal_noise", "3", "fractal_noise(a, 4)"},
};

static bool is_numeric(const kiln_operand *operand) {
    return operand->type <= KILN_TYPE_FLOAT4 || operand->type == KILN_TYPE_SWITCH;
}

bool kiln_operand_convert(kiln_site site, const char *what, kiln_material_type type, kiln_operand *operand) {
    if (operand->type == type)
        return true;
    if (type <= KILN_TYPE_FLOAT4 && is_numeric(operand) && operand->value->type == KILN_TYPE_FLOAT) {
        *operand = kiln_operand_of(kiln_value_widen(site.evaluator->pool, operand->value, type + 1));
        return true;
    }
    const char *hint = operand->type == KILN_TYPE_TEXTURE_2D ? "; read it with sample(texture, uv)" : "";
    if (operand->type <= KILN_TYPE_FLOAT4 && operand->type > type)
        hint = (const char *[]){"; pick a channel, as with .x", "; pick channels, as with .xy",
                                "; pick channels, as with .rgb"}[type];
    return kiln_site_fail(site, "material.type", "%s takes a %s, and this is a %s%s", what,
                          kiln_material_type_names[type], kiln_material_type_names[operand->type], hint);
}

static const char *quoted(kiln_site site, const char *name) {
    return kiln_arena_format(&site.evaluator->arena, "'%s'", kiln_text_equal(name, "-x") ? "-" : name);
}

static bool convert_all(kiln_site site, const char *name, const char *takes, kiln_operand *arguments) {
    kiln_material_type widest = KILN_TYPE_FLOAT;
    for (size_t i = 0; takes[i]; i++) {
        kiln_material_type type = arguments[i].type;
        if (takes[i] != 'n' || type == KILN_TYPE_FLOAT || type > KILN_TYPE_FLOAT4)
            continue;
        if (widest != KILN_TYPE_FLOAT && widest != type)
            return kiln_site_fail(site, "material.type", "%s cannot mix a %s and a %s", quoted(site, name),
                                  kiln_material_type_names[widest], kiln_material_type_names[type]);
        widest = type;
    }
    for (size_t i = 0; takes[i]; i++) {
        kiln_material_type type = takes[i] == 'n'   ? widest
                                  : takes[i] == 't' ? KILN_TYPE_TEXTURE_2D
                                                    : (kiln_material_type)(takes[i] - '1');
        if (arguments[i].type != type && !kiln_operand_convert(site, quoted(site, name), type, &arguments[i]))
            return false;
    }
    return true;
}

static bool construct(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count, kiln_operand *out) {
    uint32_t width = name[5] ? (uint32_t)(name[5] - '0') : 1, given = 0;
    const kiln_material_value *parts[MOST_ARGUMENTS];
    for (uint32_t i = 0; i < count; i++) {
        if (!convert_all(site, name, "n", &arguments[i]))
            return false;
        parts[i] = arguments[i].value;
        given += kiln_value_width(parts[i]);
    }
    if (given != width && given != 1)
        return kiln_site_fail(site, "material.type", "a %s needs %u number%s, and this gives %u", name, (unsigned)width,
                              kiln_plural(width), (unsigned)given);
    kiln_value_pool *pool = site.evaluator->pool;
    *out = kiln_operand_of(kiln_value_widen(pool, kiln_value_construct(pool, parts, count), width));
    return true;
}

static bool sample(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count, kiln_operand *out) {
    bool is_cube = arguments[0].type == KILN_TYPE_TEXTURE_CUBE;
    if ((!is_cube && !convert_all(site, name, "t", arguments)) ||
        !convert_all(site, name, is_cube ? "3" : "2", arguments + 1) ||
        (count == 3 && !convert_all(site, name, "1", arguments + 2)))
        return false;
    const kiln_material_value *operands[] = {arguments[0].value, arguments[1].value, arguments[2].value};
    *out = kiln_operand_of(kiln_value_make(
        site.evaluator->pool,
        &(kiln_material_value){KILN_VALUE_FORMULA, KILN_TYPE_FLOAT4,
                               .text = count == 3 ? "$0.SampleLevel(&0, $1, $2)" : "KILN_SAMPLE($0, &0, $1)",
                               .operand_count = count, .operands = operands}));
    return true;
}

static bool layer_weight(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count, kiln_operand *out) {
    if (!kiln_operand_convert(site, quoted(site, name), KILN_TYPE_LAYER_WEIGHT, arguments) ||
        !convert_all(site, name, "2", arguments + 1))
        return false;
    *out = kiln_operand_of(kiln_value_scalar(site.evaluator->pool, 0));
    if (!arguments[0].value)
        return true;
    arguments[0] = kiln_operand_of(arguments[0].value);
    return sample(site, name, arguments, count, out) && kiln_operand_member(site, "x", out);
}

static bool channel(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count, kiln_operand *out) {
    (void)count;
    if (!kiln_operand_convert(site, quoted(site, name), KILN_TYPE_CHANNEL_MASK, arguments) ||
        !convert_all(site, name, "n", arguments + 1))
        return false;
    kiln_value_pool *pool = site.evaluator->pool;
    uint32_t width = kiln_value_width(arguments[1].value);
    if (arguments[0].mask >> width)
        return kiln_site_fail(site, "material.type", "the mask picks a channel that a %s lacks",
                              kiln_material_type_names[width - 1]);
    const kiln_material_value *sum = kiln_value_scalar(pool, 0);
    for (uint32_t i = 0; i < width; i++) {
        if (!(arguments[0].mask >> i & 1))
            continue;
        const kiln_material_value *terms[] = {sum,
                                              kiln_value_swizzle(pool, arguments[1].value, (char[]){"xyzw"[i], 0})};
        sum = kiln_intrinsic_apply(pool, kiln_intrinsic_find("+"), terms);
    }
    *out = kiln_operand_of(sum);
    return true;
}

static bool static_switch(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count,
                          kiln_operand *out) {
    if (arguments[0].type != KILN_TYPE_SWITCH)
        return kiln_site_fail(site, "material.type",
                              "'%s' takes a switch first, and this is a %s; select() takes a number", name,
                              kiln_material_type_names[arguments[0].type]);
    const kiln_material_value *condition = arguments[0].value;
    bool is_known = condition->op == KILN_VALUE_CONSTANT;
    kiln_material_type type = arguments[1].type == arguments[2].type ? arguments[1].type : KILN_TYPE_FLOAT;
    bool is_chosen_whole = type > KILN_TYPE_FLOAT4 && type != KILN_TYPE_SWITCH;
    if (is_chosen_whole && !is_known)
        return kiln_site_fail(site, "material.type",
                              "the project leaves this switch until run time, so it cannot choose a %s",
                              kiln_material_type_names[type]);
    if (!is_chosen_whole && !convert_all(site, name, "nn", arguments + 1))
        return false;
    const kiln_material_value *operands[] = {condition, arguments[1].value, arguments[2].value};
    *out = arguments[kiln_value_is(condition, 0) ? 2 : 1];
    if (!is_known && operands[1] != operands[2])
        out->value =
            kiln_value_make(site.evaluator->pool, &(kiln_material_value){KILN_VALUE_BRANCH, out->type,
                                                                         .operand_count = count, .operands = operands});
    out->type = type == KILN_TYPE_SWITCH ? type : out->type;
    return true;
}

static const struct special {
    const char *name;
    uint32_t fewest, most;
    bool (*call)(kiln_site site, const char *name, kiln_operand *arguments, uint32_t count, kiln_operand *out);
} specials[] = {
    {"float", 1, 1, construct},
    {"float2", 1, 2, construct},
    {"float3", 1, 3, construct},
    {"float4", 1, 4, construct},
    {"sample", 2, 2, sample},
    {"sample_level", 3, 3, sample},
    {"channel", 2, 2, channel},
    {"layer_weight", 2, 2, layer_weight},
    {"static_switch", 3, 3, static_switch},
};

/* Blends or chooses between two functions' outputs, name by name. `first` is the place of the first of the two. */
static bool call_on_records(kiln_site site, const kiln_frame *frame, const char *name, const kiln_operand *arguments,
                            uint32_t first, kiln_operand *out) {
    const kiln_material_graph *left = arguments[first].function->graph, *right = arguments[first + 1].function->graph;
    kiln_operand *members = KILN_ARENA_NEW(&site.evaluator->arena, kiln_operand, left->outputs->count);
    for (size_t i = 0; i < left->outputs->count; i++) {
        size_t other = kiln_node_find(right->outputs, left->outputs->keys[i]->text);
        if (other == SIZE_MAX || left->outputs->count != right->outputs->count)
            return kiln_site_fail(site, "material.type", "'%s' needs the same outputs from '%s' and '%s'", name,
                                  left->path, right->path);
        kiln_operand each[3] = {arguments[0], arguments[1], arguments[2]};
        each[first] = arguments[first].members[i];
        each[first + 1] = arguments[first + 1].members[other];
        if (!kiln_call(site, frame, name, each, 3, &members[i]))
            return false;
    }
    *out = (kiln_operand){KILN_TYPE_RECORD, .function = arguments[first].function, .members = members};
    return true;
}

static bool call_intrinsic(kiln_site site, const kiln_intrinsic *intrinsic, kiln_operand *arguments,
                           kiln_operand *out) {
    if (intrinsic->flags & KILN_INTRINSIC_POST_PROCESS && site.evaluator->domain != KILN_MATERIAL_POST_PROCESS)
        return kiln_site_fail(site, "material.domain", "only a post_process material has %s()", intrinsic->name);
    if (!convert_all(site, intrinsic->name, intrinsic->takes, arguments))
        return false;
    const kiln_material_value *values[] = {arguments[0].value, arguments[1].value, arguments[2].value};
    *out = kiln_operand_of(kiln_intrinsic_apply(site.evaluator->pool, intrinsic, values));
    return true;
}

/* Not by multiplying: the side that is not chosen may be infinite, as in select(x > 0, 1 / x, 0). */
static bool select_by_channel(kiln_site site, const char *name, kiln_operand *arguments, kiln_operand *out) {
    if (!convert_all(site, name, "nnn", arguments))
        return false;
    kiln_value_pool *pool = site.evaluator->pool;
    uint32_t width = kiln_value_width(arguments[0].value);
    const kiln_material_value *parts[4];
    for (uint32_t i = 0; i < width; i++) {
        const kiln_material_value *channels[3];
        for (size_t j = 0; j < KILN_COUNT(channels); j++)
            channels[j] = kiln_value_swizzle(pool, arguments[j].value, (char[]){"xyzw"[i], 0});
        parts[i] = kiln_intrinsic_apply(pool, kiln_intrinsic_find(name), channels);
    }
    *out = kiln_operand_of(kiln_value_construct(pool, parts, width));
    return true;
}

static bool refuse(kiln_site site, const kiln_frame *frame, const char *name, uint32_t count) {
    kiln_nearest nearest = {.word = name};
    uint32_t fewest = UINT32_MAX, most = 0;
    for (size_t i = 0, rest = KILN_COUNT(specials) + KILN_COUNT(shorthands); i < rest || kiln_intrinsics[i - rest].name;
         i++) {
        struct special known = specials[i < KILN_COUNT(specials) ? i : 0];
        if (i >= KILN_COUNT(specials)) {
            known.name = i < rest ? shorthands[i - KILN_COUNT(specials)].name : kiln_intrinsics[i - rest].name;
            known.fewest = known.most = (uint32_t)strlen(i < rest ? shorthands[i - KILN_COUNT(specials)].takes
                                                                  : kiln_intrinsics[i - rest].takes);
        }
        if (kiln_is_identifier(known.name))
            kiln_nearest_offer(&nearest, known.name);
        if (kiln_text_equal(known.name, name)) {
            fewest = KILN_MIN(fewest, known.fewest);
            most = KILN_MAX(most, known.most);
        }
    }
    if (fewest == most)
        return kiln_site_fail(site, "material.arguments", "'%s' takes %u argument%s, not %u", name, (unsigned)most,
                              kiln_plural(most), (unsigned)count);
    if (fewest < most)
        return kiln_site_fail(site, "material.arguments", "'%s' takes %u to %u arguments, not %u", name,
                              (unsigned)fewest, (unsigned)most, (unsigned)count);
    for (uint32_t i = 0; frame->binding && i < frame->binding->graph->parameter_count; i++)
        if (frame->binding->parameters[i]->function)
            kiln_nearest_offer(&nearest, frame->binding->parameters[i]->declaration->key->text);
    return kiln_site_fail(site, "material.unknown-function", "there is no function '%s'%s", name,
                          kiln_nearest_hint(&nearest));
}

static bool call_shorthand(kiln_site site, const struct shorthand *shorthand, kiln_operand *arguments,
                           kiln_operand *out) {
    bool is_logic = strchr("!&|=", *shorthand->name);
    for (size_t i = 0; shorthand->takes[i]; i++)
        is_logic &= arguments[i].type == KILN_TYPE_SWITCH;
    if (!convert_all(site, shorthand->name, shorthand->takes, arguments) ||
        !kiln_evaluate_expression(site, &(kiln_frame){.arguments = arguments}, shorthand->meaning, false, out))
        return false;
    out->type = is_logic ? KILN_TYPE_SWITCH : out->type;
    return true;
}

bool kiln_call(kiln_site site, const kiln_frame *frame, const char *name, const kiln_operand *given, uint32_t count,
               kiln_operand *out) {
    kiln_operand arguments[MOST_ARGUMENTS] = {0};
    for (uint32_t i = 0; i < count && i < MOST_ARGUMENTS; i++)
        arguments[i] = given[i];
    uint32_t first = kiln_text_equal(name, "static_switch") || kiln_text_equal(name, "select");
    if (count == 3 && (first || kiln_text_equal(name, "lerp")) && arguments[first].type == KILN_TYPE_RECORD &&
        arguments[first + 1].type == KILN_TYPE_RECORD)
        return call_on_records(site, frame, name, arguments, first, out);

    if (count == 3 && kiln_text_equal(name, "select") && arguments[0].type > KILN_TYPE_FLOAT &&
        arguments[0].type <= KILN_TYPE_FLOAT4)
        return select_by_channel(site, name, arguments, out);

    const kiln_intrinsic *intrinsic = kiln_intrinsic_find(name);
    if (intrinsic && intrinsic->flags & KILN_INTRINSIC_NOISE && arguments[0].type == KILN_TYPE_FLOAT2) {
        const kiln_material_value *parts[] = {arguments[0].value, kiln_value_scalar(site.evaluator->pool, 0)};
        arguments[0] = kiln_operand_of(kiln_value_construct(site.evaluator->pool, parts, 2));
    }
    if (intrinsic && strlen(intrinsic->takes) == count)
        return call_intrinsic(site, intrinsic, arguments, out);
    for (const struct special *special = specials; special < specials + KILN_COUNT(specials); special++)
        if (kiln_text_equal(special->name, name) && count >= special->fewest && count <= special->most)
            return special->call(site, name, arguments, count, out);
    for (size_t i = 0; i < KILN_COUNT(shorthands); i++)
        if (kiln_text_equal(shorthands[i].name, name) && strlen(shorthands[i].takes) == count)
            return call_shorthand(site, &shorthands[i], arguments, out);
    return refuse(site, frame, name, count);
}

static bool record_member(kiln_site site, const char *name, kiln_operand *operand) {
    const kiln_material_graph *graph = operand->function->graph;
    size_t index = kiln_node_find(graph->outputs, name);
    if (index != SIZE_MAX) {
        *operand = operand->members[index];
        return true;
    }
    kiln_nearest nearest = {.word = name};
    for (size_t i = 0; i < graph->outputs->count; i++)
        kiln_nearest_offer(&nearest, graph->outputs->keys[i]->text);
    return kiln_site_fail(site, "material.unknown-name", "'%s' has no output '%s'%s", graph->path, name,
                          kiln_nearest_hint(&nearest));
}

bool kiln_operand_member(kiln_site site, const char *name, kiln_operand *operand) {
    if (operand->type == KILN_TYPE_RECORD)
        return record_member(site, name, operand);
    const char *letters = strchr("rgba", *name) ? "rgba" : "xyzw";
    char xyzw[5] = {0};
    for (size_t i = 0; name[i]; i++) {
        const char *letter = strchr(letters, name[i]);
        if (operand->type > KILN_TYPE_FLOAT4 || i == 4 || !letter || letter - letters > (int)operand->type)
            return kiln_site_fail(site, "material.type", "a %s has no .%s", kiln_material_type_names[operand->type],
                                  name);
        xyzw[i] = "xyzw"[letter - letters];
    }
    *operand = kiln_operand_of(kiln_value_swizzle(site.evaluator->pool, operand->value, xyzw));
    return true;
}
