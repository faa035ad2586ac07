#include "pipeline/pack/encode.h"

#include "core/memory.h"
#include "runtime/library/format.h"

/* In C the header defines this as a global, which would collide with that of any other file that includes it. */
#define kDefaultMaxIdBound kiln_spirv_tools_id_bound
#include <spirv-tools/libspirv.h>
#include <spirv/unified1/spirv.h>

enum {
    HEADER_WORDS = 5,
    BOUND_WORD = 3,
    MOST_IDS = 1 << 22, /* SPIR-V's universal limit. */
    MOST_LISTED = KILN_WORD_SLOTS * 3 / 4,
};

typedef enum word_role {
    ROLE_LITERAL,
    ROLE_OPCODE,
    ROLE_ID,
    ROLE_RESULT,
} word_role;

typedef struct parsed_module {
    uint32_t *words;
    uint8_t *roles;
    size_t count, parsed;
    uint32_t bound;
} parsed_module;

const char *kiln_encoder_version(void) {
    return spvSoftwareVersionDetailsString();
}

static spv_result_t note_roles(void *user, const spv_parsed_instruction_t *instruction) {
    parsed_module *m = user;
    m->roles[m->parsed] = ROLE_OPCODE;
    for (const spv_parsed_operand_t *operand = instruction->operands;
         operand < instruction->operands + instruction->num_operands; operand++) {
        switch (operand->type) {
        case SPV_OPERAND_TYPE_RESULT_ID: m->roles[m->parsed + operand->offset] = ROLE_RESULT; break;
        case SPV_OPERAND_TYPE_ID:
        case SPV_OPERAND_TYPE_TYPE_ID:
        case SPV_OPERAND_TYPE_MEMORY_SEMANTICS_ID:
        case SPV_OPERAND_TYPE_SCOPE_ID: m->roles[m->parsed + operand->offset] = ROLE_ID; break;
        default: continue;
        }
        if (instruction->words[operand->offset] >= m->bound)
            return SPV_ERROR_INVALID_ID;
    }
    m->parsed += instruction->num_words;
    return SPV_SUCCESS;
}

/* The parser refuses a source language or capability that is newer than it, as slangc writes. Neither says which words
 * are ids, so it is shown an old one. */
static void hide_new_names(parsed_module *m) {
    for (size_t at = HEADER_WORDS; at + 1 < m->count && m->words[at] >> SpvWordCountShift;
         at += m->words[at] >> SpvWordCountShift) {
        uint32_t opcode = m->words[at] & SpvOpCodeMask;
        if ((opcode == SpvOpSource || opcode == SpvOpCapability) && m->words[at] >> SpvWordCountShift > 1)
            m->words[at + 1] = 0;
    }
}

/* Release the module either way. */
static bool parse(kiln_span bytes, parsed_module *m) {
    *m = (parsed_module){.count = bytes.size / 4, .parsed = HEADER_WORDS};
    if (bytes.size % 4 || m->count < HEADER_WORDS || kiln_load_u32(bytes.data) != SpvMagicNumber)
        return false;
    m->words = memcpy(KILN_NEW(uint32_t, m->count), bytes.data, bytes.size);
    m->roles = KILN_NEW(uint8_t, m->count);
    m->bound = m->words[BOUND_WORD];
    if (m->bound > MOST_IDS)
        return false;
    hide_new_names(m);
    spv_context context = spvContextCreate(SPV_ENV_UNIVERSAL_1_6);
    spv_diagnostic diagnostic = NULL;
    spv_result_t result = spvBinaryParse(context, m, m->words, m->count, NULL, note_roles, &diagnostic);
    spvDiagnosticDestroy(diagnostic);
    spvContextDestroy(context);
    memcpy(m->words, bytes.data, bytes.size);
    return result == SPV_SUCCESS && m->parsed == m->count;
}

static void release(parsed_module *m) {
    free(m->words);
    free(m->roles);
}

static void renumber_ids(parsed_module *m) {
    uint32_t *new_id = KILN_NEW(uint32_t, m->bound), next = 1;
    for (size_t i = 0; i < m->count; i++)
        if (m->roles[i] == ROLE_RESULT && !new_id[m->words[i]])
            new_id[m->words[i]] = next++;
    for (size_t i = 0; i < m->count; i++) {
        if (m->roles[i] < ROLE_ID)
            continue;
        if (!new_id[m->words[i]])
            new_id[m->words[i]] = next++; /* Never defined: the module is invalid, and stays so. */
        m->words[i] = new_id[m->words[i]];
    }
    m->bound = m->words[BOUND_WORD] = next;
    free(new_id);
}

void kiln_spirv_renumber(kiln_span module, kiln_buffer *out) {
    parsed_module m;
    if (parse(module, &m)) {
        renumber_ids(&m);
        module.data = (const char *)m.words;
    }
    kiln_buffer_add(out, module.data, module.size);
    release(&m);
}

static uint32_t mix(uint32_t hash, uint32_t word) {
    hash = (hash ^ word) * 0x9E3779B1U;
    return hash ^ hash >> 15;
}

/* Types, constants and variables are named by a hash of what they are, so that one more constant changes no reference
 * to the others. Only a leading run of ids 1, 2, 3 ... can be listed. Returns its length. */
static uint32_t assign_slots(const parsed_module *m, uint16_t *slot_of) {
    uint32_t *hashes = KILN_NEW(uint32_t, m->bound), listed = 0;
    bool taken[KILN_WORD_SLOTS] = {0};
    for (size_t at = HEADER_WORDS, end; at < m->count && listed < MOST_LISTED; at = end) {
        uint32_t opcode = m->words[at] & SpvOpCodeMask, hash = 0, result = 0;
        end = at + (m->words[at] >> SpvWordCountShift);
        for (size_t i = at; i < end; i++) {
            result = m->roles[i] == ROLE_RESULT ? m->words[i] : result;
            hash = mix(hash, m->roles[i] >= ROLE_ID ? hashes[m->words[i]] : m->words[i]);
        }
        if (opcode == SpvOpDecorate || opcode == SpvOpMemberDecorate)
            hashes[m->words[at + 1]] = hash;
        if (opcode == SpvOpFunction || (result && result != listed + 1))
            break;
        if (!result)
            continue;
        while (taken[hash % KILN_WORD_SLOTS])
            hash++;
        taken[hash % KILN_WORD_SLOTS] = true;
        hashes[result] = hash;
        slot_of[++listed] = (uint16_t)(hash % KILN_WORD_SLOTS);
    }
    free(hashes);
    return listed;
}

static char *put_code(char *to, uint32_t code) {
    to[0] = (char)(code & 255);
    to[1] = (char)(code >> 8);
    return to + 2;
}

static void put_words(const parsed_module *m, kiln_buffer *stream) {
    uint16_t slot_of[MOST_LISTED + 1];
    uint32_t listed = assign_slots(m, slot_of), current = 0, opcode = 0;
    kiln_buffer_add_char(stream, KILN_STREAM_WORDS);
    kiln_put_u32(stream, (uint32_t)m->count);
    char *to = put_code(kiln_buffer_extend(stream, 2 + 2 * (size_t)listed + 6 * m->count), listed);
    for (uint32_t id = 1; id <= listed; id++)
        to = put_code(to, slot_of[id]);
    for (size_t i = 0; i < m->count; i++) {
        uint32_t word = m->words[i], code = KILN_WORD_WIDE;
        uint32_t ahead = word - current + KILN_WORD_REACH, behind = current - word + KILN_WORD_REACH;
        /* Decorations of local ids come long before them, in order. */
        bool steps = m->roles[i] == ROLE_RESULT ||
                     (m->roles[i] == ROLE_ID && word > listed && (opcode == SpvOpDecorate || opcode == SpvOpName));
        if (m->roles[i] == ROLE_OPCODE) {
            opcode = word & SpvOpCodeMask;
            uint32_t length = word >> SpvWordCountShift;
            if (opcode < 1U << KILN_WORD_OPCODE_BITS && length < 1U << KILN_WORD_LENGTH_BITS)
                code = KILN_WORD_OPCODE + (length << KILN_WORD_OPCODE_BITS | opcode);
        } else if (steps) {
            code = ahead < 2 * KILN_WORD_REACH ? KILN_WORD_STEP + ahead : KILN_WORD_WIDE_STEP;
            current = word;
        } else if (m->roles[i] == ROLE_ID && word && word <= listed) {
            code = KILN_WORD_SLOT + slot_of[word];
        } else if (m->roles[i] == ROLE_ID && behind < 2 * KILN_WORD_REACH) {
            code = KILN_WORD_NEAR + behind;
        } else if (word < KILN_WORD_SLOT) {
            code = KILN_WORD_LITERAL + word;
        }
        to = put_code(to, code);
        if (code >= KILN_WORD_WIDE)
            to = put_code(put_code(to, word & 0xFFFF), word >> 16);
    }
    kiln_buffer_truncate(stream, (size_t)(to - stream->data));
}

void kiln_stream_encode(kiln_span bytes, bool renumber, kiln_buffer *stream) {
    parsed_module m;
    if (parse(bytes, &m)) {
        if (renumber)
            renumber_ids(&m);
        put_words(&m, stream);
    } else {
        kiln_buffer_add_char(stream, KILN_STREAM_PLAIN);
        kiln_buffer_add(stream, bytes.data, bytes.size);
    }
    release(&m);
}
