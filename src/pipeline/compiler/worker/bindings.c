#include "pipeline/compiler/worker/task.h"

#include "pipeline/compiler/sharing.h"
#include "pipeline/source/branches.h"
#include "pipeline/spirv/describe.h"
#include "pipeline/spirv/reflection.h"

typedef enum verdict {
    VERDICT_FINE,
    VERDICT_TWINS, /* Legal, but two names for one and the same texture are most likely a slip. */
    VERDICT_UNPLACED,
    VERDICT_CLASH,
} verdict;

/* What the source says of two resources' places. */
typedef struct placing {
    bool by_register; /* A register alone placed one of them. */
    bool by_default;  /* Nothing placed one of them. */
} placing;

static verdict judge(const kiln_options *options, const kiln_resource *a, const kiln_resource *b, placing placed) {
    if (options->forbids_aliases || a->set != b->set || !kiln_may_share(a, b, placed.by_register))
        return VERDICT_CLASH;
    if (a->kind != b->kind || (kiln_is_heap(a) && kiln_is_heap(b)))
        return VERDICT_FINE;
    if (placed.by_default)
        return VERDICT_UNPLACED;
    if (a->kind != KILN_REFLECTED_TEXTURE && a->kind != KILN_REFLECTED_SAMPLER &&
        a->kind != KILN_REFLECTED_COMBINED_SAMPLER)
        return VERDICT_FINE;
    /* OpenGL refuses to draw with two types of sampler on one texture unit. */
    if (a->type != b->type)
        return options->environment == KILN_ENVIRONMENT_OPENGL_4_5 ? VERDICT_CLASH : VERDICT_FINE;
    return a->count == 1 && b->count == 1 ? VERDICT_TWINS : VERDICT_FINE;
}

/* The worst that a source could say. glslang puts every HLSL resource that has no register on one binding. */
static placing worst_placing(const kiln_options *options) {
    bool is_glsl = options->language == KILN_LANGUAGE_GLSL;
    bool numbers_them = options->compiler == KILN_COMPILER_SHADERC || options->compiler == KILN_COMPILER_SLANGC ||
                        options->compiler == KILN_COMPILER_DXC;
    return (placing){.by_register = !is_glsl, .by_default = !is_glsl && !numbers_them};
}

static bool share_a_binding(const kiln_options *options, const kiln_resource *a, const kiln_resource *b) {
    if (a->entry_point != b->entry_point || a->binding != b->binding ||
        kiln_numbering_of(a->kind, options) != kiln_numbering_of(b->kind, options))
        return false;
    /* GLSL ES has no sets. A program can bind textures and uniform blocks anew by name, and nothing else. */
    if (options->format == KILN_CODE_GLSL_ES)
        return a->kind == KILN_REFLECTED_STORAGE_BUFFER || a->kind == KILN_REFLECTED_STORAGE_IMAGE;
    return a->set == b->set;
}

typedef struct doubt {
    kiln_resource first, second;
} doubt;

typedef KILN_ARRAY(doubt) doubt_list;

/* Those with one `second` follow each other. */
static doubt_list find_doubts(const kiln_running_task *r) {
    const kiln_options *options = &r->options;
    doubt_list doubts = {0};
    /* Metal gets numbers of its own, HLSL's compilers refuse registers that overlap, and ShaderMake checks nothing. */
    if ((options->format != KILN_CODE_SPIRV && options->format != KILN_CODE_GLSL_ES) || options->given_whole)
        return doubts;
    kiln_resource_list used = kiln_spirv_used_resources(kiln_buffer_span(&r->code));
    for (size_t i = 1; i < used.count; i++) {
        const kiln_resource *second = &used.items[i];
        for (size_t j = i; j-- && used.items[j].binding == second->binding;)
            if (share_a_binding(options, &used.items[j], second) &&
                judge(options, &used.items[j], second, worst_placing(options)))
                KILN_PUSH(doubts, (doubt){used.items[j], *second});
    }
    free(used.items);
    return doubts;
}

bool kiln_bindings_are_in_doubt(const kiln_running_task *r) {
    doubt_list doubts = find_doubts(r);
    free(doubts.items);
    return doubts.count != 0;
}

static const char *name_of(const kiln_running_task *r, const kiln_resource *resource) {
    return kiln_declared_name(kiln_buffer_span(&r->declared), resource->id);
}

static verdict judge_by_source(const kiln_running_task *r, const kiln_annotations *source, const doubt *d) {
    const char *first = name_of(r, &d->first), *second = name_of(r, &d->second);
    placing placed = worst_placing(&r->options);
    placed.by_register &= kiln_has_only_register(source, first) || kiln_has_only_register(source, second);
    placed.by_default &= kiln_placement_of(source, first) != KILN_PLACEMENT_EXPLICIT ||
                         kiln_placement_of(source, second) != KILN_PLACEMENT_EXPLICIT;
    return judge(&r->options, &d->first, &d->second, placed);
}

static const char *ending_for(const kiln_options *options, const doubt *d, verdict found) {
    if (d->first.set != d->second.set)
        return ", since GLSL ES has no sets; give each a binding of its own";
    if (options->forbids_aliases)
        return "; each resource of a material's pass, factory or custom HLSL needs a register of its own after "
               "`shifts`, and space 2 is the material's";
    if (found == VERDICT_TWINS)
        return ", so they are one and the same; if they are not meant to be, give each a binding of its own";
    if (found == VERDICT_UNPLACED)
        return "; this compiler does not number resources, so give each a register, or set `bindings: auto`";
    return kiln_binding_cure(options->language);
}

static void report(kiln_running_task *r, const doubt *d, verdict found) {
    kiln_diagnostic place = {.file = r->listing.files[0].name};
    kiln_unwrap_diagnostic(&place, &r->arena);
    bool is_legal = found == VERDICT_TWINS;
    const char *set =
        d->first.set == d->second.set ? kiln_arena_format(&r->arena, " of set %u", (unsigned)d->first.set) : "";
    kiln_report(&r->reporter, is_legal ? KILN_SEVERITY_WARNING : KILN_SEVERITY_ERROR,
                is_legal ? "binding.alias" : "binding.clash", KILN_IN_FILE(place.file),
                "the %s and the %s are both at binding %u%s%s",
                kiln_resource_phrase(&r->arena, d->first.kind, name_of(r, &d->first)),
                kiln_resource_phrase(&r->arena, d->second.kind, name_of(r, &d->second)), (unsigned)d->first.binding,
                set, ending_for(&r->options, d, found));
}

/* Reports the gravest for each `second`, and returns whether all are legal. */
static bool settle(kiln_running_task *r, const doubt_list *doubts) {
    kiln_annotations source;
    kiln_annotations_of_job(r->texts, r->listing.file_count, r->task->defines, r->options.compiler, &source);
    bool ok = true;
    for (const doubt *d = doubts->items, *end = d + doubts->count; d < end;) {
        const doubt *gravest = d;
        verdict worst = VERDICT_FINE;
        for (; d < end && d->second.id == gravest->second.id; d++) {
            verdict found = judge_by_source(r, &source, d);
            gravest = found > worst ? d : gravest;
            worst = KILN_MAX(found, worst);
        }
        if (worst)
            report(r, gravest, worst);
        ok &= worst <= VERDICT_TWINS;
    }
    kiln_annotations_free(&source);
    return ok;
}

static void compile_for_names(kiln_running_task *r, bool (*compile)(void *user, kiln_running_task *copy), void *user) {
    kiln_running_task copy = {.task = r->task, .options = r->options, .listing = r->listing, .texts = r->texts};
    copy.options.reflect = true;
    if (compile(user, &copy)) {
        kiln_buffer_truncate(&r->declared, 0);
        kiln_buffer_add(&r->declared, copy.declared.data, copy.declared.size);
    }
    kiln_running_task_free(&copy);
}

bool kiln_check_bindings(kiln_running_task *r, bool (*compile)(void *user, kiln_running_task *copy), void *user) {
    doubt_list doubts = find_doubts(r);
    if (!doubts.count)
        return true;
    if (!r->declared.size) {
        kiln_spirv_describe(kiln_buffer_span(&r->code), &r->declared);
        if (!*name_of(r, &doubts.items[0].first))
            compile_for_names(r, compile, user);
    }
    bool ok = settle(r, &doubts);
    free(doubts.items);
    return ok;
}
