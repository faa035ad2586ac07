#include "runtime/library/stream.h"

#include "runtime/library/format.h"

/* What the high byte of a code says. The kinds of codes follow each other unpredictably, so they are told apart by
 * arithmetic instead of branches, which takes a third of the time. */
typedef struct code_rule {
    uint32_t base, flip;
    uint32_t slot, uses_current, steps; /* Masks. */
    uint32_t unused[3];
} code_rule;

#define IN(code, from, to) ((code) >= KILN_WORD_##from && (code) < KILN_WORD_##to)
#define OPCODE_WORD(bits) ((bits) >> KILN_WORD_OPCODE_BITS << 16 | (bits) % (1U << KILN_WORD_OPCODE_BITS))
#define RULE_BASE(code)                                                          \
    (IN(code, OPCODE, NEAR)    ? OPCODE_WORD((code)-KILN_WORD_OPCODE)            \
     : IN(code, NEAR, STEP)    ? KILN_WORD_NEAR + KILN_WORD_REACH - 255 - (code) \
     : IN(code, STEP, WIDE)    ? (code)-KILN_WORD_STEP - KILN_WORD_REACH         \
     : (code) < KILN_WORD_SLOT ? (code)                                          \
                               : 0U)
#define RULE(code)                     \
    {RULE_BASE(code),                  \
     IN(code, NEAR, STEP) ? 255 : 0,   \
     IN(code, SLOT, OPCODE) ? ~0U : 0, \
     IN(code, NEAR, WIDE) ? ~0U : 0,   \
     IN(code, STEP, WIDE) ? ~0U : 0,   \
     {0}},
#define RULES_4(code) RULE(code) RULE((code) + 0x100) RULE((code) + 0x200) RULE((code) + 0x300)
#define RULES_16(code) RULES_4(code) RULES_4((code) + 0x400) RULES_4((code) + 0x800) RULES_4((code) + 0xC00)
#define RULES_32(code) RULES_16(code) RULES_16((code) + 0x1000)

static const code_rule rules[KILN_WORD_WIDE >> 8] = {RULES_32(0U) RULES_32(0x2000U) RULES_32(0x4000U) RULES_32(0x6000U)
                                                         RULES_32(0x8000U) RULES_32(0xA000U) RULES_32(0xC000U)};

static uint32_t load_u16(const unsigned char *bytes) {
    return bytes[0] | (uint32_t)bytes[1] << 8;
}

kiln_span kiln_stream_plain(kiln_span stream) {
    return stream.size && stream.data[0] == KILN_STREAM_PLAIN ? (kiln_span){stream.data + 1, stream.size - 1}
                                                              : (kiln_span){0};
}

bool kiln_stream_size(kiln_span stream, size_t *size) {
    *size = kiln_stream_plain(stream).size;
    if (kiln_stream_plain(stream).data)
        return true;
    if (stream.size < KILN_WORDS_HEADER_SIZE || stream.data[0] != KILN_STREAM_WORDS)
        return false;
    size_t words = kiln_load_u32(stream.data + 1), listed = load_u16((const unsigned char *)stream.data + 5);
    size_t codes = (stream.size - KILN_WORDS_HEADER_SIZE) / 2;
    *size = words * 4;
    return words <= codes && listed <= codes - words;
}

bool kiln_stream_decode(kiln_span stream, void *to) {
    if (kiln_stream_plain(stream).data) {
        memcpy(to, stream.data + 1, stream.size - 1);
        return true;
    }
    const unsigned char *at = (const unsigned char *)stream.data + KILN_WORDS_HEADER_SIZE;
    uint32_t word_count = kiln_load_u32(stream.data + 1), listed = load_u16(at - 2), current = 0;
    uint16_t slots[KILN_WORD_SLOTS] = {0};
    for (uint32_t id = 1; id <= listed; id++, at += 2)
        slots[load_u16(at) % KILN_WORD_SLOTS] = (uint16_t)id;
    /* Each word takes two bytes, so only the wide ones need a check against the end. */
    size_t spare = stream.size - KILN_WORDS_HEADER_SIZE - 2 * ((size_t)listed + word_count);
    for (unsigned char *out = to, *end = out + (size_t)word_count * 4; out < end; out += 4) {
        uint32_t code = load_u16(at), word;
        at += 2;
        if (code < KILN_WORD_WIDE) {
            const code_rule *rule = &rules[code >> 8];
            uint32_t value = rule->base + ((code & 255) ^ rule->flip);
            word =
                (value & ~rule->slot) + (slots[code % KILN_WORD_SLOTS] & rule->slot) + (current & rule->uses_current);
            current += value & rule->steps;
        } else {
            if (spare < 4 || code > KILN_WORD_WIDE_STEP)
                return false;
            word = kiln_load_u32(at);
            at += 4;
            spare -= 4;
            current = code == KILN_WORD_WIDE_STEP ? word : current;
        }
        memcpy(out, &word, 4);
    }
    return spare == 0;
}
