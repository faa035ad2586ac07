#include "pipeline/material/hlsl.h"

#include "core/number.h"
#include "core/text.h"

#include <stdio.h>

#define CUSTOM_MARK "// Custom HLSL.\n"
#define BODY_MARK "struct MaterialOutputs {\n"

/* A value in the order of writing, after all that it needs. */
typedef struct step {
    const kiln_material_value *value;
    const char *name;
    uint32_t block; /* The innermost that holds all its uses. */
} step;

/* The function's body is block 0, and the sides of the branch at step N are blocks 2N + 1 and 2N + 2. */
#define NO_BLOCK UINT32_MAX

typedef struct hlsl_writer {
    const kiln_material_map *map;
    kiln_table order; /* Of the values' addresses. */
    KILN_ARRAY(step) steps;
    kiln_table includes, functions;
    uint32_t row_count, variable_count;
    kiln_buffer *head, custom, body;
    kiln_arena arena;
} hlsl_writer;

void kiln_hlsl_varyings(uint32_t varyings, bool packs, kiln_buffer *text) {
    kiln_buffer copies = {0};
    kiln_buffer_add_text(text, "struct Varyings {\n    float4 position : SV_Position;\n");
    for (unsigned i = 0, location = 0; i < KILN_VARYING_COUNT; i++) {
        const char *name = kiln_material_inputs[i].name;
        if (!(varyings >> i & 1))
            continue;
        kiln_buffer_format(text, "    [[vk::location(%u)]] %s %s : TEXCOORD%u;\n", location,
                           kiln_material_type_names[kiln_material_inputs[i].width - 1], name, location);
        location++;
        if (packs)
            kiln_buffer_format(&copies, "    varyings.%s = inputs.%s;\n", name, name);
        else
            kiln_buffer_format(&copies, "    inputs.%s = %s(varyings.%s);\n", name,
                               i == KILN_IN_WORLD_NORMAL ? "normalize" : "", name);
    }
    kiln_buffer_format(text,
                       packs
                           ? "};\n\nVaryings pack_varyings(MaterialInputs inputs, float4 position) {\n"
                             "    Varyings varyings;\n    varyings.position = position;\n%s    return varyings;\n}\n\n"
                           : "};\n\nMaterialInputs unpack_varyings(Varyings varyings) {\n"
                             "    MaterialInputs inputs = (MaterialInputs)0;\n%s    return inputs;\n}\n\n",
                       kiln_buffer_text(&copies));
    kiln_buffer_free(&copies);
}

static const kiln_table_entry *entry_of(const hlsl_writer *w, const kiln_material_value *value) {
    return kiln_table_find(&w->order, (kiln_span){(const char *)&value, sizeof value});
}

static step *step_of(const hlsl_writer *w, const kiln_material_value *value) {
    return &w->steps.items[entry_of(w, value) - w->order.entries];
}

/* The fewest digits that give the same float again. */
static void add_float(kiln_buffer *text, float number) {
    kiln_real_text digits;
    for (int precision = 6; precision <= 9; precision++) {
        digits = kiln_format_real((double)number, precision);
        float again;
        if (kiln_read_float(digits.text, &again) && again == number)
            break;
    }
    kiln_buffer_format(text, "%s%s", digits.text, strpbrk(digits.text, ".e") ? "" : ".0");
}

static const char *name_constant(hlsl_writer *w, const kiln_material_value *value) {
    kiln_buffer text = {0};
    bool is_bare = value->type == KILN_TYPE_FLOAT && value->numbers[0] >= 0;
    kiln_buffer_format(&text, "%s%s", value->type ? kiln_material_type_names[value->type] : "", is_bare ? "" : "(");
    for (uint32_t i = 0; i < kiln_value_width(value); i++) {
        kiln_buffer_add_text(&text, i ? ", " : "");
        add_float(&text, value->numbers[i]);
    }
    const char *name = kiln_arena_format(&w->arena, "%s%s", text.data, is_bare ? "" : ")");
    kiln_buffer_free(&text);
    return name;
}

/* Parameters are known by place, with their names in comments, so that equal graphs are equal to a compiler. */
static const char *declare_parameter(hlsl_writer *w, const kiln_material_value *value) {
    const kiln_material_slot *slot = w->map->slots.items;
    while (slot->parameter != value)
        slot++;
    unsigned place = slot->place;
    if (value->op == KILN_VALUE_SPECIALIZED) {
        kiln_buffer_format(w->head, "[[vk::constant_id(%u)]] const int material_switch%u = 0; // %s\n", place, place,
                           value->text);
        return kiln_arena_format(&w->arena, "(material_switch%u != 0 ? 1.0 : 0.0)", place);
    }
    if (value->type > KILN_TYPE_FLOAT4) {
        kiln_buffer_format(w->head,
                           "Texture%s<float4> material_texture%u : register(t%u, space2); // %s\n"
                           "SamplerState material_texture%u_sampler : register(s%u, space2);\n",
                           value->type == KILN_TYPE_TEXTURE_2D ? "2D" : "Cube", place, place, value->text, place,
                           place);
        return kiln_arena_format(&w->arena, "material_texture%u", place);
    }
    w->row_count = KILN_MAX(w->row_count, place / 4 + 1);
    return kiln_arena_format(&w->arena, "material_row%u.%.*s", place / 4, (int)kiln_value_width(value),
                             &"xyzw"[place % 4]);
}

static void declare_helpers(hlsl_writer *w, const kiln_material_value *value) {
    bool is_new = false;
    if (value->op == KILN_VALUE_CUSTOM) {
        const char *key = kiln_arena_format(&w->arena, "%d%s", (int)value->type, value->text);
        size_t count = w->functions.count;
        is_new = kiln_table_intern(&w->functions, kiln_span_of(key)) == count;
        kiln_buffer_add_text(&w->custom, is_new ? CUSTOM_MARK : "");
    }
    for (const char *line = value->includes; line && *line; line = strchr(line, '\n') + 1) {
        kiln_span span = {line, strcspn(line, "\n") + 1};
        size_t count = w->includes.count;
        if (kiln_table_intern(&w->includes, span) == count)
            kiln_buffer_add(is_new ? &w->custom : w->head, span.data, span.size);
    }
    if (is_new)
        kiln_buffer_format(&w->custom, "%s material_custom%zu%s\n", kiln_material_type_names[value->type],
                           w->functions.count - 1, value->text);
}

static void add_step(hlsl_writer *w, const kiln_material_value *value) {
    if (entry_of(w, value))
        return;
    for (uint32_t i = 0; i < value->operand_count; i++)
        add_step(w, value->operands[i]);
    declare_helpers(w, value);
    step added = {value, NULL, NO_BLOCK};
    if (value->op == KILN_VALUE_CONSTANT)
        added.name = name_constant(w, value);
    else if (value->op == KILN_VALUE_INPUT)
        added.name = kiln_arena_format(&w->arena, "inputs.%s", kiln_material_inputs[value->index].name);
    else if (value->op == KILN_VALUE_PARAMETER || value->op == KILN_VALUE_SPECIALIZED)
        added.name = declare_parameter(w, value);
    kiln_table_add(&w->order, (kiln_span){(const char *)&value, sizeof value});
    KILN_PUSH(w->steps, added);
}

/* A branch comes before those around it, so of two blocks the lower, unless it is 0, cannot hold the other. */
static void use_in(hlsl_writer *w, const kiln_material_value *value, uint32_t block) {
    uint32_t *own = &step_of(w, value)->block;
    while (*own != NO_BLOCK && *own != block) {
        uint32_t *inner = *own - 1 < block - 1 ? own : &block;
        *inner = w->steps.items[(*inner - 1) / 2].block;
    }
    *own = block;
}

static void write_call(hlsl_writer *w, const kiln_material_value *value) {
    if (value->op == KILN_VALUE_CUSTOM) {
        const char *key = kiln_arena_format(&w->arena, "%d%s", (int)value->type, value->text);
        kiln_buffer_format(&w->body, "material_custom%u(",
                           (unsigned)kiln_table_intern(&w->functions, kiln_span_of(key)));
    } else {
        kiln_buffer_format(&w->body, "%s(", kiln_material_type_names[value->type]);
    }
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const char *name = step_of(w, value->operands[i])->name;
        kiln_buffer_format(&w->body, "%s%s", i ? ", " : "", name);
        if (value->operands[i]->type > KILN_TYPE_FLOAT4)
            kiln_buffer_format(&w->body, ", %s_sampler", name);
    }
    kiln_buffer_add_char(&w->body, ')');
}

static void write_formula(hlsl_writer *w, const kiln_material_value *value) {
    for (const char *at = value->text; *at; at++) {
        if (*at == '$' || *at == '&') {
            kiln_buffer_format(&w->body, "%s%s", step_of(w, value->operands[at[1] - '0'])->name,
                               *at == '&' ? "_sampler" : "");
            at++;
        } else {
            kiln_buffer_add_char(&w->body, *at);
        }
    }
}

static void write_block(hlsl_writer *w, uint32_t block, int indent);

static void write_branch(hlsl_writer *w, const step *s, int indent) {
    const kiln_material_value *const *operands = s->value->operands;
    kiln_buffer_format(&w->body, ";\n%*sif (%s != 0.0) {\n", indent, "", step_of(w, operands[0])->name);
    for (uint32_t side = 1; side <= 2; side++) {
        write_block(w, 2 * (uint32_t)(s - w->steps.items) + side, indent + 4);
        kiln_buffer_format(&w->body, "%*s%s = %s;\n%*s}%s\n", indent + 4, "", s->name, step_of(w, operands[side])->name,
                           indent, "", side == 1 ? " else {" : "");
    }
}

static void write_block(hlsl_writer *w, uint32_t block, int indent) {
    for (step *s = w->steps.items; s < w->steps.items + w->steps.count; s++) {
        const kiln_material_value *value = s->value;
        bool is_number_parameter =
            value->op != KILN_VALUE_CONSTANT && value->op != KILN_VALUE_INPUT && value->type <= KILN_TYPE_FLOAT4;
        if (s->block != block || (s->name && !is_number_parameter))
            continue;
        if (value->op == KILN_VALUE_SWIZZLE) {
            s->name = kiln_arena_format(&w->arena, "%s.%s", step_of(w, value->operands[0])->name, value->text);
            continue;
        }
        const char *source = s->name;
        s->name = kiln_arena_format(&w->arena, "v%u", (unsigned)w->variable_count++);
        kiln_buffer_format(&w->body, "%*s%s %s", indent, "", kiln_material_type_names[value->type], s->name);
        if (source) {
            kiln_buffer_format(&w->body, " = %s; // %s\n", source, value->text);
        } else if (value->op == KILN_VALUE_BRANCH) {
            write_branch(w, s, indent);
        } else {
            kiln_buffer_add_text(&w->body, " = ");
            (value->op == KILN_VALUE_FORMULA ? write_formula : write_call)(w, value);
            kiln_buffer_add_text(&w->body, ";\n");
        }
    }
}

static void place_steps(hlsl_writer *w) {
    for (uint32_t i = (uint32_t)w->steps.count; i-- > 0;) {
        const kiln_material_value *value = w->steps.items[i].value;
        for (uint32_t j = 0; j < value->operand_count; j++)
            use_in(w, value->operands[j], value->op == KILN_VALUE_BRANCH && j ? 2 * i + j : w->steps.items[i].block);
    }
}

void kiln_hlsl_material(const kiln_material_map *map, uint32_t declared, uint32_t computed, kiln_buffer *text) {
    hlsl_writer w = {.map = map, .head = text};
    computed &= declared & map->given;
    for (size_t i = 0; i < KILN_OUT_COUNT; i++)
        if (computed >> i & 1)
            add_step(&w, map->outputs[i]);
    for (size_t i = 0; i < KILN_OUT_COUNT && w.steps.count; i++)
        if (computed >> i & 1)
            use_in(&w, map->outputs[i], 0);
    place_steps(&w);
    write_block(&w, 0, 4);

    /* Whole rows, on whose packing all compilers agree. */
    for (unsigned row = 0; row < w.row_count; row++)
        kiln_buffer_format(text, "%s    float4 material_row%u;\n%s",
                           row ? "" : "cbuffer Material : register(b0, space2) {\n", row,
                           row + 1 < w.row_count ? "" : "};\n\n");
    kiln_buffer_format(text, "%s" BODY_MARK "%s", kiln_buffer_text(&w.custom), declared ? "" : "    float none;\n");
    for (size_t i = 0; i < KILN_OUT_COUNT; i++) {
        const kiln_material_term *output = &kiln_material_outputs[i];
        if (!(declared >> i & 1))
            continue;
        kiln_material_value initial = {.type = (kiln_material_type)(output->width - 1)};
        memcpy(initial.numbers, output->initial, sizeof initial.numbers);
        kiln_buffer_format(text, "    %s %s;\n", kiln_material_type_names[initial.type], output->name);
        kiln_buffer_format(&w.body, "    outputs.%s = %s;\n", output->name,
                           computed >> i & 1 ? step_of(&w, map->outputs[i])->name : name_constant(&w, &initial));
    }
    kiln_buffer_format(text,
                       "};\n\nMaterialOutputs evaluate_material(MaterialInputs inputs) {\n"
                       "    MaterialOutputs outputs;\n%s    return outputs;\n}\n\n",
                       declared ? w.body.data : "    outputs.none = 0.0;\n");
    kiln_table_free(&w.order);
    kiln_table_free(&w.includes);
    kiln_table_free(&w.functions);
    kiln_buffer_free(&w.custom);
    kiln_buffer_free(&w.body);
    kiln_arena_free(&w.arena);
    free(w.steps.items);
}

kiln_location kiln_hlsl_origin(const kiln_material_files *files, const kiln_material_map *map, const char *text,
                               uint32_t line) {
    const char *mark = NULL, *at = text;
    for (; line > 1 && strchr(at, '\n'); line--) {
        mark = kiln_starts_with(at, CUSTOM_MARK) ? at : kiln_starts_with(at, BODY_MARK) ? NULL : mark;
        at = strchr(at, '\n') + 1;
    }
    /* The rest is sound as generated, so it is the custom HLSL, if there is only one, that upset the compiler. */
    const char *first = strstr(text, CUSTOM_MARK);
    if (!mark && first && !strstr(first + 1, CUSTOM_MARK))
        at = mark = first;
    const char *name = mark ? strstr(mark, " material_custom") : NULL, *function = name ? strchr(name, '(') : NULL;
    for (size_t i = 0; function && i < map->customs.count; i++) {
        const kiln_custom_node *custom = &map->customs.items[i];
        if (!kiln_starts_with(function, custom->text))
            continue;
        const char *body = strchr(function, '\n') + 1;
        size_t offset = at > body ? KILN_MIN((size_t)(at - body), strlen(custom->code->text)) : 0;
        return at < body ? custom->code->where : kiln_material_place(files, custom->code, offset);
    }
    return map->where;
}
