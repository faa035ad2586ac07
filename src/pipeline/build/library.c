/* From a plan and the products of its jobs to the library on disk. */
#include "pipeline/build/run.h"

#include "pipeline/build/export.h"
#include "pipeline/build/update.h"
#include "pipeline/layout/layout_file.h"
#include "pipeline/pack/encode.h"
#include "pipeline/pack/memo.h"
#include "pipeline/plan/chunk_settings.h"
#include "system/path.h"

typedef struct writer {
    kiln_run *run;
    kiln_chunk_settings settings;
    kiln_pack_options options;
    kiln_pack_memo memo;
    kiln_content content;
    kiln_update update;
    uint64_t *sizes; /* Of the families; null until the layout asks. */

    kiln_layout layout;
    const char *layout_file; /* From the project's folder. Null if all is in one chunk. */
    kiln_buffer layout_text;
    bool layout_exists;
} writer;

static kiln_pack_blob *add_blob(kiln_content *content, kiln_table *known, const kiln_blob *from, bool renumber) {
    kiln_span bytes = from ? kiln_blob_span(from) : (kiln_span){"", 0};
    kiln_digest digest = from ? from->digest : kiln_digest_of(bytes);
    kiln_table_entry *entry = kiln_table_insert(&known[renumber], kiln_digest_span(&digest), NULL);
    if (!entry->pointer)
        entry->pointer = kiln_content_add_blob(
            content, (kiln_pack_blob){.digest = digest, .size = bytes.size, .bytes = bytes, .renumber = renumber});
    return entry->pointer;
}

static const kiln_pack_leaf *gather_leaves(const writer *w, bool for_debug, kiln_content *content) {
    const kiln_plan *plan = &w->run->plan;
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(&content->arena, kiln_pack_leaf, plan->jobs.count);
    kiln_table known[2] = {{0}};
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_product *product = kiln_job_product(w->run->jobs[i]);
        const kiln_options *options = &plan->jobs.items[i].recipe->settings.options;
        kiln_pack_leaf *leaf = &leaves[i];
        *leaf = (kiln_pack_leaf){.is_base = plan->jobs.items[i].is_base && w->layout_file,
                                 .format = for_debug ? KILN_CODE_OTHER : options->format,
                                 .stage = options->stage,
                                 .environment = options->environment,
                                 .entry = kiln_options_output_entry(options)};
        leaf->code = add_blob(content, known, for_debug ? product->debug : product->code,
                              leaf->format == KILN_CODE_SPIRV && !w->settings.exact);
        if (product->reflection && !for_debug)
            leaf->reflection = add_blob(content, known, product->reflection, false);
    }
    kiln_table_free(&known[0]);
    kiln_table_free(&known[1]);
    return leaves;
}

static kiln_pack_map *map_of(const kiln_planned_shader *shader, const kiln_pack_leaf *leaves, kiln_arena *arena) {
    const kiln_space *space = &shader->space;
    uint32_t **constants = KILN_ARENA_NEW(arena, uint32_t *, space->entry.axis_count);
    for (uint32_t i = 0; i < space->entry.axis_count; i++) {
        uint32_t count = space->entry.axes[i].specialization_id1 ? space->entry.axes[i].value_count : 0;
        constants[i] = KILN_ARENA_NEW(arena, uint32_t, count);
        for (uint32_t value = 0; value < count; value++)
            constants[i][value] = kiln_axis_constant(&space->axes[i], value);
    }
    kiln_pack_map map = {.shape = &space->entry,
                         .constants = (const uint32_t *const *)constants,
                         .rules = space->rule_texts.items,
                         .rule_count = space->rule_texts.count,
                         .diagram = &shader->diagram,
                         .leaves = leaves};
    return kiln_arena_copy(arena, &map, sizeof map);
}

/* Returns the leaf of each job. */
static const kiln_pack_leaf *gather(const writer *w, bool for_debug, kiln_content *content) {
    const kiln_plan *plan = &w->run->plan;
    const kiln_pack_leaf *leaves = gather_leaves(w, for_debug, content);
    kiln_table maps = {0};
    for (size_t i = 0; i < plan->names.count; i++) {
        const kiln_planned_name *name = &plan->names.items[i];
        kiln_table_entry *known =
            kiln_table_insert(&maps, (kiln_span){(const char *)&name->shader, sizeof(void *)}, NULL);
        if (!known->pointer)
            known->pointer = map_of(name->shader, leaves, &content->arena);
        KILN_PUSH(content->entries,
                  (kiln_pack_entry){.name = name->name,
                                    .family = name->family,
                                    .map = known->pointer,
                                    .data = for_debug ? (kiln_span){0} : name->data,
                                    .specializations = name->specializations,
                                    .specialization_count = name->specialization_count,
                                    .chunk = for_debug ? kiln_content_family(&w->content, name->family)->chunk : NULL});
    }
    kiln_table_free(&maps);
    return leaves;
}

static void put_in_load_order(writer *w, const kiln_pack_leaf *leaves) {
    size_t count = 0;
    const uint32_t *jobs = w->run->order_by ? kiln_run_jobs_in_order(w->run, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const kiln_pack_leaf *leaf = &leaves[jobs[i]];
        kiln_table_intern(&w->content.load_order, kiln_digest_span(&leaf->code->digest));
        if (leaf->reflection)
            kiln_table_intern(&w->content.load_order, kiln_digest_span(&leaf->reflection->digest));
    }
}

static uint64_t measure(void *user, size_t family) {
    writer *w = user;
    if (!w->sizes) {
        w->sizes = KILN_ARENA_NEW(&w->run->arena, uint64_t, w->content.family_count);
        kiln_pack_memo_measure(&w->memo, &w->content, w->sizes);
    }
    return w->sizes[family];
}

/* A family's path is its material file or, for a plain shader, the first of its sources. */
static kiln_layout_family *list_families(writer *w) {
    kiln_run *run = w->run;
    kiln_layout_family *families = KILN_ARENA_NEW(&run->arena, kiln_layout_family, w->content.family_count);
    for (size_t i = 0; i < run->plan.names.count; i++) {
        const kiln_planned_name *name = &run->plan.names.items[i];
        kiln_layout_family *family = &families[kiln_content_family(&w->content, name->family) - w->content.families];
        if (family->name)
            continue;
        family->name = name->family;
        if (name->data.size)
            family->path = kiln_arena_format(&run->arena, "%s.material.yaml", name->family);
        else if (name->shader->jobs.count)
            family->path = run->plan.jobs.items[name->shader->jobs.items[0]].recipe->settings.source;
    }
    return families;
}

static void warn_of_idle_rules(writer *w, const kiln_layout_family *families) {
    for (size_t i = 0; i < w->settings.rules.count; i++) {
        const kiln_layout_rule *rule = &w->settings.rules.items[i];
        bool matches = false;
        for (const kiln_layout_family *family = families; family < families + w->content.family_count; family++)
            matches = matches || kiln_layout_rule_matches(rule, family->name) ||
                      (family->path && kiln_layout_rule_matches(rule, family->path));
        if (!matches)
            kiln_report(&w->run->reporter, KILN_SEVERITY_WARNING, "chunks.idle-rule",
                        w->settings.patterns.items[i]->where,
                        "'%s' matches no shader and no root material; an instance goes where its root does",
                        w->settings.patterns.items[i]->text);
    }
}

static const char *layout_path(writer *w) {
    return kiln_path_join(&w->run->arena, w->run->place.root, w->layout_file);
}

static kiln_result read_settings_and_layout(writer *w) {
    kiln_run *run = w->run;
    if (!kiln_chunk_settings_read(run->plan.project.chunks, &run->arena, &run->reporter, &w->settings))
        return KILN_ERROR_INPUT;
    w->layout_file = kiln_chunk_settings_layout_file(&w->settings, run->place.file, &run->arena);
    if (!w->layout_file)
        return KILN_OK;
    int error = kiln_inputs_read(&run->layout, layout_path(w), &w->layout_text);
    w->layout_exists = !error;
    if (error && !kiln_os_error_is_missing(error))
        return KILN_FAIL(&run->reporter, KILN_ERROR_IO, "layout.read", KILN_IN_FILE(w->layout_file),
                         "cannot read it: %s", kiln_os_error_text(error));
    return KILN_OK;
}

kiln_result kiln_run_check_chunks(kiln_run *run) {
    writer w = {.run = run};
    kiln_table lines = {0};
    kiln_result result = read_settings_and_layout(&w);
    if (!result && w.layout_file && run->desc.rebalance && (run->desc.only_count || run->desc.strip_to_count))
        result = KILN_FAIL(&run->reporter, KILN_ERROR_ARGUMENT, "layout.rebalance", KILN_IN_FILE(w.layout_file),
                           "--rebalance needs the size of every family, so it cannot go with --only or --strip-to");
    if (!result &&
        !kiln_layout_file_read(kiln_buffer_span(&w.layout_text), w.layout_file, &run->arena, &run->reporter, &lines))
        result = KILN_ERROR_INPUT;
    kiln_table_free(&lines);
    kiln_buffer_free(&w.layout_text);
    kiln_chunk_settings_free(&w.settings);
    return result;
}

static kiln_result lay_out(writer *w) {
    kiln_run *run = w->run;
    if (!w->layout_file)
        return KILN_OK;
    kiln_layout_desc desc = {.families = list_families(w),
                             .family_count = w->content.family_count,
                             .measure = measure,
                             .user = w,
                             .count = w->settings.count,
                             .size = w->settings.size,
                             .rules = w->settings.rules.items,
                             .rule_count = w->settings.rules.count,
                             .file = w->layout_file,
                             .text = kiln_buffer_span(&w->layout_text),
                             .rebalance = run->desc.rebalance,
                             .locked = run->desc.locked,
                             .partial = run->desc.only_count || run->desc.target_count || run->desc.setting_count ||
                                        run->strip_to};
    if (!desc.partial)
        warn_of_idle_rules(w, desc.families);
    kiln_result result = kiln_layout_assign(&desc, &run->reporter, &w->layout);
    for (size_t i = 0; i < w->content.family_count && !result; i++)
        w->content.families[i].chunk = w->layout.chunks[w->layout.chunk_of[i]];
    return result;
}

/* As an input it is recorded with what it holds after the build, so that the next one has nothing to do. */
static kiln_result save_layout(writer *w) {
    if (!w->layout_file)
        return KILN_OK;
    kiln_span text = kiln_buffer_span(w->layout.changed ? &w->layout.text : &w->layout_text);
    int error =
        w->layout.changed || !w->layout_exists ? kiln_file_write(layout_path(w), text, KILN_SURVIVE_POWER_LOSS) : 0;
    if (error)
        return KILN_FAIL(&w->run->reporter, KILN_ERROR_IO, "layout.write", KILN_IN_FILE(w->layout_file),
                         "cannot write it: %s", kiln_os_error_text(error));
    kiln_inputs_expect(&w->run->inputs, layout_path(w), text);
    return KILN_OK;
}

/* `built` alone, unless an update keeps something. */
static const kiln_content *with_kept(kiln_content *kept, const kiln_content *built) {
    if (!kept->entries.count)
        return built;
    kiln_update_join(kept, built);
    return kept;
}

static kiln_packed pack_debug_data(writer *w, const kiln_content *library) {
    bool has_any = false;
    for (size_t i = 0; i < w->run->plan.jobs.count; i++)
        has_any |= kiln_job_product(w->run->jobs[i])->debug != NULL;
    if (!has_any && !w->update.debug.entries.count)
        return (kiln_packed){0};
    kiln_content content = {0};
    gather(w, true, &content);
    kiln_content_finish(&content);
    kiln_pack_options options = w->options;
    options.level = KILN_PACK_QUICK;
    options.companion = &library->identity;
    kiln_packed packed = kiln_pack(with_kept(&w->update.debug, &content), &options);
    kiln_content_free(&content);
    return packed;
}

static void as_stored(kiln_code_format format, kiln_span code, kiln_buffer *out) {
    if (format == KILN_CODE_SPIRV)
        kiln_spirv_renumber(code, out);
    else
        kiln_buffer_add(out, code.data, code.size);
}

static kiln_result check(writer *w, const kiln_packed *packed) {
    kiln_library *library;
    kiln_result result = kiln_packed_open(packed, w->run->output, &w->run->desc.reporter, &library);
    if (!result)
        result = kiln_run_check(w->run, library, w->settings.exact ? NULL : as_stored);
    kiln_library_close(library);
    return result;
}

static void expect_outputs(kiln_run *run, const char *folder, const kiln_packed *packed) {
    for (size_t i = 0; i < packed->files.count; i++)
        kiln_inputs_expect(&run->outputs, kiln_path_join(&run->arena, folder, packed->files.items[i].name),
                           kiln_buffer_span(&packed->files.items[i].bytes));
}

/* The library's files are in `outputs` by now. */
static kiln_result claim_and_export(writer *w, const kiln_content *library) {
    kiln_run *run = w->run;
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, &run->inputs);
    kiln_result result = kiln_claim_output(&claims, w->layout_file ? layout_path(w) : NULL, &run->desc.reporter);
    for (size_t i = 0; i < kiln_inputs_count(&run->outputs) && !result; i++)
        result = kiln_claim_output(&claims, kiln_inputs_at(&run->outputs, i)->path, &run->desc.reporter);
    if (!result)
        result = kiln_run_export(run, library, &claims);
    kiln_claims_free(&claims);
    return result;
}

static kiln_result pack_and_commit(writer *w) {
    kiln_run *run = w->run;
    const kiln_content *library = with_kept(&w->update.content, &w->content);
    kiln_packed packed = kiln_pack(library, &w->options), debug = pack_debug_data(w, library);
    const char *folder = kiln_path_absolute(&run->arena, run->output);
    expect_outputs(run, folder, &packed);
    expect_outputs(run, kiln_path_join(&run->arena, folder, KILN_DEBUG_FOLDER), &debug);
    kiln_result result = run->desc.check ? check(w, &packed) : KILN_OK;
    if (!result)
        result = claim_and_export(w, library);
    if (!result)
        result = save_layout(w);
    if (!result && run->desc.depfile)
        result = kiln_run_write_depfile(run);
    if (!result)
        result = kiln_packed_commit(&packed, &debug, run->output, &run->desc.reporter);
    if (!result) {
        run->stats.shaders = w->content.shader_count;
        run->stats.library_bytes = packed.bytes;
        run->stats.chunks = packed.files.count - 1;
        run->stats.chunks_packed = packed.chunks_packed;
    }
    kiln_packed_free(&packed);
    kiln_packed_free(&debug);
    return result;
}

kiln_result kiln_run_write_library(kiln_run *run) {
    writer w = {.run = run,
                .options = {.level = run->desc.release ? KILN_PACK_RELEASE : KILN_PACK_QUICK,
                            .threads = KILN_MAX(run->builder->worker_count, 1),
                            .cache = run->builder->store,
                            .tools = kiln_pack_tools()}};
    kiln_result result = kiln_update_begin(run, &w.update);
    if (w.update.is_release)
        w.options.level = KILN_PACK_RELEASE;
    if (!result)
        result = read_settings_and_layout(&w);
    if (!result) {
        kiln_pack_memo_open(&w.memo, &w.options, kiln_path_join(&run->arena, run->place.root, run->place.file));
        const kiln_pack_leaf *leaves = gather(&w, false, &w.content);
        kiln_pack_memo_identify(&w.memo, &w.content);
        put_in_load_order(&w, leaves);
        kiln_content_finish(&w.content);
        result = lay_out(&w);
        kiln_pack_memo_close(&w.memo);
    }
    if (!result)
        result = pack_and_commit(&w);
    kiln_update_end(&w.update);
    kiln_layout_free(&w.layout);
    kiln_buffer_free(&w.layout_text);
    kiln_content_free(&w.content);
    kiln_chunk_settings_free(&w.settings);
    return result;
}
