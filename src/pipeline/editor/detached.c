#include "pipeline/editor/detached.h"

#include "pipeline/pack/encode.h"
#include "pipeline/plan/recipe.h"
#include "runtime/library/query.h"
#include "runtime/library/shader.h"

typedef struct copier {
    const kiln_plan *plan;
    kiln_detached_shader *detached;
    kiln_table numbers; /* A job's in the plan -> its own. */
    kiln_buffer description;
} copier;

static const char *const *copy_texts(kiln_arena *arena, const char *const *texts, size_t count) {
    const char **copy = KILN_ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        copy[i] = kiln_arena_text(arena, texts[i]);
    return copy;
}

static void copy_axes(copier *c, const kiln_space *space) {
    kiln_arena *arena = &c->detached->arena;
    uint32_t count = space->entry.axis_count;
    kiln_axis_info *axes = KILN_ARENA_NEW(arena, kiln_axis_info, count);
    c->detached->constants = kiln_space_constants(space, arena);
    kiln_put_number(&c->description, count);
    for (uint32_t i = 0; i < count; i++) {
        axes[i] = space->entry.axes[i];
        axes[i].name = kiln_arena_text(arena, axes[i].name);
        axes[i].values = copy_texts(arena, axes[i].values, axes[i].value_count);
        kiln_put_text(&c->description, axes[i].name);
        kiln_put_number(&c->description, axes[i].specialization_id1);
        kiln_put_number(&c->description, axes[i].value_count);
        for (uint32_t value = 0; value < axes[i].value_count; value++) {
            kiln_put_text(&c->description, axes[i].values[value]);
            kiln_put_number(&c->description, axes[i].specialization_id1 ? c->detached->constants[i][value] : 0);
        }
    }
    c->detached->entry =
        (kiln_library_entry){.name = kiln_arena_text(arena, space->entry.name), .axes = axes, .axis_count = count};
}

static uint32_t keep_job(void *user, uint32_t leaf) {
    copier *c = user;
    uint32_t number = kiln_table_intern(&c->numbers, (kiln_span){(const char *)&leaf, sizeof leaf});
    if (number < c->detached->jobs.count)
        return number;
    kiln_job_spec spec = kiln_planned_job_spec(&c->plan->jobs.items[leaf]);
    KILN_PUSH(c->detached->jobs, (kiln_job_spec){kiln_blob_retain(spec.options), kiln_blob_retain(spec.defines),
                                                 kiln_bundle_retain(spec.bundle), spec.route});
    kiln_put_digest(&c->description, &spec.options->digest);
    kiln_put_digest(&c->description, &spec.bundle->listing->digest);
    kiln_put_digest(&c->description, spec.defines ? &spec.defines->digest : &(kiln_digest){{0}});
    return number;
}

kiln_detached_shader *kiln_detached_shader_create(const kiln_plan *plan, const kiln_planned_shader *shader,
                                                  bool is_exact) {
    kiln_detached_shader *detached = KILN_NEW(kiln_detached_shader, 1);
    copier c = {.plan = plan, .detached = detached};
    detached->references = 1;
    detached->is_exact = is_exact;
    copy_axes(&c, &shader->space);
    detached->rules = copy_texts(&detached->arena, shader->space.rule_texts.items, shader->space.rule_texts.count);
    detached->diagram = kiln_diagram_remap(&shader->diagram, keep_job, &c);
    detached->diagram.axes = detached->entry.axes;
    kiln_put_number(&c.description, is_exact);
    kiln_put_u32(&c.description, detached->diagram.root);
    kiln_key key = kiln_key_begin("detached shader");
    kiln_key_add(&key, "axes and jobs", kiln_buffer_span(&c.description));
    const kiln_diagram *diagram = &detached->diagram;
    kiln_key_add(&key, "branches",
                 (kiln_span){(const char *)diagram->branches.items, diagram->branches.count * sizeof(kiln_branch)});
    kiln_key_add(&key, "arms", (kiln_span){(const char *)diagram->arms.items, diagram->arms.count * sizeof(kiln_arm)});
    detached->identity = kiln_key_end(&key);
    kiln_table_free(&c.numbers);
    kiln_buffer_free(&c.description);
    return detached;
}

void kiln_detached_shader_release(kiln_detached_shader *detached) {
    if (!detached || --detached->references)
        return;
    for (size_t i = 0; i < detached->jobs.count; i++) {
        kiln_blob_release(detached->jobs.items[i].options);
        kiln_blob_release(detached->jobs.items[i].defines);
        kiln_bundle_release(detached->jobs.items[i].bundle);
    }
    free(detached->jobs.items);
    kiln_diagram_free(&detached->diagram);
    kiln_arena_free(&detached->arena);
    free(detached);
}

kiln_detached_name *kiln_detached_name_create(kiln_detached_shader *shader, const kiln_project_material *material) {
    kiln_detached_name *name = KILN_NEW(kiln_detached_name, 1);
    name->references = 1;
    name->shader = shader;
    shader->references++;
    name->name = kiln_copy_text(material ? material->name : shader->entry.name);
    kiln_buffer description = {0};
    kiln_put_digest(&description, &shader->identity);
    if (material) {
        size_t size = material->data.size;
        name->data = (kiln_span){memcpy(KILN_NEW(char, size), material->data.data, size), size};
        name->where = material->map->where;
        name->where.file = kiln_copy_text(name->where.file);
        name->specialization_count = material->map->specialized_count;
        name->specializations = KILN_NEW(kiln_specialization, name->specialization_count);
        for (uint32_t i = 0; i < name->specialization_count; i++) {
            name->specializations[i] = material->specializations[i];
            kiln_put_u32(&description, name->specializations[i].id);
            kiln_put_u32(&description, name->specializations[i].value);
        }
    }
    name->code_identity = kiln_digest_of(kiln_buffer_span(&description));
    kiln_buffer_free(&description);
    return name;
}

void kiln_detached_name_release(kiln_detached_name *name) {
    if (!name || --name->references)
        return;
    kiln_detached_shader_release(name->shader);
    free((void *)name->name);
    free((void *)name->data.data);
    free((void *)name->where.file);
    free(name->specializations);
    free(name);
}

kiln_result kiln_detached_name_find(const kiln_detached_name *name, const uint32_t *chosen,
                                    const kiln_reporter *reporter, const kiln_job_spec **out) {
    const kiln_detached_shader *shader = name->shader;
    for (uint32_t i = 0; i < shader->entry.axis_count; i++)
        if (chosen[i] >= shader->entry.axes[i].value_count)
            return KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "source.argument", KILN_NOWHERE,
                             "axis %s of '%s' has no value at index %u", shader->entry.axes[i].name, name->name,
                             (unsigned)chosen[i]);
    kiln_link link = kiln_diagram_find(&shader->diagram, chosen);
    if (kiln_link_kind_of(link) == KILN_LINK_PRUNED)
        return KILN_FAIL(reporter, KILN_ERROR_PRUNED, "library.pruned", KILN_NOWHERE,
                         "'%s' with %s was pruned by the rule: %s", name->name,
                         kiln_describe_choice(&(kiln_word_list){0}, &shader->entry, chosen),
                         shader->rules[kiln_link_index(link)]);
    *out = &shader->jobs.items[kiln_link_index(link)];
    return KILN_OK;
}

kiln_result kiln_detached_name_make_shader(const kiln_detached_name *name, const uint32_t *chosen,
                                           const kiln_job_spec *spec, const kiln_product *product,
                                           const kiln_reporter *reporter, const kiln_shader **out) {
    const kiln_detached_shader *shader = name->shader;
    kiln_cursor cursor = kiln_cursor_over(kiln_blob_span(spec->options));
    kiln_options options = kiln_take_options(&cursor);
    kiln_span code = kiln_blob_span(product->code);
    kiln_buffer renumbered = {0};
    if (options.format == KILN_CODE_SPIRV && !shader->is_exact) {
        kiln_spirv_renumber(code, &renumbered);
        code = kiln_buffer_span(&renumbered);
    }
    KILN_ARRAY(kiln_specialization) all = {0};
    for (uint32_t i = 0; i < name->specialization_count; i++)
        KILN_PUSH(all, name->specializations[i]);
    for (uint32_t i = 0; i < shader->entry.axis_count; i++)
        if (shader->entry.axes[i].specialization_id1)
            KILN_PUSH(all, (kiln_specialization){shader->entry.axes[i].specialization_id1 - 1,
                                                 shader->constants[i][chosen[i]]});
    kiln_shader model = {.code = code.data,
                         .code_size = code.size,
                         .entry = kiln_options_output_entry(&options),
                         .format = options.format,
                         .stage = options.stage,
                         .environment = options.environment,
                         .specializations = all.items,
                         .specialization_count = (uint32_t)all.count};
    kiln_result result = kiln_shader_create(&(kiln_allocator){0}, &model, kiln_blob_span(product->reflection), out);
    free(all.items);
    kiln_buffer_free(&renumbered);
    return result ? KILN_FAIL(reporter, result, "job.result", KILN_NOWHERE, "%s", kiln_result_name(result)) : KILN_OK;
}
