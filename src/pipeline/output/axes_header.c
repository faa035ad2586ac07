#include "pipeline/output/output.h"

#include "core/text.h"
#include "runtime/library/query.h"

typedef struct declared_shader {
    kiln_library_entry entry;
    kiln_location where;
} declared_shader;

typedef KILN_ARRAY(declared_shader) shader_list;

typedef struct header_writer {
    const kiln_plan *plan;
    kiln_buffer *out;
    const char *prefix;
    kiln_table names; /* C name -> what it stands for. */
    bool failed;
    kiln_arena arena;
} header_writer;

void kiln_add_c_name(kiln_buffer *out, const char *text, char (*change_case)(char)) {
    for (; *text; text++)
        kiln_buffer_add_char(out, (char)(kiln_is_word_char(*text) ? change_case(*text) : '_'));
}

/* Gives a new C name. `value` may be null. */
static const char *declare(header_writer *w, const declared_shader *shader, char (*change_case)(char), const char *stem,
                           const char *part, const char *value) {
    kiln_arena *arena = &w->arena;
    kiln_buffer name = {0};
    kiln_add_c_name(&name, kiln_arena_format(arena, "%s_%s_%s", w->prefix, stem, part), change_case);
    if (value) {
        kiln_buffer_add_text(&name, *value == '-' ? "_MINUS" : "_");
        kiln_add_c_name(&name, *value ? value : "NONE", change_case);
    }
    const char *meaning =
        kiln_arena_format(arena, "%s%s%s of '%s'", part, value ? "=" : "", value ? value : "", shader->entry.name);
    kiln_table_entry *entry = kiln_table_insert(&w->names, kiln_buffer_span(&name), NULL);
    if (entry->pointer && !w->failed)
        kiln_report(w->plan->reporter, KILN_SEVERITY_ERROR, "export.name", shader->where,
                    "in the header, %s and %s would both be %s", (const char *)entry->pointer, meaning, name.data);
    w->failed |= entry->pointer != NULL;
    entry->pointer = (void *)meaning;
    kiln_buffer_free(&name);
    return entry->key.data;
}

static void add_string(kiln_buffer *out, const char *text) {
    kiln_buffer_add_char(out, '"');
    for (; *text; text++)
        kiln_buffer_format(out, kiln_is_word_char(*text) || strchr(" ./-", *text) ? "%c" : "\\%03o",
                           (unsigned char)*text);
    kiln_buffer_add_char(out, '"');
}

/* With `target`, the declarations are for that one alone. */
static void add_shader(header_writer *w, const declared_shader *shader, const char *target) {
    const kiln_library_entry *entry = &shader->entry;
    kiln_buffer *out = w->out, parameters = {0}, indices = {0};
    const char *stem = target ? kiln_arena_format(&w->arena, "%s_%s", entry->name, target) : entry->name;
    for (const kiln_axis_info *axis = entry->axes; axis < entry->axes + entry->axis_count; axis++) {
        kiln_buffer_add_text(out, "typedef enum {\n");
        for (uint32_t i = 0; i < axis->value_count; i++)
            kiln_buffer_format(out, "    %s,\n", declare(w, shader, kiln_to_upper, stem, axis->name, axis->values[i]));
        const char *type = declare(w, shader, kiln_to_lower, stem, axis->name, NULL);
        kiln_buffer_format(out, "} %s;\n\n", type);
        kiln_buffer_format(&parameters, "    %s %s_value,\n", type, axis->name);
        kiln_buffer_format(&indices, "(uint32_t)%s_value, ", axis->name);
    }
    kiln_buffer_format(
        out,
        "static inline kiln_result %s(\n    const kiln_library *library,\n%s    const kiln_shader **out) {\n"
        "    const uint32_t indices[] = {%s0};\n    kiln_shader_query query;\n    memset(&query, 0, sizeof query);\n"
        "    query.struct_size = sizeof query;\n    query.name = ",
        declare(w, shader, kiln_to_lower, stem, "fetch", NULL), kiln_buffer_text(&parameters),
        kiln_buffer_text(&indices));
    add_string(out, entry->name);
    if (target) {
        kiln_buffer_add_text(out, ";\n    query.target = ");
        add_string(out, target);
    }
    kiln_buffer_format(out,
                       ";\n    query.value_indices = indices;\n    query.axes_hash = UINT64_C(0x%016llx);\n"
                       "    return kiln_library_fetch(library, &query, out);\n}\n\n",
                       (unsigned long long)kiln_axes_hash(entry));
    kiln_buffer_free(&parameters);
    kiln_buffer_free(&indices);
}

static kiln_span key_of(header_writer *w, const char *name, const char *target) {
    return kiln_span_of(kiln_arena_format(&w->arena, "%zu %s%s", strlen(target), target, name));
}

/* From the plan's shaders where it is one of them. Stripping leaves those, and must not change the header. */
static const declared_shader *find_shader(header_writer *w, const kiln_table *planned, const kiln_content *library,
                                          const char *name, const char *target) {
    const kiln_table_entry *known = kiln_table_find(planned, key_of(w, name, target));
    if (known)
        return known->pointer;
    kiln_pack_entry wanted = {.name = name, .map = &(kiln_pack_map){.shape = &(kiln_library_entry){.target = target}}};
    const kiln_pack_entry *kept =
        library->entries.count
            ? bsearch(&wanted, library->entries.items, library->entries.count, sizeof wanted, kiln_compare_pack_entries)
            : NULL;
    if (!kept)
        return NULL;
    declared_shader shader = {*kept->map->shape, KILN_IN_FILE(w->plan->place->file)};
    shader.entry.name = name;
    return kiln_arena_copy(&w->arena, &shader, sizeof shader);
}

/* In the order of the project, so that an update which changes no axis leaves the header as it was. */
static shader_list list_shaders(header_writer *w, const kiln_content *library) {
    kiln_table planned = {0};
    for (size_t i = 0; i < w->plan->shaders.count; i++) {
        const kiln_planned_shader *from = w->plan->shaders.items[i];
        if (from->map)
            continue;
        declared_shader shader = {from->space.entry, from->space.where};
        kiln_table_insert(&planned, key_of(w, shader.entry.name, shader.entry.target), NULL)->pointer =
            kiln_arena_copy(&w->arena, &shader, sizeof shader);
    }
    const kiln_project *project = &w->plan->project;
    shader_list list = {0};
    for (size_t target = 0; target < project->targets.count; target++) {
        for (size_t i = 0; i < project->shaders.count; i++) {
            const declared_shader *shader =
                find_shader(w, &planned, library, project->shaders.items[i].name, project->targets.items[target].name);
            if (shader)
                KILN_PUSH(list, *shader);
        }
    }
    kiln_table_free(&planned);
    return list;
}

kiln_result kiln_axes_header_make(const kiln_plan *plan, const kiln_content *library, const char *file_name,
                                  kiln_buffer *text) {
    header_writer w = {plan, .out = text};
    const char *stem = kiln_arena_copy(&w.arena, file_name, strcspn(file_name, "."));
    w.prefix = kiln_is_digit(*stem) || !*stem ? kiln_arena_format(&w.arena, "kiln_%s", stem) : stem;
    kiln_buffer_add_text(text,
                         KILN_HEADER_MARK " A fetch fails, and says why, on a library whose axes are not these. */\n"
                                          "#pragma once\n\n#include <kiln/library.h>\n#include <string.h>\n\n");
    shader_list shaders = list_shaders(&w, library);
    kiln_table hashes = {0}; /* Name -> its axes' hash, or zero where targets differ in them. */
    for (size_t i = 0; i < shaders.count; i++) {
        bool is_new;
        kiln_table_entry *known = kiln_table_insert(&hashes, kiln_span_of(shaders.items[i].entry.name), &is_new);
        uint64_t hash = kiln_axes_hash(&shaders.items[i].entry);
        known->number = is_new || known->number == hash ? hash : 0;
    }
    kiln_table written = {0};
    for (size_t i = 0; i < shaders.count; i++) {
        const declared_shader *shader = &shaders.items[i];
        bool differs = !kiln_table_find(&hashes, kiln_span_of(shader->entry.name))->number;
        if (kiln_table_add(&written, kiln_span_of(shader->entry.name)) || differs)
            add_shader(&w, shader, differs ? shader->entry.target : NULL);
    }
    free(shaders.items);
    kiln_table_free(&hashes);
    kiln_table_free(&written);
    kiln_table_free(&w.names);
    kiln_arena_free(&w.arena);
    return w.failed ? KILN_ERROR_INPUT : KILN_OK;
}
