#include "pipeline/build/stamp.h"

#include "core/log.h"
#include "system/host.h"
#include "system/path.h"

static kiln_digest settings_digest(const kiln_build_desc *desc) {
    kiln_key key = kiln_key_begin("settings");
    for (size_t i = 0; i < desc->setting_count; i++) {
        kiln_key_add_text(&key, "name", desc->settings[i].name);
        kiln_key_add_text(&key, "value", desc->settings[i].value);
    }
    return kiln_key_end(&key);
}

static kiln_key begin_project_key(const kiln_build_request *request, const char *purpose) {
    kiln_key key = kiln_key_begin(purpose);
    kiln_key_add_text(&key, "version", KILN_VERSION);
    kiln_key_add_text(&key, "root", request->place.root);
    kiln_key_add_text(&key, "file", request->place.file);
    return key;
}

static kiln_digest last_build_key(const kiln_build_request *request) {
    kiln_key key = begin_project_key(request, "last build");
    return kiln_key_end(&key);
}

static kiln_digest stamp_key(const kiln_build_request *request) {
    const kiln_build_desc *desc = &request->desc;
    kiln_arena arena = {0};
    kiln_key key = begin_project_key(request, "stamp");
    kiln_digest settings = settings_digest(&request->desc);
    kiln_key_add_digest(&key, "settings", &settings);
    kiln_key_add_digest(&key, "compiler", &request->builder->tool.identity);
    kiln_key_add_text(&key, "output", kiln_path_absolute(&arena, desc->output));
    kiln_key_add_text(&key, "level", desc->release ? "release" : "default");
    kiln_key_add_text(&key, "unselected shaders", request->selection.keeps_others ? "kept" : "dropped");
    for (size_t i = 0; i < desc->target_count; i++)
        kiln_key_add_text(&key, "target", desc->targets[i]);
    for (size_t i = 0; i < desc->only_count; i++)
        kiln_key_add_text(&key, "only", desc->only[i]);
    for (size_t i = 0; i < desc->order_by_count; i++)
        kiln_key_add_text(&key, "order by", kiln_path_absolute(&arena, desc->order_by[i]));
    for (size_t i = 0; i < desc->strip_to_count; i++)
        kiln_key_add_text(&key, "strip to", kiln_path_absolute(&arena, desc->strip_to[i]));
    static const char *const variables[] = {KILN_COMPILER_VARIABLES};
    for (size_t i = 0; i < KILN_COUNT(variables); i++)
        kiln_key_add_text(&key, variables[i], kiln_getenv(variables[i]) ? kiln_getenv(variables[i]) : "");
    const char *const further[] = {desc->axes_header, desc->files_folder, desc->headers_folder};
    for (size_t i = 0; i < KILN_COUNT(further); i++)
        kiln_key_add_text(&key, "further output", further[i] ? kiln_path_absolute(&arena, further[i]) : "");
    /* Another build of Kiln may plan or pack in another way, whatever its version says. */
    const char *program = kiln_program_path(&arena);
    kiln_file_state state = program ? kiln_file_stat(program) : (kiln_file_state){0};
    kiln_key_add_text(
        &key, "program",
        kiln_arena_format(&arena, "%llu %lld", (unsigned long long)state.size, (long long)state.changed_ns));
    kiln_arena_free(&arena);
    return kiln_key_end(&key);
}

/* Files do not show what a wrapper starts today, or what the variables of a compiler hold. */
static void put_changeable_compilers(kiln_buffer *bytes, const kiln_plan *plan) {
    for (size_t i = 0; i < plan->externals.count; i++) {
        const kiln_external *external = plan->externals.entries[i].pointer;
        if (external->is_wrapper || external->variables.size)
            kiln_put_external(bytes, external);
    }
}

static bool compilers_are_current(kiln_span compilers) {
    bool are_current = true;
    for (kiln_cursor cursor = kiln_cursor_over(compilers); cursor.left && are_current;) {
        kiln_external external = {0};
        kiln_take_external(&cursor, &external);
        are_current = !cursor.failed && kiln_external_is_current(&external);
        kiln_external_free(&external);
    }
    return are_current;
}

static void put_stamp(const kiln_build_request *request, const kiln_inputs *inputs, const kiln_inputs *outputs,
                      const kiln_build_stats *stats, kiln_span log, kiln_span compilers) {
    kiln_buffer record = {0};
    kiln_put_number(&record, stats->permutations);
    kiln_put_number(&record, stats->jobs);
    kiln_put_number(&record, stats->shaders);
    kiln_put_number(&record, stats->library_bytes);
    kiln_put_number(&record, stats->chunks);
    kiln_put_number(&record, stats->shader_maps);
    kiln_put_span(&record, log);
    kiln_put_span(&record, compilers);
    kiln_put_inputs(&record, inputs);
    kiln_put_inputs(&record, outputs);
    kiln_digest key = stamp_key(request);
    kiln_store_put(request->builder->store, &key, kiln_buffer_span(&record));
    kiln_buffer_free(&record);
}

bool kiln_stamp_restore(const kiln_build_request *request, kiln_inputs *inputs, kiln_inputs *outputs,
                        kiln_build_stats *stats) {
    kiln_digest key = stamp_key(request);
    kiln_buffer record = {0};
    bool found = kiln_store_get(request->builder->store, &key, &record), worth_saving = false;
    kiln_cursor cursor = kiln_cursor_over(found ? kiln_buffer_span(&record) : (kiln_span){"", 0});
    kiln_build_stats restored = {.up_to_date = true};
    restored.permutations = kiln_take_number(&cursor);
    restored.cached = restored.jobs = kiln_take_number(&cursor);
    restored.shaders = kiln_take_number(&cursor);
    restored.library_bytes = kiln_take_number(&cursor);
    restored.chunks = kiln_take_number(&cursor);
    restored.shader_maps = kiln_take_number(&cursor);
    kiln_span log = kiln_take_span(&cursor);
    kiln_span compilers = kiln_take_span(&cursor);
    kiln_take_inputs(&cursor, inputs);
    kiln_take_inputs(&cursor, outputs);
    bool holds = !cursor.failed && kiln_inputs_unchanged(inputs, &worth_saving) &&
                 kiln_inputs_unchanged(outputs, &worth_saving) && compilers_are_current(compilers);
    if (holds) {
        *stats = restored;
        kiln_log_replay(log, &request->log.reporter);
        if (worth_saving)
            put_stamp(request, inputs, outputs, &restored, log, compilers);
    } else {
        kiln_inputs_free(inputs);
        kiln_inputs_free(outputs);
    }
    kiln_buffer_free(&record);
    return holds;
}

void kiln_stamp_save(const kiln_build_request *request, const kiln_plan *plan, const kiln_inputs *outputs,
                     const kiln_build_stats *stats) {
    kiln_buffer record = {0};
    put_changeable_compilers(&record, plan);
    put_stamp(request, plan->inputs, outputs, stats, kiln_buffer_span(&request->log.bytes), kiln_buffer_span(&record));
    kiln_buffer_truncate(&record, 0);
    kiln_digest settings = settings_digest(&request->desc), key = last_build_key(request);
    kiln_put_digest(&record, &request->builder->tool.identity);
    kiln_put_digest(&record, &settings);
    kiln_put_inputs(&record, plan->inputs);
    kiln_store_put(request->builder->store, &key, kiln_buffer_span(&record));
    kiln_buffer_free(&record);
}

bool kiln_last_build_load(const kiln_build_request *request, kiln_last_build *last) {
    *last = (kiln_last_build){0};
    kiln_digest key = last_build_key(request), settings = settings_digest(&request->desc);
    kiln_buffer record = {0};
    bool found = kiln_store_get(request->builder->store, &key, &record);
    if (found) {
        kiln_cursor cursor = kiln_cursor_over(kiln_buffer_span(&record));
        kiln_digest its_compiler = kiln_take_digest(&cursor), its_settings = kiln_take_digest(&cursor);
        last->same_compiler = kiln_digest_equal(&its_compiler, &request->builder->tool.identity);
        last->same_settings = kiln_digest_equal(&its_settings, &settings);
        kiln_take_inputs(&cursor, &last->inputs);
        found = !cursor.failed;
    }
    kiln_buffer_free(&record);
    return found;
}
