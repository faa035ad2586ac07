/* A rule's parser, and its judge: what it says with some axes open must hold however they are filled in. */
#include "fuzz.h"

#include "pipeline/project/rule.h"

#include <math.h>

enum {
    AXES = 4,
    VALUES = 3,
    ASSIGNMENTS = VALUES * VALUES * VALUES * VALUES
};
static const char *const written[AXES][VALUES] = {
    {"0", "1", "2"}, {"-3", "7", "4000000000"}, {"0.5", "-1.5", "2"}, {"0", "x", "y"}};

static bool resolve(void *user, const char *name, kiln_location where, kiln_term *term) {
    (void)user;
    if (name[1] || *name < 'A' || *name >= 'A' + AXES)
        return !KILN_FAIL(&fuzz_reporter, KILN_ERROR_INPUT, "rule.name", where, "unknown");
    *term = (kiln_term){.op = KILN_OP_AXIS, .operands = {(uint32_t)(*name - 'A')}, .value.is_real = *name == 'C'};
    return true;
}

typedef struct judge {
    const kiln_rule *rule;
    double numbers[AXES][VALUES];
    kiln_range *scratch;
} judge;

/* `assignment` has a digit for each of the first `given` axes. */
static kiln_verdict verdict_of(const judge *j, uint32_t assignment, int given, kiln_buffer *remainder) {
    kiln_range axes[AXES];
    for (int axis = AXES; axis--;) {
        const double *n = j->numbers[axis];
        axes[axis] = axis < given ? (kiln_range){n[assignment % VALUES], n[assignment % VALUES], false}
                                  : (kiln_range){fmin(n[0], fmin(n[1], n[2])), fmax(n[0], fmax(n[1], n[2])), false};
        assignment /= axis < given ? VALUES : 1;
    }
    return kiln_rule_evaluate(j->rule, axes, j->scratch, remainder);
}

static void check_short_cuts(const judge *j) {
    char finals[ASSIGNMENTS];
    for (uint32_t i = 0; i < ASSIGNMENTS; i++)
        finals[i] = (char)verdict_of(j, i, AXES, NULL);
    for (uint32_t given = 0, endings = ASSIGNMENTS; given < AXES; given++, endings /= VALUES) {
        kiln_table seen = {0};
        for (uint32_t i = 0; i < ASSIGNMENTS / endings; i++) {
            kiln_buffer remainder = {0};
            kiln_verdict verdict = verdict_of(j, i, (int)given, &remainder);
            char *own = finals + i * endings;
            for (uint32_t k = 0; verdict != KILN_VERDICT_OPEN && k < endings; k++)
                FUZZ_CHECK(own[k] == (char)verdict);
            if (verdict == KILN_VERDICT_OPEN) {
                kiln_table_entry *same = kiln_table_insert(&seen, kiln_buffer_span(&remainder), NULL);
                FUZZ_CHECK(!same->pointer || memcmp(same->pointer, own, endings) == 0);
                same->pointer = own;
            }
            kiln_buffer_free(&remainder);
        }
        kiln_table_free(&seen);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = fuzz_text(data, size);
    kiln_arena arena = {0};
    kiln_table texts = {0};
    judge j = {0};
    for (int i = 0; i < AXES * VALUES; i++)
        j.numbers[i / VALUES][i % VALUES] = kiln_value_of(written[i / VALUES][i % VALUES], &texts).number;
    j.rule = kiln_rule_parse(text, KILN_NOWHERE, &(kiln_rule_names){resolve, NULL, &texts}, &arena, &fuzz_reporter);
    fuzz_accepted = fuzz_verdict(j.rule != NULL);
    if (j.rule) {
        j.scratch = KILN_NEW(kiln_range, j.rule->term_count);
        check_short_cuts(&j);
    }
    free(j.scratch);
    kiln_table_free(&texts);
    kiln_arena_free(&arena);
    free(text);
    return 0;
}
