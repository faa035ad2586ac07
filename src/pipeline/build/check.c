#include "pipeline/build/compile.h"

#include "pipeline/build/builder.h"
#include "pipeline/pack/encode.h"
#include "pipeline/plan/recipe.h"
#include "pipeline/source/defines.h"
#include "runtime/library/query.h"

enum {
    JOBS_PER_WORKER = 32,
    MOST_DIFFERENCES_SHOWN = 20,
    WAIT_MS = 100
};

typedef struct trial {
    const kiln_planned_shader *shader;
    uint32_t chosen[KILN_MAX_AXES], planned_job;
    kiln_job *plain;
} trial;

typedef struct checker {
    const kiln_compile_desc *desc;
    const kiln_plan *plan;
    kiln_job *const *jobs;
    const kiln_library *library;
    bool is_exact;
    const kiln_planned_shader *shader;
    trial *window; /* A ring, so that memory does not grow with the permutations. */
    uint64_t window_size, started, checked, differences;
    kiln_progress_meter meter;
    bool cancelled;
} checker;

static bool library_gives(const checker *c, const trial *t, kiln_span code) {
    const kiln_library_entry *entry = &t->shader->space.entry;
    kiln_axis_value values[KILN_MAX_AXES];
    for (uint32_t i = 0; i < entry->axis_count; i++)
        values[i] = (kiln_axis_value){entry->axes[i].name, entry->axes[i].values[t->chosen[i]]};
    kiln_shader_query query = {
        .name = entry->name, .target = entry->target, .values = values, .value_count = entry->axis_count};
    const kiln_shader *shader;
    if (kiln_library_fetch(c->library, &query, &shader))
        return false;
    kiln_buffer stored = {0};
    if (shader->format == KILN_CODE_SPIRV && !c->is_exact) {
        kiln_spirv_renumber(code, &stored);
        code = kiln_buffer_span(&stored);
    }
    bool same = kiln_span_equal(code, (kiln_span){shader->code, shader->code_size});
    kiln_buffer_free(&stored);
    kiln_shader_release(shader);
    return same;
}

static const char *find_difference(const checker *c, const trial *t) {
    const kiln_product *plain = kiln_job_product(t->plain), *built = kiln_job_product(c->jobs[t->planned_job]);
    if (!plain->code)
        return "fails";
    if (!kiln_digest_equal(&plain->code->digest, &built->code->digest) ||
        !library_gives(c, t, kiln_blob_span(plain->code)))
        return "gives other code";
    if (!kiln_span_equal(kiln_blob_span(plain->reflection), kiln_blob_span(built->reflection)))
        return "gives other reflection";
    return kiln_span_equal(kiln_blob_span(plain->log), kiln_blob_span(built->log)) ? NULL : "gives other warnings";
}

static void finish_oldest(checker *c) {
    trial *t = &c->window[c->checked % c->window_size];
    do
        c->cancelled =
            !kiln_progress_update(&c->meter, c->checked, (double)c->checked / (double)c->plan->permutation_count);
    while (!c->cancelled && kiln_job_wait_all(&t->plain, 1, WAIT_MS) != KILN_OK);
    if (c->cancelled)
        return;
    const char *difference = find_difference(c, t);
    const kiln_space *space = &t->shader->space;
    if (difference && c->differences++ < MOST_DIFFERENCES_SHOWN)
        kiln_report(c->plan->reporter, KILN_SEVERITY_ERROR, "build.check", space->where,
                    "a plain compile of '%s' for %s with %s %s; the compiler is not deterministic, or Kiln has a fault",
                    space->entry.name, space->entry.target,
                    kiln_describe_choice(&(kiln_word_list){0}, &space->entry, t->chosen), difference);
    kiln_job_release(t->plain);
    t->plain = NULL;
    c->checked++;
}

static bool start_trial(void *user, const uint32_t *chosen, uint32_t planned_job) {
    checker *c = user;
    if (c->started - c->checked == c->window_size)
        finish_oldest(c);
    if (c->cancelled)
        return false;
    const kiln_recipe *recipe = kiln_recipe_of(c->shader, chosen);
    size_t count;
    kiln_define *defines = kiln_recipe_defines(recipe, &c->shader->space, chosen, true, &count);
    kiln_job_spec spec = {kiln_options_encode_plain(&recipe->settings.options), kiln_defines_encode(defines, count),
                          recipe->unit->bundle, KILN_ROUTE_PLAIN};
    trial *t = &c->window[c->started++ % c->window_size];
    *t = (trial){.shader = c->shader, .planned_job = planned_job};
    memcpy(t->chosen, chosen, sizeof t->chosen);
    t->plain = kiln_scheduler_submit(c->desc->builder->scheduler, &spec, c->desc->priority);
    kiln_blob_release(spec.options);
    kiln_blob_release(spec.defines);
    free(defines);
    return true;
}

kiln_result kiln_check_library(const kiln_compile_desc *desc, const kiln_plan *plan, kiln_job *const *jobs,
                               const kiln_library *library, bool is_exact, kiln_build_stats *stats) {
    checker c = {desc,
                 plan,
                 jobs,
                 library,
                 is_exact,
                 .window_size = (uint64_t)JOBS_PER_WORKER * desc->builder->worker_count,
                 .meter = kiln_progress_begin(desc->progress, desc->user, true, plan->permutation_count)};
    c.window = KILN_NEW(trial, c.window_size);
    for (size_t i = 0; i < plan->shaders.count && !c.cancelled; i++) {
        c.shader = plan->shaders.items[i];
        kiln_diagram_each(&c.shader->diagram, NULL, start_trial, &c);
    }
    while (c.checked < c.started && !c.cancelled)
        finish_oldest(&c);
    for (size_t i = 0; i < c.window_size; i++)
        kiln_job_release(c.window[i].plain);
    free(c.window);
    stats->checked += c.checked;
    stats->failed += c.differences;
    if (c.cancelled || !kiln_progress_update(&c.meter, c.checked, 1))
        return KILN_ERROR_CANCELLED;
    return c.differences ? KILN_ERROR_COMPILE : KILN_OK;
}
