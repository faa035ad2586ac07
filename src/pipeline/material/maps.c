/* Which materials share a shader map. A graph is worked out once for each set of static values in use, and two sets
 * that give the same outputs are one map: so a parameter that no output reaches never makes another. */
#include "pipeline/material/materials.h"

#include "runtime/material/format.h"

typedef struct static_key {
    const kiln_table *choice_times;
    kiln_buffer bytes;
} static_key;

static void add_static_value(void *user, const kiln_bound_parameter *parameter) {
    static_key *key = user;
    kiln_material_type type = parameter->declaration->type;
    if (parameter->function)
        kiln_put_text(&key->bytes, parameter->function->graph->path);
    else if (type > KILN_TYPE_SWITCH ||
             (type == KILN_TYPE_SWITCH && !kiln_choice_time_of(key->choice_times, parameter->name)))
        kiln_put_number(&key->bytes, parameter->value.bits);
}

void kiln_put_material_state(kiln_buffer *key, const kiln_material_state *state) {
    uint32_t fields[] = {state->domain, state->blend, state->lit, state->two_sided, state->usage};
    kiln_buffer_add(key, fields, sizeof fields);
}

static void begin_key(const kiln_project_material *material, kiln_buffer *key) {
    kiln_put_text(key, material->root->name);
    kiln_put_material_state(key, &material->state);
}

static bool has_effect(const kiln_material_map *map, uint32_t output) {
    if (output == KILN_OUT_OPACITY_MASK || output == KILN_OUT_OPACITY)
        return map->state.blend == (output == KILN_OUT_OPACITY ? KILN_MATERIAL_TRANSLUCENT : KILN_MATERIAL_MASKED);
    if (output > KILN_OUT_CLEAR_COAT)
        return map->given >> KILN_OUT_CLEAR_COAT & 1;
    return output < KILN_OUT_METALLIC || map->state.lit;
}

typedef struct constant_layout {
    kiln_material_map *map;
    kiln_table seen;
    kiln_buffer rows; /* How many floats of each row of four are taken. */
} constant_layout;

static uint32_t place_floats(constant_layout *l, uint32_t width) {
    size_t row = 0;
    while (row < l->rows.size && (uint32_t)l->rows.data[row] + width > 4)
        row++;
    if (row == l->rows.size)
        kiln_buffer_add_char(&l->rows, 0);
    uint32_t taken = (uint32_t)l->rows.data[row];
    l->rows.data[row] = (char)(taken + width);
    l->map->float_count = 4 * (uint32_t)l->rows.size;
    return 4 * (uint32_t)row + taken;
}

static void lay_out(constant_layout *l, const kiln_material_value *value) {
    bool is_new = kiln_table_add(&l->seen, (kiln_span){(const char *)&value, sizeof value});
    for (uint32_t i = 0; is_new && i < value->operand_count; i++)
        lay_out(l, value->operands[i]);
    if (!is_new || (value->op != KILN_VALUE_PARAMETER && value->op != KILN_VALUE_SPECIALIZED))
        return;
    uint32_t place = value->op == KILN_VALUE_SPECIALIZED ? KILN_FIRST_SWITCH_ID + l->map->specialized_count++
                     : value->type > KILN_TYPE_FLOAT4    ? l->map->texture_count++
                                                         : place_floats(l, kiln_value_width(value));
    KILN_PUSH(l->map->slots, (kiln_material_slot){value, place});
}

static bool complete(kiln_material_map *map, const kiln_reporter *reporter) {
    constant_layout l = {.map = map};
    for (size_t i = 0; i < KILN_OUT_COUNT; i++)
        lay_out(&l, map->outputs[i]);
    kiln_table_free(&l.seen);
    kiln_buffer_free(&l.rows);
    if (map->texture_count <= KILN_MATERIAL_MAX_TEXTURES && 4 * map->float_count <= KILN_MATERIAL_MAX_CONSTANT_BYTES)
        return true;
    kiln_report(reporter, KILN_SEVERITY_ERROR, "material.limit", map->where,
                "this reads %u textures and %u bytes of constants at once, and the limits are %d and %d",
                (unsigned)map->texture_count, (unsigned)(4 * map->float_count), KILN_MATERIAL_MAX_TEXTURES,
                KILN_MATERIAL_MAX_CONSTANT_BYTES);
    return false;
}

static kiln_material_map *evaluate_map(kiln_materials *m, const kiln_project_material *material) {
    kiln_material_map map = {.family = material->root->name, .where = material->root->where, .state = material->state};
    kiln_evaluator evaluator = {m->files, &m->pool, m->choice_times, .domain = map.state.domain};
    if (!kiln_evaluate_material(&evaluator, material->binding, map.outputs)) {
        free(evaluator.customs.items);
        return NULL;
    }
    kiln_buffer key = {0};
    begin_key(material, &key);
    for (uint32_t i = 0; i < KILN_OUT_COUNT; i++) {
        const kiln_material_value *initial =
            kiln_value_constant(&m->pool, kiln_material_outputs[i].initial, kiln_material_outputs[i].width);
        map.outputs[i] = has_effect(&map, i) ? map.outputs[i] : initial;
        map.given |= (uint32_t)(map.outputs[i] != initial) << i;
        kiln_buffer_add(&key, map.outputs[i]->hash, sizeof map.outputs[i]->hash);
    }
    map.number = (uint32_t)m->maps.count;
    map.customs = evaluator.customs;
    kiln_table_entry *entry = kiln_table_insert(&m->maps, kiln_buffer_span(&key), NULL);
    kiln_buffer_free(&key);
    if (entry->pointer) {
        free(map.customs.items);
        return entry->pointer;
    }
    entry->pointer = kiln_arena_copy(&m->files->arena, &map, sizeof map);
    return complete(entry->pointer, m->files->reporter) ? entry->pointer : NULL;
}

static void put_texture(kiln_buffer *data, const char *name, const kiln_material_texture *texture) {
    kiln_put_text(data, name);
    kiln_put_text(data, texture->path);
    kiln_put_number(data, texture->fallback);
    kiln_put_number(data, texture->wrap[0]);
    kiln_put_number(data, texture->wrap[1]);
    kiln_put_number(data, (texture->is_cube ? KILN_TEXTURE_FLAG_CUBE : 0U) |
                              (texture->srgb ? KILN_TEXTURE_FLAG_SRGB : 0U) |
                              (texture->nearest ? KILN_TEXTURE_FLAG_NEAREST : 0U));
}

static void put_state(kiln_buffer *data, const kiln_material_map *map) {
    kiln_buffer_add_text(data, KILN_MATERIAL_MAGIC);
    kiln_put_number(data, KILN_MATERIAL_VERSION);
    kiln_put_number(data, map->state.domain);
    kiln_put_number(data, map->state.blend);
    uint32_t inputs = 0;
    for (size_t i = 0; i < KILN_OUT_COUNT; i++)
        inputs |= map->outputs[i]->inputs;
    bool needs_tangents =
        (map->given >> KILN_OUT_NORMAL | map->given >> KILN_OUT_CLEAR_COAT_NORMAL | inputs >> KILN_IN_WORLD_TANGENT) &
        1;
    kiln_put_number(data,
                    (map->state.lit ? KILN_MATERIAL_FLAG_LIT : 0U) |
                        (map->state.two_sided ? KILN_MATERIAL_FLAG_TWO_SIDED : 0U) |
                        (map->given >> KILN_OUT_WORLD_POSITION_OFFSET & 1 ? KILN_MATERIAL_FLAG_MOVES_VERTICES : 0U) |
                        (needs_tangents ? KILN_MATERIAL_FLAG_NEEDS_TANGENTS : 0U));
}

static void write_data(kiln_arena *arena, kiln_project_material *material) {
    const kiln_material_map *map = material->map;
    kiln_specialization *specializations = KILN_ARENA_NEW(arena, kiln_specialization, map->specialized_count);
    char *constants = KILN_NEW(char, 4 * (size_t)map->float_count + 1);
    kiln_buffer data = {0}, parameters = {0}, textures = {0};
    for (size_t i = 0; i < map->slots.count; i++) {
        kiln_material_slot slot = map->slots.items[i];
        const kiln_bound_parameter *bound = kiln_parameter_set_find(material->binding, slot.parameter->text);
        if (slot.parameter->op == KILN_VALUE_SPECIALIZED) {
            specializations[slot.place - KILN_FIRST_SWITCH_ID] = (kiln_specialization){slot.place, bound->value.bits};
        } else if (slot.parameter->type > KILN_TYPE_FLOAT4) {
            put_texture(&textures, bound->name, &bound->value.texture);
        } else {
            for (uint32_t j = 0; j < kiln_value_width(slot.parameter); j++) {
                float number =
                    bound->declaration->type == KILN_TYPE_SWITCH ? (float)bound->value.bits : bound->value.numbers[j];
                uint32_t bits;
                memcpy(&bits, &number, sizeof bits);
                kiln_store_u32(constants + 4 * (slot.place + j), bits);
            }
            kiln_put_text(&parameters, bound->name);
            kiln_put_number(&parameters, 4 * slot.place);
            kiln_put_number(&parameters, kiln_value_width(slot.parameter));
        }
    }
    put_state(&data, map);
    kiln_put_span(&data, (kiln_span){constants, 4 * (size_t)map->float_count});
    kiln_put_number(&data, map->slots.count - map->texture_count - map->specialized_count);
    kiln_put_number(&data, map->texture_count);
    kiln_buffer_add(&data, kiln_buffer_text(&parameters), parameters.size);
    kiln_buffer_add(&data, kiln_buffer_text(&textures), textures.size);
    material->data = kiln_buffer_keep(&data, arena);
    material->specializations = specializations;
    kiln_buffer_free(&parameters);
    kiln_buffer_free(&textures);
    free(constants);
}

bool kiln_material_find_map(kiln_materials *m, kiln_project_material *material) {
    static_key key = {.choice_times = m->choice_times};
    begin_key(material, &key.bytes);
    kiln_parameter_set_each(material->binding, add_static_value, &key);
    kiln_table_entry *variant = kiln_table_insert(&m->variants, kiln_buffer_span(&key.bytes), NULL);
    kiln_buffer_free(&key.bytes);
    if (!variant->pointer)
        variant->pointer = evaluate_map(m, material);
    material->map = variant->pointer;
    if (material->map)
        write_data(&m->files->arena, material);
    return material->map != NULL;
}
