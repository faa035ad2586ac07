#include "pipeline/material/value.h"

#include "core/checksum.h"
#include "pipeline/material/terms.h"

static const char channels[] = "xyzw";

void kiln_value_pool_free(kiln_value_pool *pool) {
    kiln_table_free(&pool->values);
    kiln_arena_free(&pool->arena);
    kiln_buffer_free(&pool->key);
}

static void name_by_structure(kiln_buffer *key, kiln_material_value *value) {
    kiln_buffer_truncate(key, 0);
    kiln_put_number(key, value->op);
    kiln_put_number(key, value->type);
    kiln_put_number(key, value->index);
    kiln_put_text(key, value->text ? value->text : "");
    kiln_put_text(key, value->includes ? value->includes : "");
    for (uint32_t i = 0; value->op == KILN_VALUE_CONSTANT && i < kiln_value_width(value); i++) {
        uint32_t bits;
        memcpy(&bits, &value->numbers[i], sizeof bits);
        kiln_put_u32(key, bits);
    }
    for (uint32_t i = 0; i < value->operand_count; i++) {
        const kiln_material_value *operand = value->operands[i];
        kiln_put_u64(key, operand->hash[0]);
        kiln_put_u64(key, operand->hash[1]);
        value->depth = KILN_MAX(value->depth, operand->depth + 1);
        value->inputs |= operand->inputs;
        value->pixel_only = value->pixel_only ? value->pixel_only : operand->pixel_only;
    }
    kiln_checksum_wide(key->data, key->size, value->hash);
}

const kiln_material_value *kiln_value_make(kiln_value_pool *pool, const kiln_material_value *draft) {
    kiln_material_value value = *draft;
    name_by_structure(&pool->key, &value);
    kiln_table_entry *entry =
        kiln_table_insert(&pool->values, (kiln_span){(const char *)value.hash, sizeof value.hash}, NULL);
    if (entry->pointer)
        return entry->pointer;
    if (value.op == KILN_VALUE_INPUT) {
        value.inputs = 1U << value.index;
        value.pixel_only = kiln_material_inputs[value.index].pixel_only ? kiln_material_inputs[value.index].name : NULL;
    }
    value.text = value.text ? kiln_arena_text(&pool->arena, value.text) : NULL;
    value.includes = value.includes ? kiln_arena_text(&pool->arena, value.includes) : NULL;
    if (value.operand_count)
        value.operands = kiln_arena_copy(&pool->arena, value.operands, value.operand_count * sizeof *value.operands);
    return entry->pointer = kiln_arena_copy(&pool->arena, &value, sizeof value);
}

const kiln_material_value *kiln_value_constant(kiln_value_pool *pool, const float *numbers, uint32_t width) {
    kiln_material_value draft = {.op = KILN_VALUE_CONSTANT, .type = (kiln_material_type)(width - 1)};
    for (uint32_t i = 0; i < width; i++)
        draft.numbers[i] = numbers[i] + 0.0F; /* No negative zero. */
    return kiln_value_make(pool, &draft);
}

const kiln_material_value *kiln_value_scalar(kiln_value_pool *pool, float number) {
    return kiln_value_constant(pool, &number, 1);
}

bool kiln_value_is(const kiln_material_value *value, float number) {
    bool is = value->op == KILN_VALUE_CONSTANT;
    for (uint32_t i = 0; is && i < kiln_value_width(value); i++)
        is = value->numbers[i] == number;
    return is;
}

typedef struct channel {
    const kiln_material_value *of;
    uint32_t index;
} channel;

/* Looks through swizzles and constructors to the value that really holds it. */
static channel channel_of(const kiln_material_value *value, uint32_t index) {
    if (value->op == KILN_VALUE_SWIZZLE)
        return channel_of(value->operands[0], (uint32_t)(strchr(channels, value->text[index]) - channels));
    for (uint32_t i = 0; value->op == KILN_VALUE_CONSTRUCT; index -= kiln_value_width(value->operands[i++]))
        if (index < kiln_value_width(value->operands[i]))
            return channel_of(value->operands[i], index);
    return (channel){value, index};
}

static const kiln_material_value *from_channels(kiln_value_pool *pool, const channel *wanted, uint32_t width) {
    const kiln_material_value *parts[4] = {0};
    uint32_t count = 0;
    for (uint32_t at = 0; at < width; count++) {
        const kiln_material_value *of = wanted[at].of;
        bool is_constant = of->op == KILN_VALUE_CONSTANT;
        char letters[5] = {0};
        float numbers[4];
        uint32_t run = 0;
        for (; at < width && (is_constant ? wanted[at].of->op == KILN_VALUE_CONSTANT : wanted[at].of == of); at++) {
            numbers[run] = wanted[at].of->numbers[wanted[at].index];
            letters[run++] = channels[wanted[at].index];
        }
        if (is_constant)
            parts[count] = kiln_value_constant(pool, numbers, run);
        else if (run == kiln_value_width(of) && memcmp(letters, channels, run) == 0)
            parts[count] = of;
        else
            parts[count] =
                kiln_value_make(pool, &(kiln_material_value){KILN_VALUE_SWIZZLE, (kiln_material_type)(run - 1),
                                                             .text = letters, .operand_count = 1, .operands = &of});
    }
    return count == 1
               ? parts[0]
               : kiln_value_make(pool, &(kiln_material_value){KILN_VALUE_CONSTRUCT, (kiln_material_type)(width - 1),
                                                              .operand_count = count, .operands = parts});
}

const kiln_material_value *kiln_value_swizzle(kiln_value_pool *pool, const kiln_material_value *value,
                                              const char *xyzw) {
    channel wanted[4];
    uint32_t width = 0;
    for (; xyzw[width]; width++)
        wanted[width] = channel_of(value, (uint32_t)(strchr(channels, xyzw[width]) - channels));
    return from_channels(pool, wanted, width);
}

const kiln_material_value *kiln_value_widen(kiln_value_pool *pool, const kiln_material_value *value, uint32_t width) {
    return kiln_value_width(value) == width ? value : kiln_value_swizzle(pool, value, &"xxxx"[4 - width]);
}

const kiln_material_value *kiln_value_construct(kiln_value_pool *pool, const kiln_material_value *const *parts,
                                                uint32_t count) {
    channel wanted[4];
    uint32_t width = 0;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t j = 0; j < kiln_value_width(parts[i]); j++)
            wanted[width++] = channel_of(parts[i], j);
    return from_channels(pool, wanted, width);
}
