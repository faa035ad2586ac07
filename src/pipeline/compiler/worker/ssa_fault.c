/* The SSA rewriter gives a loop's header a phi when it first meets a load that needs one, and completes those phis at
 * the end, in the order that it made them. If one then proves needless, the rewriter resets the variable's value in
 * every block that had read that phi, even in a block that went on to store another value. An outer loop whose phi is
 * completed later picks up that wrong value.
 *
 * So this follows the same order for each variable, and reports those for which such a block is read again. */
#include "pipeline/compiler/worker/optimizer_faults.h"

#include "core/table.h"

#include <spirv/unified1/spirv.h>

typedef KILN_ARRAY(uint32_t) number_list;

/* A value is an id of the module, UNDEFINED, or PHI plus the number of the block that has the phi. */
enum {
    UNKNOWN = 0,
    UNDEFINED = 1 << 29,
    PHI = 1 << 30
};

typedef struct block {
    number_list predecessors, successors;
    uint32_t rank; /* In reverse post-order, from 1. 0 if it cannot be reached. */
} block;

/* What one block does with one variable. */
typedef struct access {
    uint32_t block;
    bool loads_first;
    uint32_t stored; /* The last value, or UNKNOWN. */
} access;

typedef KILN_ARRAY(access) access_list;

typedef struct function {
    KILN_ARRAY(block) blocks;
    number_list order;
    KILN_ARRAY(access_list) accesses; /* For each variable. */
    kiln_table labels, variables;     /* Ids, in the order of `blocks` and of `accesses`. */
} function;

/* One variable in one block. */
typedef struct state {
    bool loads_first;
    uint32_t stored, on_entry;
    uint32_t made_at; /* The current rank when the block got its phi. */
    uint32_t same_as; /* If the block's phi proved needless. */
} state;

typedef struct rewrite {
    const function *function;
    state *states;
    uint32_t current_rank; /* Blocks before this have been read to their end. */
    number_list incomplete;
    bool loses_store;
} rewrite;

static kiln_span id_key(const uint32_t *id) {
    return (kiln_span){(const char *)id, sizeof *id};
}

static uint32_t number_of_block(function *f, const uint32_t *label) {
    uint32_t number = kiln_table_intern(&f->labels, id_key(label));
    if (number == f->blocks.count)
        KILN_PUSH(f->blocks, (block){0});
    return number;
}

static void add_edge(function *f, uint32_t from, const uint32_t *label) {
    uint32_t to = number_of_block(f, label);
    KILN_PUSH(f->blocks.items[from].successors, to);
    KILN_PUSH(f->blocks.items[to].predecessors, from);
}

static void add_access(function *f, uint32_t in_block, const uint32_t *pointer, uint32_t stored) {
    const kiln_table_entry *variable = kiln_table_find(&f->variables, id_key(pointer));
    if (!variable)
        return;
    access_list *list = &f->accesses.items[variable - f->variables.entries];
    if (!list->count || list->items[list->count - 1].block != in_block)
        KILN_PUSH(*list, (access){.block = in_block, .loads_first = stored == UNKNOWN});
    if (stored != UNKNOWN)
        list->items[list->count - 1].stored = stored;
}

static void read_function(function *f, const uint32_t *words, const uint32_t *end) {
    uint32_t current = 0;
    for (const uint32_t *at = words; at < end; at += *at >> SpvWordCountShift) {
        uint32_t length = *at >> SpvWordCountShift;
        switch (*at & SpvOpCodeMask) {
        case SpvOpLabel: current = number_of_block(f, &at[1]); break;
        case SpvOpVariable:
            kiln_table_intern(&f->variables, id_key(&at[2]));
            KILN_PUSH(f->accesses, (access_list){0});
            if (length > 4)
                add_access(f, current, &at[2], at[4]);
            break;
        case SpvOpLoad: add_access(f, current, &at[3], UNKNOWN); break;
        case SpvOpStore: add_access(f, current, &at[1], at[2]); break;
        case SpvOpBranch: add_edge(f, current, &at[1]); break;
        case SpvOpBranchConditional:
            add_edge(f, current, &at[2]);
            add_edge(f, current, &at[3]);
            break;
        case SpvOpSwitch:
            for (uint32_t i = 2; i < length; i += 2)
                add_edge(f, current, &at[i]);
            break;
        default: break;
        }
    }
}

static void add_in_post_order(function *f, uint32_t number) {
    block *visited = &f->blocks.items[number];
    visited->rank = 1;
    for (size_t i = 0; i < visited->successors.count; i++)
        if (!f->blocks.items[visited->successors.items[i]].rank)
            add_in_post_order(f, visited->successors.items[i]);
    KILN_PUSH(f->order, number);
}

static uint32_t resolve(const rewrite *r, uint32_t value) {
    while (value >= PHI && r->states[value - PHI].same_as)
        value = r->states[value - PHI].same_as;
    return value;
}

static uint32_t value_on_entry(rewrite *r, uint32_t number);

static uint32_t value_on_exit(rewrite *r, uint32_t number) {
    const state *s = &r->states[number];
    if (s->stored == UNKNOWN)
        return value_on_entry(r, number);
    uint32_t read = resolve(r, s->on_entry);
    r->loses_store |= read != s->on_entry && read != s->stored;
    return s->stored;
}

static bool is_read(const rewrite *r, uint32_t number) {
    uint32_t rank = r->function->blocks.items[number].rank;
    return rank && rank < r->current_rank;
}

/* Returns whether the block's phi is complete. Until the final time, it waits for blocks that are not yet read. */
static bool complete_phi(rewrite *r, uint32_t number, bool is_final) {
    const number_list *predecessors = &r->function->blocks.items[number].predecessors;
    uint32_t only = UNKNOWN;
    bool is_complete = true, is_needed = false;
    for (size_t i = 0; i < predecessors->count; i++) {
        uint32_t from = predecessors->items[i];
        if (!is_read(r, from) && !is_final) {
            is_complete = false;
            continue;
        }
        /* What the phi got when it was made stays right, whatever has happened to that block since. */
        bool was_known = is_final && r->function->blocks.items[from].rank < r->states[number].made_at;
        bool lost_before = r->loses_store;
        uint32_t value = is_read(r, from) ? value_on_exit(r, from) : UNDEFINED;
        if (was_known)
            r->loses_store = lost_before;
        if (value == PHI + number)
            continue;
        is_needed |= only != UNKNOWN && resolve(r, only) != value;
        only = value;
    }
    if (is_complete && !is_needed)
        r->states[number].same_as = only;
    return is_complete;
}

static uint32_t value_on_entry(rewrite *r, uint32_t number) {
    const number_list *predecessors = &r->function->blocks.items[number].predecessors;
    state *s = &r->states[number];
    if (s->on_entry != UNKNOWN)
        return resolve(r, s->on_entry);
    if (predecessors->count < 2) {
        s->on_entry = predecessors->count ? value_on_exit(r, predecessors->items[0]) : UNDEFINED;
        return s->on_entry;
    }
    s->on_entry = PHI + number;
    s->made_at = r->current_rank;
    if (!complete_phi(r, number, false))
        KILN_PUSH(r->incomplete, number);
    s->on_entry = resolve(r, s->on_entry);
    return s->on_entry;
}

static bool loses_store(const function *f, const access_list *accesses) {
    bool is_updated = false;
    for (size_t i = 0; i < accesses->count; i++)
        is_updated |= accesses->items[i].loads_first && accesses->items[i].stored != UNKNOWN;
    if (!is_updated)
        return false;
    rewrite r = {.function = f, .states = KILN_NEW(state, f->blocks.count)};
    for (size_t i = 0; i < accesses->count; i++)
        r.states[accesses->items[i].block] =
            (state){.loads_first = accesses->items[i].loads_first, .stored = accesses->items[i].stored};
    for (r.current_rank = 1; r.current_rank <= f->order.count; r.current_rank++) {
        uint32_t number = f->order.items[f->order.count - r.current_rank];
        if (r.states[number].loads_first)
            value_on_entry(&r, number);
    }
    for (size_t i = 0; i < r.incomplete.count; i++)
        complete_phi(&r, r.incomplete.items[i], true);
    free(r.incomplete.items);
    free(r.states);
    return r.loses_store;
}

void kiln_find_misplaced_variables(const uint32_t *words, size_t word_count, kiln_id_sink found) {
    function f = {0};
    read_function(&f, words, words + word_count);
    if (f.blocks.count)
        add_in_post_order(&f, 0);
    for (size_t i = 0; i < f.order.count; i++)
        f.blocks.items[f.order.items[i]].rank = (uint32_t)(f.order.count - i);
    for (size_t i = 0; i < f.accesses.count; i++) {
        if (loses_store(&f, &f.accesses.items[i]))
            found.add(found.user, kiln_load_u32(f.variables.entries[i].key.data));
        free(f.accesses.items[i].items);
    }
    for (size_t i = 0; i < f.blocks.count; i++) {
        free(f.blocks.items[i].predecessors.items);
        free(f.blocks.items[i].successors.items);
    }
    free(f.blocks.items);
    free(f.order.items);
    free(f.accesses.items);
    kiln_table_free(&f.labels);
    kiln_table_free(&f.variables);
}
