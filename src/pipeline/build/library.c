#include "pipeline/build/library.h"

#include "pipeline/build/recorded.h"
#include "pipeline/build/update.h"
#include "pipeline/layout/layout.h"
#include "pipeline/pack/memo.h"
#include "pipeline/plan/recipe.h"
#include "system/path.h"

typedef struct library_writer {
    const kiln_build_request *request;
    const kiln_plan *plan;
    kiln_job *const *jobs;
    const kiln_chunk_settings *chunks;
    kiln_arena arena;
    kiln_pack_options options;
    kiln_pack_memo memo;
    kiln_content content;
    kiln_update update;
    uint64_t *sizes; /* Of the families; null until the layout asks. */

    kiln_layout layout;
    kiln_buffer layout_text;
    bool layout_exists;
} library_writer;

static kiln_pack_blob *add_blob(kiln_content *content, kiln_table *known, const kiln_blob *from, bool renumber) {
    kiln_span bytes = from ? kiln_blob_span(from) : (kiln_span){"", 0};
    kiln_digest digest = from ? from->digest : kiln_digest_of(bytes);
    kiln_table_entry *entry = kiln_table_insert(&known[renumber], kiln_digest_span(&digest), NULL);
    if (!entry->pointer)
        entry->pointer = kiln_content_add_blob(
            content, (kiln_pack_blob){.digest = digest, .size = bytes.size, .bytes = bytes, .renumber = renumber});
    return entry->pointer;
}

static const kiln_pack_leaf *gather_leaves(const library_writer *w, bool for_debug, kiln_content *content) {
    const kiln_plan *plan = w->plan;
    kiln_pack_leaf *leaves = KILN_ARENA_NEW(&content->arena, kiln_pack_leaf, plan->jobs.count);
    kiln_table known[2] = {{0}}; /* Blobs that stay as they are, and those that are renumbered. */
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const kiln_product *product = kiln_job_product(w->jobs[i]);
        const kiln_options *options = &plan->jobs.items[i].recipe->settings.options;
        KILN_ASSERT(product && product->code);
        kiln_pack_leaf *leaf = &leaves[i];
        *leaf = (kiln_pack_leaf){.is_base = plan->jobs.items[i].is_base && w->chunks->layout_file,
                                 .format = for_debug ? KILN_CODE_OTHER : options->format,
                                 .stage = options->stage,
                                 .environment = options->environment,
                                 .entry = kiln_options_output_entry(options)};
        leaf->code = add_blob(content, known, for_debug ? product->debug : product->code,
                              leaf->format == KILN_CODE_SPIRV && !w->chunks->exact);
        if (product->reflection && !for_debug)
            leaf->reflection = add_blob(content, known, product->reflection, false);
    }
    kiln_table_free(&known[0]);
    kiln_table_free(&known[1]);
    return leaves;
}

static kiln_pack_map *map_of(const kiln_planned_shader *shader, const kiln_pack_leaf *leaves, kiln_arena *arena) {
    const kiln_space *space = &shader->space;
    kiln_pack_map map = {.shape = &space->entry,
                         .constants = kiln_space_constants(space, arena),
                         .rules = space->rule_texts.items,
                         .rule_count = space->rule_texts.count,
                         .diagram = &shader->diagram,
                         .leaves = leaves};
    return kiln_arena_copy(arena, &map, sizeof map);
}

/* Returns the leaf of each job. */
static const kiln_pack_leaf *gather(const library_writer *w, bool for_debug, kiln_content *content) {
    const kiln_plan *plan = w->plan;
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

static void put_in_load_order(library_writer *w, kiln_recording *recording, const kiln_pack_leaf *leaves) {
    size_t count = 0;
    const uint32_t *jobs = recording ? kiln_jobs_in_recorded_order(w->plan, recording, &w->arena, &count) : NULL;
    for (size_t i = 0; i < count; i++) {
        const kiln_pack_leaf *leaf = &leaves[jobs[i]];
        kiln_table_intern(&w->content.load_order, kiln_digest_span(&leaf->code->digest));
        if (leaf->reflection)
            kiln_table_intern(&w->content.load_order, kiln_digest_span(&leaf->reflection->digest));
    }
}

static uint64_t measure(void *user, size_t family) {
    library_writer *w = user;
    if (!w->sizes) {
        w->sizes = KILN_ARENA_NEW(&w->arena, uint64_t, w->content.family_count);
        kiln_pack_memo_measure(&w->memo, &w->content, w->sizes);
    }
    return w->sizes[family];
}

/* A family's path is its material file or, for a plain shader, the first of its sources. */
static kiln_layout_family *list_families(library_writer *w) {
    kiln_layout_family *families = KILN_ARENA_NEW(&w->arena, kiln_layout_family, w->content.family_count);
    for (size_t i = 0; i < w->plan->names.count; i++) {
        const kiln_planned_name *name = &w->plan->names.items[i];
        kiln_layout_family *family = &families[kiln_content_family(&w->content, name->family) - w->content.families];
        if (family->name)
            continue;
        family->name = name->family;
        if (name->data.size)
            family->path = kiln_arena_format(&w->arena, "%s.material.yaml", name->family);
        else if (name->shader->jobs.count)
            family->path = w->plan->jobs.items[name->shader->jobs.items[0]].recipe->settings.source;
    }
    return families;
}

static void warn_of_idle_rules(library_writer *w, const kiln_layout_family *families) {
    for (size_t i = 0; i < w->chunks->rules.count; i++) {
        const kiln_layout_rule *rule = &w->chunks->rules.items[i];
        bool matches = false;
        for (const kiln_layout_family *family = families; family < families + w->content.family_count; family++)
            matches = matches || kiln_layout_rule_matches(rule, family->name) ||
                      (family->path && kiln_layout_rule_matches(rule, family->path));
        if (!matches)
            kiln_report(w->plan->reporter, KILN_SEVERITY_WARNING, "chunks.idle-rule",
                        w->chunks->patterns.items[i]->where,
                        "'%s' matches no shader and no root material; an instance goes where its root does",
                        w->chunks->patterns.items[i]->text);
    }
}

static kiln_result read_layout(library_writer *w, kiln_inputs *layout) {
    if (!w->chunks->layout_file)
        return KILN_OK;
    int error = kiln_inputs_read(layout, w->chunks->layout_path, &w->layout_text);
    w->layout_exists = !error;
    if (error && !kiln_os_error_is_missing(error))
        return KILN_FAIL(&w->request->log.reporter, KILN_ERROR_IO, "layout.read", KILN_IN_FILE(w->chunks->layout_file),
                         "cannot read it: %s", kiln_os_error_text(error));
    return KILN_OK;
}

kiln_result kiln_check_layout(const kiln_build_request *request, const kiln_chunk_settings *chunks,
                              kiln_inputs *layout) {
    const kiln_build_desc *desc = &request->desc;
    const kiln_reporter *reporter = &request->log.reporter;
    library_writer w = {request, .chunks = chunks};
    kiln_table lines = {0};
    kiln_result result = read_layout(&w, layout);
    if (!result && chunks->layout_file && desc->rebalance && (desc->only_count || desc->strip_to_count))
        result = KILN_FAIL(reporter, KILN_ERROR_ARGUMENT, "layout.rebalance", KILN_IN_FILE(chunks->layout_file),
                           "--rebalance needs the size of every family, so it cannot go with --only or --strip-to");
    if (!result)
        result =
            kiln_layout_file_read(kiln_buffer_span(&w.layout_text), chunks->layout_file, &w.arena, reporter, &lines);
    kiln_table_free(&lines);
    kiln_buffer_free(&w.layout_text);
    kiln_arena_free(&w.arena);
    return result;
}

static kiln_result lay_out(library_writer *w) {
    const kiln_build_desc *asked = &w->request->desc;
    if (!w->chunks->layout_file)
        return KILN_OK;
    kiln_layout_desc desc = {.families = list_families(w),
                             .family_count = w->content.family_count,
                             .measure = measure,
                             .user = w,
                             .count = w->chunks->count,
                             .size = w->chunks->size,
                             .rules = w->chunks->rules.items,
                             .rule_count = w->chunks->rules.count,
                             .file = w->chunks->layout_file,
                             .text = kiln_buffer_span(&w->layout_text),
                             .rebalance = asked->rebalance,
                             .locked = asked->locked,
                             .partial = asked->only_count || asked->target_count || asked->setting_count ||
                                        asked->strip_to_count};
    if (!desc.partial)
        warn_of_idle_rules(w, desc.families);
    KILN_TRY(kiln_layout_assign(&desc, w->plan->reporter, &w->layout));
    for (size_t i = 0; i < w->content.family_count; i++)
        w->content.families[i].chunk = w->layout.chunks[w->layout.chunk_of[i]];
    return KILN_OK;
}

/* As an input it is recorded with what it holds after the build, so that the next one has nothing to do. */
static kiln_result save_layout(library_writer *w) {
    if (!w->chunks->layout_file)
        return KILN_OK;
    kiln_span text = kiln_buffer_span(w->layout.changed ? &w->layout.text : &w->layout_text);
    int error = w->layout.changed || !w->layout_exists
                    ? kiln_file_write(w->chunks->layout_path, text, KILN_SURVIVE_POWER_LOSS)
                    : 0;
    if (error)
        return KILN_FAIL(w->plan->reporter, KILN_ERROR_IO, "layout.write", KILN_IN_FILE(w->chunks->layout_file),
                         "cannot write it: %s", kiln_os_error_text(error));
    kiln_inputs_expect(w->plan->inputs, w->chunks->layout_path, text);
    return KILN_OK;
}

/* `built` alone, unless an update keeps something. */
static const kiln_content *with_kept(kiln_content *kept, const kiln_content *built) {
    if (!kept->entries.count)
        return built;
    kiln_update_join(kept, built);
    return kept;
}

static kiln_packed pack_debug_data(library_writer *w, const kiln_content *library) {
    bool has_any = false;
    for (size_t i = 0; i < w->plan->jobs.count; i++)
        has_any |= kiln_job_product(w->jobs[i])->debug != NULL;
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

static kiln_result check(const library_writer *w, const kiln_packed *packed, kiln_build_stats *stats) {
    kiln_library *library;
    kiln_result result = kiln_packed_open(packed, w->request->desc.output, &w->request->desc.reporter, &library);
    if (!result)
        result = kiln_check_library(&w->request->compile, w->plan, w->jobs, library, w->chunks->exact, stats);
    kiln_library_close(library);
    return result;
}

static void expect_outputs(library_writer *w, const char *folder, const kiln_packed *packed, kiln_inputs *outputs) {
    for (size_t i = 0; i < packed->files.count; i++)
        kiln_inputs_expect(outputs, kiln_path_join(&w->arena, folder, packed->files.items[i].name),
                           kiln_buffer_span(&packed->files.items[i].bytes));
}

/* The library's files are in `outputs` by now. */
static kiln_result claim_and_export(const library_writer *w, const kiln_content *library, kiln_inputs *outputs) {
    kiln_claims claims = {0};
    kiln_claims_add_inputs(&claims, w->plan->inputs);
    kiln_result result = kiln_claim_output(&claims, w->chunks->layout_path, &w->request->desc.reporter);
    for (size_t i = 0; i < kiln_inputs_count(outputs) && !result; i++)
        result = kiln_claim_output(&claims, kiln_inputs_at(outputs, i)->path, &w->request->desc.reporter);
    if (!result)
        result = kiln_export(&w->request->outputs, w->plan, w->jobs, library, &claims, outputs);
    kiln_claims_free(&claims);
    return result;
}

static kiln_result pack_and_commit(library_writer *w, kiln_inputs *outputs, kiln_build_stats *stats) {
    const kiln_content *library = with_kept(&w->update.content, &w->content);
    kiln_packed packed = kiln_pack(library, &w->options), debug = pack_debug_data(w, library);
    const char *folder = kiln_path_absolute(&w->arena, w->request->desc.output);
    expect_outputs(w, folder, &packed, outputs);
    expect_outputs(w, kiln_path_join(&w->arena, folder, KILN_DEBUG_FOLDER), &debug, outputs);
    kiln_result result = w->request->desc.check ? check(w, &packed, stats) : KILN_OK;
    if (!result)
        result = claim_and_export(w, library, outputs);
    if (!result)
        result = save_layout(w);
    if (!result)
        result = kiln_depfile_write(&w->request->outputs, w->plan->inputs, outputs);
    if (!result)
        result = kiln_packed_commit(&packed, &debug, w->request->desc.output, &w->request->desc.reporter);
    if (!result) {
        stats->shaders = w->content.shader_count;
        stats->library_bytes = packed.bytes;
        stats->chunks = packed.files.count - 1;
        stats->chunks_packed = packed.chunks_packed;
    }
    kiln_packed_free(&packed);
    kiln_packed_free(&debug);
    return result;
}

kiln_result kiln_build_library(const kiln_build_request *request, const kiln_library_sources *from, kiln_inputs *layout,
                               kiln_inputs *outputs, kiln_build_stats *stats) {
    const kiln_build_desc *desc = &request->desc;
    library_writer w = {request, from->plan, from->jobs, .chunks = from->chunks};
    kiln_result result = kiln_update_begin(w.plan, desc->output, &desc->reporter, &w.update);
    w.options = (kiln_pack_options){.level = desc->release || w.update.is_release ? KILN_PACK_RELEASE : KILN_PACK_QUICK,
                                    .threads = KILN_MAX(request->builder->worker_count, 1),
                                    .cache = request->builder->store,
                                    .tools = kiln_pack_tools()};
    /* It may have changed during the compiles, or in another update. */
    if (!result)
        result = read_layout(&w, layout);
    if (!result) {
        kiln_pack_memo_open(&w.memo, &w.options, kiln_path_join(&w.arena, request->place.root, request->place.file));
        const kiln_pack_leaf *leaves = gather(&w, false, &w.content);
        kiln_pack_memo_identify(&w.memo, &w.content);
        put_in_load_order(&w, from->order_by, leaves);
        kiln_content_finish(&w.content);
        result = lay_out(&w);
        kiln_pack_memo_close(&w.memo);
    }
    if (!result)
        result = pack_and_commit(&w, outputs, stats);
    kiln_update_end(&w.update);
    kiln_layout_free(&w.layout);
    kiln_buffer_free(&w.layout_text);
    kiln_content_free(&w.content);
    kiln_arena_free(&w.arena);
    return result;
}
